//! What an expression evaluates to.

use super::Emitter;
use super::calls::Callee;
use super::iterators::Iter;
use super::places::Place;
use super::ragged::Ragged;
use super::windows::Window;
use crate::model::{Constant, Literal, Prim};
use dxir_dialects::{Attr, Builder, Kind, Scalar, Sign, Type, Value};
use std::rc::Rc;

/// A number or a `bool`.
#[derive(Clone, Copy, PartialEq)]
pub enum Num {
    Known(Literal),
    Ir(Value, Prim),
}

#[derive(Clone)]
pub enum Val {
    Num(Num),
    /// A tuple, a struct or an enum, in the parts that [`Ty::parts`](crate::model::Ty::parts) lists.
    Tuple(Vec<Val>),
    /// An array that is not in the IR yet. It has at least one element.
    List(Vec<Val>),
    Array(Array),
    /// An array of several axes that is mutable, or not known to be contiguous.
    Window(Rc<Window>),
    /// What nothing can read: a variable before its assignment, a variant that is not the one held.
    Unset,
    /// A mutable reference.
    Ref(Rc<Place>),
    Function(Rc<Callee>),
    Iter(Rc<Iter>),
}

/// An array, a slice or a `Vec`. Its tensors may hold more than its elements.
#[derive(Clone)]
pub struct Array {
    pub length: Num,
    /// Which element of the column it starts at, if it is only a view of another array.
    pub offset: Option<Num>,
    pub column: Column,
}

/// Elements, as a flat tensor for each scalar in their type.
#[derive(Clone)]
pub enum Column {
    Scalars(Value, Prim),
    Fields(Vec<Column>),
    /// Arrays of one length, one after the other.
    Rows(Num, Box<Column>),
    /// Arrays, each of a length of its own.
    Ragged(Box<Ragged>),
}

impl Num {
    pub fn int(prim: Prim, value: i128) -> Self {
        Self::Known(Literal::Int(prim, value))
    }

    pub fn usize(value: usize) -> Self {
        Self::int(Prim::Usize, value as i128)
    }

    pub fn bool(value: bool) -> Self {
        Self::Known(Literal::bool(value))
    }

    /// Whether the two are one value. Unlike `==`, this tells zeros apart and matches NaN.
    pub fn is(self, other: Self) -> bool {
        match (self, other) {
            (Self::Known(Literal::Float(_, a)), Self::Known(Literal::Float(_, b))) => {
                a.to_bits() == b.to_bits()
            }
            _ => self == other,
        }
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

impl Column {
    /// Those that have an entry, or a run of them, for each element.
    pub fn tensors(&self) -> Vec<Value> {
        match self {
            Self::Scalars(data, _) => vec![*data],
            Self::Fields(fields) => fields.iter().flat_map(Self::tensors).collect(),
            Self::Rows(_, inner) => inner.tensors(),
            Self::Ragged(rows) => rows.spans.to_vec(),
        }
    }

    /// The same with another IR value in place of each that a write may change, and if `is_all`, of
    /// each width too.
    pub fn map(&self, is_all: bool, new: &mut dyn FnMut(Value) -> Value) -> Self {
        match self {
            Self::Scalars(data, prim) => Self::Scalars(new(*data), *prim),
            Self::Fields(fields) => {
                Self::Fields(fields.iter().map(|each| each.map(is_all, new)).collect())
            }
            Self::Rows(width, inner) => {
                let width = if is_all { width.map(new) } else { *width };
                Self::Rows(width, Box::new(inner.map(is_all, new)))
            }
            Self::Ragged(rows) => Self::Ragged(Box::new(Ragged {
                spans: rows.spans.map(&mut *new),
                used: new(rows.used),
                inner: rows.inner.map(is_all, new),
            })),
        }
    }

    /// The IR values that a write may change.
    pub fn state(&self) -> Vec<Value> {
        let mut state = Vec::new();
        self.map(false, &mut |value| {
            state.push(value);
            value
        });
        state
    }

    fn suggest_name(&self, name: &str) {
        match self {
            Self::Scalars(data, _) => suggest_name(*data, name),
            Self::Fields(fields) => fields.iter().for_each(|field| field.suggest_name(name)),
            Self::Rows(_, inner) => inner.suggest_name(name),
            Self::Ragged(rows) => {
                let parts = rows.spans.into_iter().chain([rows.used]);
                for (value, part) in parts.zip(["starts", "lens", "capacities", "used"]) {
                    suggest_name(value, &format!("{name}_{part}"));
                }
                rows.inner.suggest_name(name);
            }
        }
    }
}

impl Num {
    fn map(self, new: &mut dyn FnMut(Value) -> Value) -> Self {
        if let Self::Ir(value, prim) = self { Self::Ir(new(value), prim) } else { self }
    }
}

/// Inference has checked the types that these methods expect.
impl Val {
    pub const UNIT: Self = Self::Tuple(Vec::new());

    pub fn num(&self) -> Num {
        let Self::Num(num) = self else { unreachable!("expected a scalar") };
        *num
    }

    pub fn fields(&self) -> &[Val] {
        let Self::Tuple(fields) = self else { unreachable!("expected a tuple") };
        fields
    }

    pub fn length(&self) -> Num {
        match self {
            Self::List(elements) => Num::usize(elements.len()),
            Self::Array(array) => array.length,
            // A capture that is passed as its length.
            other => other.num(),
        }
    }

    /// Whether `test` holds for each part that is no tuple and no list.
    fn all(&self, test: fn(&Val) -> bool) -> bool {
        match self {
            Self::Tuple(parts) | Self::List(parts) => parts.iter().all(|part| part.all(test)),
            other => test(other),
        }
    }

    /// Whether all of it is known now.
    pub fn is_known(&self) -> bool {
        self.all(|part| matches!(part, Self::Num(Num::Known(_))))
    }

    /// Whether the IR can hold it.
    pub fn is_data(&self) -> bool {
        self.all(|part| match part {
            Self::Window(window) => !window.is_mutable(),
            _ => matches!(part, Self::Num(_) | Self::Array(_) | Self::Unset),
        })
    }

    /// The same with another IR value in place of each that holds its data.
    pub fn map(&self, new: &mut dyn FnMut(Value) -> Value) -> Self {
        match self {
            Self::Num(num) => num.map(new).into(),
            Self::Tuple(parts) => Self::Tuple(parts.iter().map(|part| part.map(new)).collect()),
            Self::List(parts) => Self::List(parts.iter().map(|part| part.map(new)).collect()),
            Self::Array(Array { length, offset, column }) => Self::Array(Array {
                length: length.map(new),
                offset: offset.map(|offset| offset.map(new)),
                column: column.map(true, new),
            }),
            Self::Ref(place) => Self::Ref(Rc::new(place.map(&mut |num| num.map(new)))),
            other => other.clone(),
        }
    }

    /// The IR values that hold its data.
    pub fn leaves(&self) -> Vec<Value> {
        let mut leaves = Vec::new();
        self.map(&mut |leaf| {
            leaves.push(leaf);
            leaf
        });
        leaves
    }

    /// Names the values in it that can have a name of their own, and have none.
    pub fn suggest_name(&self, name: &str) {
        match *self {
            Self::Num(Num::Ir(value, _)) => suggest_name(value, name),
            Self::Array(Array { offset: None, ref column, .. }) => column.suggest_name(name),
            Self::Tuple(ref fields) => {
                for (at, field) in fields.iter().enumerate() {
                    field.suggest_name(&format!("{name}_{at}"));
                }
            }
            _ => {}
        }
    }
}

fn suggest_name(value: Value, name: &str) {
    let is_single = |op: dxir_dialects::Op| op.kind() != Kind::Constant && op.result_count() == 1;
    if value.def().is_none_or(is_single) && value.loc().name().is_none() {
        value.set_name(name);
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

    /// The same number, held by the IR even if it is known.
    pub(super) fn lifted(&self, num: Num) -> Num {
        Num::Ir(self.ir(num), num.prim())
    }
}
