//! What an expression evaluates to.

use super::Emitter;
use crate::model::{Constant, Literal, Prim, Ty};
use dxir_dialects::{Attr, Builder, Kind, Scalar, Sign, Type, Value};

/// A number or a `bool`.
#[derive(Clone, Copy, PartialEq)]
pub enum Num {
    Known(Literal),
    Ir(Value, Prim),
}

#[derive(Clone)]
pub enum Val {
    Num(Num),
    Tuple(Vec<Val>),
    /// An array that is not in the IR yet. It has at least one element.
    List(Vec<Val>),
    Array(Array),
}

/// An array of any rank in a tensor of one axis. With no axes left it is the place of one scalar.
#[derive(Clone)]
pub struct Array {
    pub data: Value,
    pub prim: Prim,
    pub lengths: Vec<Num>,
    /// Where it starts, if it is only a part of `data`.
    pub offset: Option<Num>,
}

impl Num {
    pub fn int(prim: Prim, value: i128) -> Self {
        Self::Known(Literal::Int(prim, value))
    }

    pub fn usize(value: usize) -> Self {
        Self::int(Prim::Usize, value as i128)
    }

    pub fn prim(self) -> Prim {
        match self {
            Self::Known(literal) => literal.prim(),
            Self::Ir(_, prim) => prim,
        }
    }

    /// Another number of the same type.
    pub fn like(self, value: i32) -> Self {
        Self::Known(Literal::Int(Prim::I32, value.into()).cast(self.prim()))
    }

    /// The value of a known integer.
    pub fn as_int(self) -> Option<i128> {
        if let Self::Known(Literal::Int(_, value)) = self { Some(value) } else { None }
    }

    /// The value of a known `usize`.
    pub fn as_usize(self) -> Option<usize> {
        self.as_int().map(|value| value as usize)
    }
}

impl From<Num> for Val {
    fn from(num: Num) -> Self {
        Self::Num(num)
    }
}

impl From<&Constant> for Val {
    fn from(constant: &Constant) -> Self {
        match constant {
            Constant::Scalar(literal) => Num::Known(*literal).into(),
            Constant::Array(elements) => Self::List(elements.iter().map(Self::from).collect()),
            Constant::Tuple(fields) => Self::Tuple(fields.iter().map(Self::from).collect()),
        }
    }
}

/// Inference has checked the types that these methods expect.
impl Val {
    pub const UNIT: Self = Self::Tuple(Vec::new());

    pub fn num(&self) -> Num {
        let Self::Num(num) = self else { unreachable!("expected a scalar") };
        *num
    }

    pub fn into_fields(self) -> Vec<Val> {
        let Self::Tuple(fields) = self else { unreachable!("expected a tuple") };
        fields
    }

    pub fn length(&self) -> Num {
        match self {
            Self::List(elements) => Num::usize(elements.len()),
            Self::Array(array) => array.lengths[0],
            // A capture that is passed as its length.
            other => other.num(),
        }
    }

    /// Whether all of it is known now.
    pub fn is_known(&self) -> bool {
        match self {
            Self::Num(num) => matches!(num, Num::Known(_)),
            Self::Tuple(parts) | Self::List(parts) => parts.iter().all(Self::is_known),
            Self::Array(_) => false,
        }
    }

    /// Names the values in it that can have a name of their own, and have none.
    pub fn suggest_name(&self, name: &str) {
        match *self {
            Self::Num(Num::Ir(value, _)) | Self::Array(Array { data: value, offset: None, .. }) => {
                let is_single =
                    |op: dxir_dialects::Op| op.kind() != Kind::Constant && op.result_count() == 1;
                if value.def().is_none_or(is_single) && value.loc().name().is_none() {
                    value.set_name(name);
                }
            }
            Self::Tuple(ref fields) => {
                fields
                    .iter()
                    .enumerate()
                    .for_each(|(at, field)| field.suggest_name(&format!("{name}_{at}")));
            }
            _ => {}
        }
    }
}

pub fn scalar(prim: Prim) -> Scalar {
    match (prim, prim.bits()) {
        (Prim::F32, _) => Scalar::F32,
        (Prim::F64, _) => Scalar::F64,
        (Prim::Usize, _) => Scalar::Index,
        (_, 1) => Scalar::Bool,
        (_, 8) => Scalar::I8,
        (_, 16) => Scalar::I16,
        (_, 32) => Scalar::I32,
        _ => Scalar::I64,
    }
}

pub fn sign(prim: Prim) -> Sign {
    if prim.is_signed() { Sign::Signed } else { Sign::Unsigned }
}

/// The type that an array holds values of `prim` as.
pub fn in_memory(prim: Prim) -> Prim {
    if prim == Prim::Bool { Prim::U8 } else { prim }
}

/// The tensor of `size` values of `prim`.
pub fn tensor(b: Builder, prim: Prim, size: Option<usize>) -> Type {
    b.ty(scalar(in_memory(prim))).tensor(&[size])
}

pub fn attr(b: Builder, literal: Literal) -> Attr {
    let ty = b.ty(scalar(literal.prim()));
    match literal {
        Literal::Int(_, value) => b.int_attr(ty, value as i64),
        Literal::Float(_, value) => b.float_attr(ty, value),
    }
}

impl Emitter<'_> {
    pub(super) fn ir(&self, num: Num) -> Value {
        match num {
            Num::Known(literal) => self.b.constant(attr(self.b, literal)),
            Num::Ir(value, _) => value,
        }
    }

    /// Some value of a type.
    pub(super) fn zero(&mut self, ty: &Ty) -> Val {
        match (ty, ty.prim()) {
            (Ty::Tuple(fields), _) => {
                Val::Tuple(fields.iter().map(|field| self.zero(field)).collect())
            }
            (Ty::Array(..), Some(prim)) => {
                let lengths =
                    ty.axes().0.iter().map(|length| Num::usize(length.unwrap_or(0))).collect();
                Val::Array(self.zeros(prim, lengths, ty.size().is_some()))
            }
            (_, Some(prim)) => Num::Known(Literal::bool(false).cast(prim)).into(),
            (_, None) => Val::UNIT,
        }
    }

    /// The form that a variable keeps a value in. A computed array goes into the IR here, once, and
    /// not at each use.
    pub(super) fn stored(&mut self, value: Val) -> Val {
        match value {
            Val::Tuple(fields) => {
                Val::Tuple(fields.into_iter().map(|field| self.stored(field)).collect())
            }
            Val::List(_) if !value.is_known() => Val::Array(self.whole(&value)),
            other => other,
        }
    }

    /// Adds to `out` the IR values that carry `value` out of a branch or round a loop. Their number
    /// and types depend only on `ty`.
    pub(super) fn flatten(&mut self, value: &Val, ty: &Ty, out: &mut Vec<Value>) {
        match (value, ty) {
            (Val::Tuple(fields), Ty::Tuple(types)) => {
                fields.iter().zip(types).for_each(|(field, ty)| self.flatten(field, ty, out));
            }
            (Val::Num(num), _) => out.push(self.ir(*num)),
            (Val::Tuple(_), _) => {}
            (array, _) => {
                let array = self.whole(array);
                out.push(array.data);
                let open =
                    array.lengths.iter().zip(ty.axes().0).filter(|(_, fixed)| fixed.is_none());
                out.extend(open.map(|(&length, _)| self.ir(length)));
            }
        }
    }
}

/// Undoes [`Emitter::flatten`].
pub fn rebuild(ty: &Ty, values: &mut impl Iterator<Item = Value>) -> Val {
    let mut next = || values.next().expect("as many values as were flattened");
    match (ty, ty.prim()) {
        (Ty::Tuple(fields), _) => {
            Val::Tuple(fields.iter().map(|field| rebuild(field, values)).collect())
        }
        (Ty::Array(..), Some(prim)) => {
            let data = next();
            let length = |fixed: Option<usize>| {
                fixed.map_or_else(|| Num::Ir(next(), Prim::Usize), Num::usize)
            };
            Val::Array(Array {
                data,
                prim,
                lengths: ty.axes().0.into_iter().map(length).collect(),
                offset: None,
            })
        }
        (_, Some(prim)) => Num::Ir(next(), prim).into(),
        (_, None) => Val::UNIT,
    }
}
