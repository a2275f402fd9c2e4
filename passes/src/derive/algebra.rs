//! Operators that build IR, so that derivative rules read as formulas.

use dxir_dialects::{Builder, FloatCmp, Kind, Value};
use std::ops::{Add, Div, Mul, Neg, Sub};

/// A primal value.
#[derive(Clone, Copy)]
pub(super) struct Num(pub Builder, pub Value);

/// A scalar tangent, or `None` for one that is known to be absent.
#[derive(Clone, Copy)]
pub(super) struct Tangent(pub Builder, pub Option<Value>);

impl Num {
    /// A constant of this value's type.
    pub fn constant(self, value: f64) -> Self {
        Self(self.0, self.0.float(self.1.ty(), value))
    }

    /// A function of one argument.
    pub fn apply(self, kind: Kind) -> Self {
        Self(self.0, self.0.apply(kind, &[self.1]))
    }

    /// A function of two arguments.
    pub fn with(self, kind: Kind, other: Self) -> Self {
        Self(self.0, self.0.apply(kind, &[self.1, other.1]))
    }

    pub fn equals(self, other: Self) -> Value {
        self.0.cmpf(FloatCmp::Oeq, self.1, other.1)
    }

    /// Whether `candidate` is among those that this maximum or minimum chose. If all were NaN, all
    /// count, so that their slopes show it.
    pub fn came_from(self, candidate: Self) -> Value {
        self.0.or(self.equals(candidate), self.0.cmpf(FloatCmp::Uno, self.1, self.1))
    }

    pub fn is_zero(self) -> Value {
        self.equals(self.constant(0.0))
    }

    /// This value, but `constant` where `condition` holds.
    pub fn except(self, condition: Value, constant: f64) -> Self {
        Self(self.0, self.0.select(condition, self.constant(constant).1, self.1))
    }

    /// This value, but NaN where it is negative: a logarithm has no slope where it has no value.
    pub fn unless_negative(self) -> Self {
        self.except(self.0.cmpf(FloatCmp::Olt, self.1, self.constant(0.0).1), f64::NAN)
    }

    /// 1 or -1, by the sign bit.
    pub fn unit(self) -> Self {
        self.constant(1.0).with(Kind::CopySign, self)
    }
}

macro_rules! primal_operator {
    ($($trait:ident $method:ident),*) => {$(
        impl $trait for Num {
            type Output = Num;
            fn $method(self, other: Num) -> Num {
                Num(self.0, self.0.$method(self.1, other.1))
            }
        }

        impl $trait<Num> for f64 {
            type Output = Num;
            fn $method(self, other: Num) -> Num {
                other.constant(self).$method(other)
            }
        }
    )*};
}
primal_operator!(Add add, Sub sub, Mul mul, Div div);

impl Tangent {
    pub fn map(self, build: impl FnOnce(Value) -> Value) -> Self {
        Self(self.0, self.1.map(build))
    }

    /// This tangent where `condition` holds, and absent elsewhere.
    pub fn only_if(self, condition: Value) -> Self {
        self.map(|tangent| self.0.gate(condition, tangent))
    }
}

impl Add for Tangent {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        match (self.1, other.1) {
            (Some(lhs), Some(rhs)) => Self(self.0, Some(self.0.apply(Kind::Add, &[lhs, rhs]))),
            (lhs, rhs) => Self(self.0, lhs.or(rhs)),
        }
    }
}

impl Neg for Tangent {
    type Output = Self;
    fn neg(self) -> Self {
        self.map(|tangent| self.0.apply(Kind::Negate, &[tangent]))
    }
}

impl Sub for Tangent {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl Mul<Num> for Tangent {
    type Output = Self;
    fn mul(self, factor: Num) -> Self {
        self.map(|tangent| self.0.apply(Kind::Scale, &[tangent, factor.1]))
    }
}

impl Div<Num> for Tangent {
    type Output = Self;
    fn div(self, divisor: Num) -> Self {
        // The reciprocal of a root neither overflows nor underflows, so one division serves all.
        if divisor.1.def_of(Kind::Sqrt).is_some() {
            return self * (1.0 / divisor);
        }
        self.map(|tangent| self.0.apply(Kind::Divide, &[tangent, divisor.1]))
    }
}
