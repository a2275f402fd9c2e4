//! Types.

use std::fmt;

/// The type of a scalar.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prim {
    Bool,
    I8,
    I16,
    I32,
    I64,
    Isize,
    U8,
    U16,
    U32,
    U64,
    Usize,
    F32,
    F64,
    /// The type of a captured integer whose width only rustc knows. Its values are held as `i64`,
    /// and its bounds arrive at run time. The number tells such types apart.
    Count(usize),
}

use Prim::*;

const NAMES: [(Prim, &str); 13] = [
    (Bool, "bool"),
    (I8, "i8"),
    (I16, "i16"),
    (I32, "i32"),
    (I64, "i64"),
    (Isize, "isize"),
    (U8, "u8"),
    (U16, "u16"),
    (U32, "u32"),
    (U64, "u64"),
    (Usize, "usize"),
    (F32, "f32"),
    (F64, "f64"),
];

impl Prim {
    pub fn named(name: &str) -> Option<Self> {
        NAMES.iter().find(|entry| entry.1 == name).map(|entry| entry.0)
    }

    /// The Rust type that holds the values.
    pub fn name(self) -> &'static str {
        NAMES.iter().find(|entry| entry.0 == self).map_or("i64", |entry| entry.1)
    }

    pub fn class(self) -> Class {
        match self {
            Bool => Class::BOOL,
            F32 | F64 => Class::FLOAT,
            _ => Class::INT,
        }
    }

    pub fn is_float(self) -> bool {
        self.class() == Class::FLOAT
    }

    pub fn is_count(self) -> bool {
        matches!(self, Count(_))
    }

    pub fn is_signed(self) -> bool {
        matches!(self, I8 | I16 | I32 | I64 | Isize | Count(_))
    }

    pub fn bits(self) -> u32 {
        match self {
            Bool => 1,
            I8 | U8 => 8,
            I16 | U16 => 16,
            I32 | U32 | F32 => 32,
            _ => 64,
        }
    }

    /// The unsigned integer of the same width.
    pub fn unsigned(self) -> Self {
        match self {
            Bool => Bool,
            I8 | U8 => U8,
            I16 | U16 => U16,
            I32 | U32 | F32 => U32,
            I64 | U64 | F64 | Count(_) => U64,
            Isize | Usize => Usize,
        }
    }

    /// The least value of an integer type.
    pub fn min(self) -> i128 {
        if self.is_signed() { -(1 << (self.bits() - 1)) } else { 0 }
    }

    /// The greatest value of an integer type.
    pub fn max(self) -> i128 {
        self.min() + (1 << self.bits()) - 1
    }
}

/// A set of the sorts of type that something may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Class(u8);

impl Class {
    pub const BOOL: Self = Self(1);
    pub const INT: Self = Self(2);
    pub const FLOAT: Self = Self(4);
    pub const COMPOUND: Self = Self(8);
    pub const BITS: Self = Self(Self::BOOL.0 | Self::INT.0);
    pub const NUMBER: Self = Self(Self::INT.0 | Self::FLOAT.0);
    pub const SCALAR: Self = Self(Self::BOOL.0 | Self::NUMBER.0);
    pub const ANY: Self = Self(Self::SCALAR.0 | Self::COMPOUND.0);

    /// What both allow, if anything.
    pub fn meet(self, other: Self) -> Option<Self> {
        Some(Self(self.0 & other.0)).filter(|class| class.0 != 0)
    }
}

/// A type, without references.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ty {
    Prim(Prim),
    /// An array, or with no length a slice.
    Array(Box<Ty>, Option<usize>),
    Tuple(Vec<Ty>),
    /// `_`, or the type of a value that is never looked into.
    Unknown,
}

impl Ty {
    /// The length of each axis, and what the innermost holds.
    pub fn axes(&self) -> (Vec<Option<usize>>, &Ty) {
        let (mut lengths, mut ty) = (Vec::new(), self);
        while let Self::Array(element, length) = ty {
            lengths.push(*length);
            ty = element;
        }
        (lengths, ty)
    }

    /// The type of a scalar, or of the scalars in an array.
    pub fn prim(&self) -> Option<Prim> {
        if let Self::Prim(prim) = self.axes().1 { Some(*prim) } else { None }
    }

    /// How many scalars an array of fixed lengths holds. It saturates.
    pub fn size(&self) -> Option<usize> {
        self.axes().0.into_iter().try_fold(1, |size: usize, axis| Some(size.saturating_mul(axis?)))
    }

    /// How many scalars each element of an array holds, if its type says so and it holds any.
    pub fn row_size(&self) -> Option<usize> {
        let row = if let Self::Array(element, _) = self { element } else { self };
        row.size().filter(|&size| size > 0)
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Prim(prim) => f.write_str(prim.name()),
            Self::Array(element, Some(length)) => write!(f, "[{element}; {length}]"),
            Self::Array(element, None) => write!(f, "[{element}]"),
            Self::Tuple(fields) => {
                write!(f, "({})", fields.iter().map(Self::to_string).collect::<Vec<_>>().join(", "))
            }
            Self::Unknown => f.write_str("_"),
        }
    }
}
