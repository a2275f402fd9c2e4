//! Functions in the IR, with their Rust types and what they capture.

use crate::emit::Emitter;
use crate::emit::value::{scalar, tensor};
use crate::layout::{Layout, Slot};
use crate::model::Ty;
use crate::refusal::Result;
use crate::signature::{self, Signature};
use dxir_dialects::{Builder, Func, Kind, Op, Type, Value};
use indexmap::IndexSet;
use proc_macro2::Span;
use std::collections::HashMap;

/// Where ops go now, and where new functions do.
#[derive(Clone, Copy)]
pub struct Tracer {
    pub b: Builder,
    module: Builder,
    pub layout: Layout,
}

pub struct Callee {
    /// It takes the slots of the parameters and then `captured`. It gives those of the result, and
    /// then those of each `&mut` parameter.
    pub func: Func,
    pub signature: Signature,
    /// A call of plain Rust in it. Those must not run more often than the user's code says.
    pub callback: Option<Span>,
    captured: Vec<Value>,
    layout: Layout,
}

/// The results of a call.
pub struct Results {
    /// The tag, if the function returns an `Option` or a `Result`.
    pub tag: Vec<Value>,
    /// What it returns when it succeeds.
    pub value: Vec<Value>,
    /// The error, and the `&mut` parameters.
    pub rest: Vec<Value>,
}

impl Results {
    /// The same, with a pair of the value and `second` for a value.
    pub fn and(mut self, second: Vec<Value>) -> Self {
        self.value.extend(second);
        self
    }

    pub fn into_values(self) -> Vec<Value> {
        [self.tag, self.value, self.rest].concat()
    }
}

impl Slot {
    pub(in crate::emit) fn ty(&self, b: Builder) -> Type {
        if self.is_array() { tensor(b, self.prim, self.size()) } else { b.ty(scalar(self.prim)) }
    }
}

impl Emitter<'_> {
    pub(in crate::emit) fn tracer(&self) -> Tracer {
        Tracer { b: self.b, module: self.module, layout: self.layout }
    }
}

impl Tracer {
    pub fn at(self, b: Builder) -> Self {
        Self { b, ..self }
    }

    /// A private function of `types`. `body` may use values from outside it; those become further
    /// arguments, and are given beside the function.
    pub(super) fn function(
        self,
        name: &str,
        types: &[Type],
        body: impl FnOnce(Self, &[Value]) -> Result<Vec<Value>>,
    ) -> Result<(Func, Vec<Value>)> {
        let inner = self.b.detached();
        let block = inner.block();
        let args: Vec<_> = types.iter().map(|&ty| block.add_arg(ty, inner.loc())).collect();
        inner.return_(&body(self.at(inner), &args)?);
        let name = format!("{name}${}", self.module.block().ops().len());
        let func = self.module.with_loc(self.b.loc()).func(&name, false, block);

        let (start, mut captured) = (Builder::at_start(block, inner.loc()), Vec::new());
        let mut bring_in = |outer: Value| match outer.constant() {
            Some(constant) => start.constant(constant),
            None => {
                captured.push(outer);
                block.add_arg(outer.ty(), outer.loc())
            }
        };
        let own: HashMap<_, _> =
            func.0.inputs().into_iter().map(|outer| (outer, bring_in(outer))).collect();
        for op in func.0.walk() {
            for (position, operand) in op.operands().iter().enumerate() {
                own.get(operand).inspect(|&&own| op.set_operand(position, own));
            }
        }
        func.redeclare(&func.signature().1);
        Ok((func, captured))
    }

    /// As [`function`](Self::function), of Rust types. `body` gets the slots of each parameter.
    pub fn callee(
        self,
        name: &str,
        signature: Signature,
        body: impl FnOnce(Self, &[Vec<Value>]) -> Result<Vec<Value>>,
    ) -> Result<Callee> {
        let params = &signature.params;
        let types: Vec<_> = params
            .iter()
            .flat_map(|ty| self.layout.passed(ty))
            .map(|slot| slot.ty(self.b))
            .collect();
        let (func, captured) = self.function(name, &types, |t, args| {
            let mut args = args.iter().copied();
            body(t, &params.iter().map(|ty| t.complete(ty, &mut args)).collect::<Vec<_>>())
        })?;
        Ok(Callee { func, signature, callback: None, captured, layout: self.layout })
    }

    /// All the slots of a value, from those that are passed. A length that an array implies is read
    /// from that array, which tells the passes that the two agree.
    pub fn complete(self, ty: &Ty, passed: &mut impl Iterator<Item = Value>) -> Vec<Value> {
        let (b, mut values) = (self.b, Vec::new());
        for slot in self.layout.slots(ty) {
            values.push(match slot.implied {
                Some((array, 1)) => b.length(values[array]),
                Some((array, row)) => b.div(b.length(values[array]), b.index(row)),
                None => passed.next().expect("a value for each slot that is passed"),
            });
        }
        values
    }

    /// Those of a value's slots that are passed.
    pub fn passed(self, ty: &Ty, values: &[Value]) -> Vec<Value> {
        passed(self.layout, ty, values)
    }
}

fn passed(layout: Layout, ty: &Ty, values: &[Value]) -> Vec<Value> {
    let all = layout.slots(ty).into_iter().zip(values);
    all.filter(|(slot, _)| slot.implied.is_none()).map(|(_, &value)| value).collect()
}

impl Callee {
    pub(super) fn calling(self, callback: Option<Span>) -> Self {
        Self { callback, ..self }
    }

    /// The type of [`Results::value`].
    pub fn value_type(&self) -> &Ty {
        signature::success(&self.signature.result)
    }

    /// The type of the first float that it returns.
    pub(super) fn loss_type(&self) -> Type {
        let loss = self.func.signature().1.into_iter().find(|ty| ty.holds_floats());
        loss.expect("the signature has been checked")
    }

    /// Where a parameter starts among the arguments of the function.
    pub(super) fn start(&self, param: usize) -> usize {
        self.signature.params[..param].iter().flat_map(|ty| self.layout.passed(ty)).count()
    }

    /// The positions among those arguments of the floats in the parameters `wrt`, in rising order.
    pub fn active(&self, wrt: &[usize]) -> Vec<usize> {
        let params = self.signature.params.iter().enumerate();
        let is_active = params.flat_map(|(at, ty)| {
            self.layout
                .passed(ty)
                .into_iter()
                .map(move |slot| slot.prim.is_float() && wrt.contains(&at))
        });
        is_active.enumerate().filter_map(|(position, is_it)| is_it.then_some(position)).collect()
    }

    pub(super) fn operands(&self, args: &[Vec<Value>]) -> Vec<Value> {
        let params = self.signature.params.iter().zip(args);
        params
            .flat_map(|(ty, arg)| passed(self.layout, ty, arg))
            .chain(self.captured.clone())
            .collect()
    }

    pub fn results(&self, mut tag: Vec<Value>) -> Results {
        let can_fail = signature::success_step(&self.signature.result).is_some();
        let mut value = tag.split_off(can_fail.into());
        let rest = value.split_off(self.layout.slots(self.value_type()).len());
        Results { tag, value, rest }
    }

    pub fn call(&self, b: Builder, args: &[Vec<Value>]) -> Results {
        self.results(b.call(self.func, &self.operands(args)))
    }

    /// A `dxir.callback` in it, or in what it calls.
    pub(super) fn find_callback(&self) -> Option<Op> {
        let (mut funcs, mut next) = (IndexSet::from([self.func.0]), 0);
        while let Some(&func) = funcs.get_index(next) {
            let calls = func.walk().into_iter();
            let calls = calls.filter(|op| op.kind() == Kind::Call || op.kind().is_request());
            funcs.extend(calls.filter_map(Func::called_by).map(|callee| callee.0));
            next += 1;
        }
        funcs.iter().flat_map(|func| func.find(Kind::Callback)).next()
    }
}
