//! Dual numbers, which share no code with the compiler. Their values are plain Rust's. This file is
//! compiled only in generated crates.

use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

/// A value and its slope along one direction.
#[derive(Clone, Copy, Debug)]
pub struct Dual(pub f64, pub f64);

impl Dual {
    fn chain(self, value: f64, slope: f64) -> Self {
        Self(value, self.1 * slope)
    }
    pub fn sin(self) -> Self {
        self.chain(self.0.sin(), self.0.cos())
    }
    pub fn exp(self) -> Self {
        self.chain(self.0.exp(), self.0.exp())
    }
    pub fn ln(self) -> Self {
        self.chain(self.0.ln(), 1.0 / self.0)
    }
    pub fn ln_1p(self) -> Self {
        self.chain(self.0.ln_1p(), 1.0 / (1.0 + self.0))
    }
    pub fn powf(self, power: Self) -> Self {
        let value = self.0.powf(power.0);
        Self(value, value * (power.0 * self.1 / self.0 + power.1 * self.0.ln()))
    }
    pub fn sqrt(self) -> Self {
        self.chain(self.0.sqrt(), 0.5 / self.0.sqrt())
    }
    pub fn tanh(self) -> Self {
        self.chain(self.0.tanh(), self.0.cosh().powi(-2))
    }
    pub fn atan(self) -> Self {
        self.chain(self.0.atan(), 1.0 / (1.0 + self.0 * self.0))
    }
    pub fn abs(self) -> Self {
        self.chain(self.0.abs(), if self.0 == 0.0 { 0.0 } else { self.0.signum() })
    }
    pub fn powi(self, n: i32) -> Self {
        self.chain(self.0.powi(n), f64::from(n) * self.0.powi(n - 1))
    }
    pub fn max(self, other: Self) -> Self {
        match self.0.total_cmp(&other.0) {
            _ if self.0 == other.0 => Self(self.0, 0.5 * (self.1 + other.1)),
            std::cmp::Ordering::Less => other,
            _ => self,
        }
    }
}

macro_rules! operator {
    ($trait:ident $method:ident $assign:ident $update:ident |$a:ident, $b:ident| $result:expr) => {
        impl $assign for Dual {
            fn $update(&mut self, other: Self) {
                *self = self.$method(other);
            }
        }
        impl $trait for Dual {
            type Output = Self;
            fn $method(self, $b: Self) -> Self {
                let $a = self;
                $result
            }
        }
    };
}
operator!(Add add AddAssign add_assign |a, b| Dual(a.0 + b.0, a.1 + b.1));
operator!(Sub sub SubAssign sub_assign |a, b| Dual(a.0 - b.0, a.1 - b.1));
operator!(Mul mul MulAssign mul_assign |a, b| Dual(a.0 * b.0, a.1 * b.0 + a.0 * b.1));
operator!(Div div DivAssign div_assign |a, b| Dual(a.0 / b.0, (a.1 - a.0 / b.0 * b.1) / b.0));

impl Neg for Dual {
    type Output = Self;
    fn neg(self) -> Self {
        Self(-self.0, -self.1)
    }
}

impl std::iter::Sum for Dual {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        terms.fold(Self(0.0, 0.0), Add::add)
    }
}

impl std::iter::Product for Dual {
    fn product<I: Iterator<Item = Self>>(factors: I) -> Self {
        factors.fold(Self(1.0, 0.0), Mul::mul)
    }
}

impl PartialEq for Dual {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl PartialOrd for Dual {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        self.0.partial_cmp(&other.0)
    }
}
