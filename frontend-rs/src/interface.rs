//! The arguments of the compiled function, and where the wrapper gets each from.

use crate::infer::{Binding, Types};
use crate::model::{CaptureId, Function, Pat, Prim, Ty};
use crate::refusal::{Reason, Result};
use crate::request::Request;

pub struct Interface {
    /// One for each argument of the function in the IR.
    pub inputs: Vec<Input>,
    pub params: Vec<Shape>,
    pub captures: Vec<Shape>,
    /// The shapes of the differentiated parameters, which are those of their gradients.
    pub gradients: Vec<Shape>,
    /// The type of the closure's result.
    pub value: Prim,
}

/// A value, as a tree of positions in [`Interface::inputs`].
#[derive(Clone)]
pub enum Shape {
    Input(usize),
    Tuple(Vec<Shape>),
}

#[derive(Clone)]
pub struct Input {
    pub name: String,
    pub root: Root,
    /// The fields that lead from the root to a scalar or an array.
    pub fields: Vec<usize>,
    /// The type of that scalar or array.
    pub ty: Ty,
    pub reading: Reading,
    /// The type of the argument, or of its elements.
    pub prim: Prim,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Root {
    Param(usize),
    Capture(CaptureId),
}

/// What an input tells of its source.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reading {
    /// The scalar, or the array flattened to one axis.
    Value,
    /// The length of one axis. These follow an array whose rows have no fixed length.
    Axis(usize),
    /// `source as T`.
    Cast,
    /// `source.len()`.
    Length,
    /// The bounds of the source's type.
    Min,
    Max,
}

impl Input {
    pub fn is_array(&self) -> bool {
        self.reading == Reading::Value && matches!(self.ty, Ty::Array(..))
    }
}

impl Shape {
    /// The inputs in it, in order.
    pub fn inputs(&self) -> Vec<usize> {
        match self {
            Self::Input(at) => vec![*at],
            Self::Tuple(fields) => fields.iter().flat_map(Self::inputs).collect(),
        }
    }
}

impl Interface {
    pub fn new(request: &Request, function: &Function, types: &Types) -> Result<Self> {
        let (name, span) = (request.kind.name(), function.body.span);
        let value = match types.of(&function.body) {
            Ty::Prim(prim) if prim.is_float() => prim,
            ty @ Ty::Array(..) => return Err(Reason::ManyOutputs { name, ty }.at(span)),
            ty if matches!(&ty, Ty::Tuple(fields) if !fields.is_empty()) => {
                return Err(Reason::ManyOutputs { name, ty }.at(span));
            }
            ty => return Err(Reason::NoOutput { name, ty }.at(span)),
        };
        let mut inputs = Inputs(Vec::new());
        let params: Vec<_> = (function.params.iter().enumerate())
            .map(|(at, param)| {
                let name = name_of(&param.pat, function).unwrap_or_else(|| format!("arg{at}"));
                inputs.value(Source::new(name, Root::Param(at)), &param.ty)
            })
            .collect();
        let captures = (function.captures.iter().zip(&types.captures).enumerate())
            .map(|(id, (capture, binding))| {
                inputs.capture(Source::new(capture.name(), Root::Capture(id)), binding)
            })
            .collect();
        let gradients = request.wrt.iter().map(|&at| params[at].clone()).collect();
        Ok(Self { inputs: inputs.0, params, captures, gradients, value })
    }

    /// The input that each gradient result is for.
    pub fn outputs(&self) -> Vec<usize> {
        self.gradients.iter().flat_map(Shape::inputs).collect()
    }

    /// The input that is the cast of a capture, if the wrapper does that cast.
    pub fn cast(&self, capture: CaptureId, to: Prim) -> Option<usize> {
        let is_cast =
            |&at: &usize| self.inputs[at].reading == Reading::Cast && self.inputs[at].prim == to;
        self.captures[capture].inputs().into_iter().find(is_cast)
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

fn name_of(pat: &Pat, function: &Function) -> Option<String> {
    match pat {
        Pat::Bind(id) => function.locals[*id].clone(),
        Pat::Typed(inner, _) => name_of(inner, function),
        _ => None,
    }
}

/// A part of a parameter or a capture.
#[derive(Clone)]
struct Source {
    name: String,
    root: Root,
    fields: Vec<usize>,
}

impl Source {
    fn new(name: String, root: Root) -> Self {
        Self { name, root, fields: Vec::new() }
    }

    fn suffixed(&self, suffix: impl std::fmt::Display) -> Self {
        Self { name: format!("{}_{suffix}", self.name), ..self.clone() }
    }
}

struct Inputs(Vec<Input>);

impl Inputs {
    fn add(&mut self, source: Source, ty: &Ty, reading: Reading, prim: Prim) -> Shape {
        let Source { name, root, fields } = source;
        self.0.push(Input { name, root, fields, ty: ty.clone(), reading, prim });
        Shape::Input(self.0.len() - 1)
    }

    fn capture(&mut self, source: Source, binding: &Binding) -> Shape {
        match binding {
            Binding::Value(ty) => self.value(source, ty),
            Binding::Length => {
                self.add(source.suffixed("len"), &Ty::Unknown, Reading::Length, Prim::Usize)
            }
            Binding::Casts(prims) => {
                let cast = |&to: &Prim| self.add(source.clone(), &Ty::Unknown, Reading::Cast, to);
                Shape::Tuple(prims.iter().map(cast).collect())
            }
        }
    }

    fn value(&mut self, source: Source, ty: &Ty) -> Shape {
        if let Ty::Tuple(fields) = ty {
            let field = |(at, ty)| {
                let mut source = source.suffixed(at);
                source.fields.push(at);
                self.value(source, ty)
            };
            return Shape::Tuple(fields.iter().enumerate().map(field).collect());
        }
        let Some(prim) = ty.prim() else { return Shape::Tuple(Vec::new()) };
        let shape = self.add(source.clone(), ty, Reading::Value, prim);
        if ty.row_size().is_none() {
            for (axis, _) in ty.axes().0.iter().enumerate().filter(|(_, length)| length.is_none()) {
                self.add(
                    source.suffixed(format!("len{axis}")),
                    ty,
                    Reading::Axis(axis),
                    Prim::Usize,
                );
            }
        }
        shape
    }
}
