//! The part of a generated crate that checks its programs: dual numbers, which share no code with
//! the compiler, and the inputs. This file is compiled only there.

use std::ops::{Add, AddAssign, Div, Mul, Neg, Sub, SubAssign};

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
    ($trait:ident $method:ident |$a:ident, $b:ident| $result:expr) => {
        impl $trait for Dual {
            type Output = Self;
            fn $method(self, $b: Self) -> Self {
                let $a = self;
                $result
            }
        }
    };
}
operator!(Add add |a, b| Dual(a.0 + b.0, a.1 + b.1));
operator!(Sub sub |a, b| Dual(a.0 - b.0, a.1 - b.1));
operator!(Mul mul |a, b| Dual(a.0 * b.0, a.1 * b.0 + a.0 * b.1));
operator!(Div div |a, b| Dual(a.0 / b.0, (a.1 * b.0 - a.0 * b.1) / (b.0 * b.0)));

impl Neg for Dual {
    type Output = Self;
    fn neg(self) -> Self {
        Self(-self.0, -self.1)
    }
}

impl AddAssign for Dual {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for Dual {
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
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

/// The length of `v`, `data` and `order`, which no generated index reaches.
const LENGTH: usize = 120;

/// What a program reads besides its parameters.
pub struct Captures<'a, F> {
    pub data: &'a [F],
    pub order: &'a [usize],
    pub n: usize,
    pub m: usize,
}

/// A program's value, and its slope along a direction. Both the point and the direction hold `x`,
/// `y`, `p` and `v`.
pub type Derived = fn(&[f64], &[f64], &Captures<f64>) -> Dual;

/// A value and a gradient, as the value and the slope along `direction`.
pub fn along((value, (dx, dy, dv, dp)): (f64, (f64, f64, Vec<f64>, [f64; 3])), direction: &[f64]) -> Dual {
    Dual(value, [&[dx, dy][..], &dp, &dv].concat().iter().zip(direction).map(|(slope, step)| slope * step).sum())
}

/// A program on dual numbers.
pub type Reference = fn(&[Dual], &Captures<Dual>) -> Dual;

/// Numbers in (-2, 2) with no pattern.
fn numbers(seed: u64, count: usize) -> Vec<f64> {
    let mut state = seed.wrapping_mul(0x9E37_79B9_7F4A_7C15) | 1;
    let next = |_| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 11) as f64 / (1_u64 << 51) as f64 - 2.0
    };
    (0..count).map(next).collect()
}

/// Compares a program with its reference at several sizes, and prints a line for each comparison.
pub fn check(seed: u64, derived: &[(&str, Derived)], reference: Reference) {
    for (n, m) in [(0, 2), (1, 0), (2, 1), (7, 5), (37, 3), (16, 19)] {
        let key = seed * 1000 + n as u64 * 4;
        let [point, direction] = [key, key + 1].map(|key| numbers(key, 5 + LENGTH));
        let data = numbers(key + 2, LENGTH);
        let order: Vec<_> = numbers(key + 3, LENGTH).iter().map(|number| (number.abs() * 4.0) as usize).collect();
        let exact = |nudge: f64| {
            let point: Vec<_> = point.iter().zip(&direction).map(|(&at, &along)| Dual(at + nudge * along, along)).collect();
            let data: Vec<_> = data.iter().map(|&value| Dual(value, 0.0)).collect();
            reference(&point, &Captures { data: &data, order: &order, n, m })
        };
        let close = |a: Dual, b: Dual, tolerance: f64| {
            (a.0 - b.0).abs() <= tolerance * (1.0 + a.0.abs()) && (a.1 - b.1).abs() <= tolerance * (1.0 + a.1.abs())
        };
        // Where rounding decides the result, there is nothing to compare with.
        let expected = exact(0.0);
        if !(close(expected, exact(1e-13), 1e-9) && close(expected, exact(-1e-13), 1e-9)) {
            println!("unstable");
            continue;
        }
        // Differences, in their turn, check the dual numbers, where they are smooth enough to tell.
 let [coarse, fine] = [1e-6, 1e-7].map(|step| Dual(expected.0, (exact(step).0 - exact(-step).0) / (2.0 * step)));
 if close(coarse, fine, 1e-6) && !close(expected, fine, 1e-4) {
   println!("program {seed}, differences, n = {n}, m = {m}: {fine:?}, not {expected:?}");
 }
 for (name, derived) in derived {
            let found = derived(&point, &direction, &Captures { data: &data, order: &order, n, m });
            if close(expected, found, 1e-8) {
                println!("agreed");
            } else {
                println!("program {seed}, {name}, n = {n}, m = {m}: {found:?}, not {expected:?}");
            }
        }
    }
}
