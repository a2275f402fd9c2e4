//! The arguments and results of the compiled function, and what each is to the wrapper.

use crate::infer::{Binding, Types};
use crate::layout::{self, Layout, Slot, Step};
use crate::model::{CaptureId, Function, Prim, Ty};
use crate::refusal::{Result, unsupported};
use crate::request::{Chain, Macro, Request};
use crate::signature::{self, Signature};
use proc_macro2::Span;
use syn::spanned::Spanned;

pub struct Interface {
    pub chain: Chain,
    pub layout: Layout,
    /// Whether the call site has another version, which is tried first.
    pub is_second: bool,
    /// Whether it is for targets whose `usize` has 32 bits.
    pub is_narrow: bool,
    pub is_on_gpu: bool,
    /// The type of the user's closure.
    pub closure: Signature,
    /// The type of the closure that the user gets.
    pub wrapper: Signature,
    /// One for each argument of the function in the IR.
    pub inputs: Vec<Input>,
    /// The wrapper's result, and then the new value of each `&mut` parameter.
    pub outputs: Ty,
    /// Whether the error of a `Result` is no data, so that the wrapper gets it from the closure.
    pub reruns: bool,
    /// The results that the code leaves in the memory of an input, each after that input.
    pub in_place: Vec<(usize, usize)>,
}

#[derive(Clone)]
pub struct Input {
    pub name: String,
    pub root: Root,
    /// The part of the root that it tells of.
    pub slot: Slot,
    pub reading: Reading,
    /// The type of the argument, or of its elements.
    pub prim: Prim,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Root {
    Param(usize),
    Capture(CaptureId),
}

impl Root {
    /// Whether to read it runs plain Rust.
    pub fn is_call(self, function: &Function) -> bool {
        matches!(self, Self::Capture(id) if function.captures[id].is_call)
    }
}

/// What an input tells of its source.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reading {
    Value,
    /// `source as T`.
    Cast,
    /// `source.len()`.
    Length,
    /// The bounds of the source's type.
    Min,
    Max,
}

/// Where compiled code puts a result.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Home {
    /// In a variable of the wrapper.
    Variable,
    /// In the `Vec` that the user gets.
    Vec,
    /// In the buffer of `grad_into!`.
    Buffer,
    /// In the input with this position, which is part of a `&mut` parameter.
    Input(usize),
    /// In memory that the thread keeps, from where the wrapper copies it.
    Staging,
}

impl Interface {
    pub fn new(
        request: &Request,
        function: &Function,
        types: &Types,
        layout: Layout,
    ) -> Result<Self> {
        let params: Vec<_> = function.params.iter().map(|param| param.ty.clone()).collect();
        let (chain, body) = (request.chain.knowing(&params)?, function.body.span);
        let closure = Signature { params, result: types.of(&function.body) };
        let wrapper = chain.signature(&closure, body)?;

        let is_batched = chain.modes.iter().any(|mode| mode.kind == Macro::Vmap);
        let reruns = !is_batched && signature::error(&closure.result).is_some_and(is_opaque);
        let returned = if reruns { signature::success(&closure.result) } else { &closure.result };
        if is_opaque(returned) {
            let instead = "return numbers, and tuples, arrays, `Vec`s and marked structs of them";
            return unsupported(body, format!("a result of type `{returned}`"), instead);
        }
        let mut outputs = vec![wrapper.result.clone()];
        for (at, (param, ty)) in chain.modes[0].params.iter().zip(&closure.params).enumerate() {
            let span = request.types[at].span();
            check_input(ty, span)?;
            if param.is_output() && is_opaque(ty)
                || chain.buffers().contains(&at) && is_optional(ty)
            {
                return unsupported(span, format!("a write to a `{ty}`"), "take it by value");
            }
            outputs.extend(param.is_output().then(|| ty.clone()));
        }
        wrapper.params.iter().try_for_each(|ty| check_input(ty, body))?;

        let outputs = Ty::Tuple(outputs);
        let (inputs, is_second) = (Vec::new(), false);
        let mut interface = Self {
            chain,
            layout,
            is_second,
            is_narrow: false,
            is_on_gpu: request.is_on_gpu(),
            closure,
            wrapper,
            inputs,
            outputs,
            reruns,
            in_place: Vec::new(),
        };
        for (at, ty) in interface.wrapper.params.clone().iter().enumerate() {
            let name = interface.chain.params[at].label.clone();
            interface.add(&name, Root::Param(at), ty, Reading::Value);
        }
        for (id, (capture, binding)) in function.captures.iter().zip(&types.captures).enumerate() {
            let (name, root) = (capture.name(), Root::Capture(id));
            match binding {
                Binding::Value(ty) => {
                    check_input(ty, capture.span)?;
                    interface.add(&name, root, ty, Reading::Value);
                }
                Binding::Length => {
                    let (name, ty) = (format!("{name}_len"), Ty::Prim(Prim::Usize));
                    interface.add(&name, root, &ty, Reading::Length);
                }
                Binding::Casts(prims) => {
                    prims
                        .iter()
                        .for_each(|&to| interface.add(&name, root, &Ty::Prim(to), Reading::Cast));
                }
            }
        }
        Ok(interface)
    }

    fn add(&mut self, name: &str, root: Root, ty: &Ty, reading: Reading) {
        self.inputs.extend(self.layout.passed(ty).into_iter().map(|slot| Input {
            name: format!("{name}{}", slot.suffix),
            root,
            prim: slot.prim,
            slot,
            reading,
        }));
    }

    /// The positions of the inputs that make up a parameter or a capture.
    pub fn inputs_of(&self, root: Root) -> Vec<usize> {
        let is_part = |input: &Input| !matches!(input.reading, Reading::Min | Reading::Max);
        let inputs = self.inputs.iter().enumerate();
        inputs.filter(|(_, input)| input.root == root && is_part(input)).map(|(at, _)| at).collect()
    }

    /// The results of the function in the IR.
    pub fn results(&self) -> Vec<(Slot, Home)> {
        let buffers: Vec<_> = self.buffers().into_iter().map(|(_, path)| path).collect();
        let home = |slot: &Slot| {
            let is_flat = slot.is_flat();
            let is_buffer = buffers.iter().any(|path| slot.path.starts_with(path));
            // Borrowing the next field of a struct would end a borrow of what lies in it.
            let is_in_struct = slot.path.iter().any(|step| matches!(step, Step::Member(..)));
            match slot.size() {
                _ if !slot.is_array() => Home::Variable,
                size if is_buffer && is_flat && (size.is_none() || !is_in_struct) => Home::Buffer,
                Some(_) if is_flat => Home::Variable,
                _ if is_buffer || slot.path[0] != Step::Field(0) => Home::Staging,
                _ if is_flat => Home::Vec,
                _ => Home::Staging,
            }
        };
        let slots = self.layout.passed(&self.outputs).into_iter();
        let mut results: Vec<_> = slots.map(|slot| (slot.clone(), home(&slot))).collect();
        self.in_place.iter().for_each(|&(input, at)| results[at].1 = Home::Input(input));
        results
    }

    /// The input that has the old value of a result, if that is a part of a `&mut` parameter.
    pub fn former(&self, result: &Slot) -> Option<usize> {
        let [Step::Field(output), path @ ..] = &result.path[..] else { return None };
        let mut params = self.chain.params.iter().enumerate().filter(|it| it.1.is_output());
        let root = Root::Param(params.nth(output.checked_sub(1)?)?.0);
        self.inputs.iter().position(|input| input.root == root && input.slot.path == path)
    }

    /// The path in [`outputs`](Self::outputs) to what the wrapper gives when the closure succeeds.
    pub fn success(&self) -> Vec<Step> {
        let step = signature::success_step(&self.wrapper.result).map(|(step, _)| step);
        std::iter::once(Step::Field(0)).chain(step).collect()
    }

    /// The parameters whose gradients go to buffers, each with the path to its gradient.
    pub fn buffers(&self) -> Vec<(usize, Vec<Step>)> {
        let params = self.chain.buffers();
        let path = |position| {
            let among = (params.len() > 1).then_some(Step::Field(position));
            self.success().into_iter().chain([Step::Field(1)]).chain(among).collect()
        };
        params.iter().enumerate().map(|(position, &at)| (at, path(position))).collect()
    }

    /// The input that is the cast of a capture, if the wrapper does that cast.
    pub fn cast(&self, capture: CaptureId, to: Prim) -> Option<usize> {
        let wanted = (Root::Capture(capture), Reading::Cast, to);
        self.inputs.iter().position(|input| (input.root, input.reading, input.prim) == wanted)
    }

    /// The first input of a [`Prim::Count`] type, which the type is named after.
    pub fn witness(&self, count: Prim) -> &Input {
        self.inputs.iter().find(|input| input.prim == count).expect("a count comes from a capture")
    }

    /// The input that is a bound of a [`Prim::Count`] type. It is added when first asked for.
    pub fn bound(&mut self, count: Prim, reading: Reading) -> usize {
        let known =
            self.inputs.iter().position(|input| input.prim == count && input.reading == reading);
        known.unwrap_or_else(|| {
            let witness = self.witness(count).clone();
            let suffix = if reading == Reading::Min { "min" } else { "max" };
            self.inputs.push(Input {
                name: format!("{}_type_{suffix}", witness.name),
                reading,
                ..witness
            });
            self.inputs.len() - 1
        })
    }
}

/// Whether the wrapper cannot build a value of this type from its slots.
fn is_opaque(ty: &Ty) -> bool {
    layout::any(ty, &|ty| *ty == Ty::Unknown)
}

fn is_optional(ty: &Ty) -> bool {
    layout::any(ty, &|ty| matches!(ty, Ty::Enum(_)))
}

/// Refuses a type that the wrapper cannot take apart.
fn check_input(ty: &Ty, span: Span) -> Result {
    let is_array = |ty: &Ty| ty.element().is_some();
    if layout::any(ty, &|ty| matches!(ty, Ty::Enum(_)) && layout::any(ty, &is_array)) {
        let what = format!("an input of type `{ty}`");
        return unsupported(span, what, "pass a slice, which may be empty");
    }
    if layout::any(ty, &|ty| ty.as_nd().is_some_and(|(element, _)| *element == Ty::Unknown)) {
        return unsupported(
            span,
            "an array of unknown elements",
            "write their type in place of `_`",
        );
    }
    Ok(())
}
