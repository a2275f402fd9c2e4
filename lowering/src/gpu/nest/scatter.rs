//! `target[index[p]] += addend[p]` for all `p` at once, with the same bits in every run.
//!
//! Atomic additions of floats round by their order, and those of integers do not. So one launch finds
//! the largest addend of each element, a second adds all as fixed-point numbers in that scale, and a
//! third rounds each total. The time is that of the addends, however large the target is.

use super::defer::{filled, store_unordered};
use crate::cpu::pointers::{from_word, size_of, to_word};
use crate::gpu::grid::{Atomic, Grid, at_least, is_zero, shl, shr, when};
use crate::gpu::host;
use dxir_dialects::{Builder, FloatCmp, IntCmp, Kind, Scalar, Sign, Value};

/// The index of a point that adds nothing.
const NOWHERE: usize = usize::MAX;

const MANTISSA: i64 = 52;
const BIAS: i64 = 1023;

pub(super) struct Scatter {
    target: Value,
    addends: Value,
    indices: Value,
    points: Value,
    /// For each element of the target, the bits of the largest size among its addends, as an `f64`.
    largest: Value,
    /// And the digits of their sum, the highest first: one for `f32`, and two for `f64`.
    digits: Vec<Value>,
}

impl Scatter {
    /// `is_certain` says whether every point adds.
    pub fn new(b: Builder, target: Value, addends: Value, points: Value, is_certain: bool) -> Self {
        let words = || host::allocate(b, b.ty(Scalar::I64), b.length(target));
        let indices = match is_certain {
            true => host::allocate(b, points.ty(), points),
            false => filled(b, b.index(NOWHERE), points),
        };
        let digits = (0..size_of(target.ty().element()) / 4).map(|_| words()).collect();
        Self { target, addends, indices, points, largest: words(), digits }
    }

    /// What a point does in the nest.
    pub fn note(&self, b: Builder, point: Value, index: Value) {
        store_unordered(b, index, self.indices, point);
        for &words in self.digits.iter().chain([&self.largest]) {
            store_unordered(b, b.zero(words.ty().element()), words, index);
        }
    }

    /// The launches that follow the nest.
    pub fn add(&self, b: Builder) {
        // A digit has so many bits that the sum of all points fits: an addend is below 4 in its scale.
        let points = to_word(b, at_least(b, self.points, 256));
        let bits = b.sub(b.apply(Kind::LeadingZeros, &[points]), int(b, 3));
        let addend =
            |b: Builder, point| b.cast(b.load(self.addends, &[point]), Sign::Signed, Scalar::F64);

        self.for_each(b, |b, point, index| {
            Atomic::Max.apply(
                b,
                self.largest,
                index,
                to_word(b, b.apply(Kind::Abs, &[addend(b, point)])),
            );
        });
        self.for_each(b, |b, point, index| {
            let (addend, largest) = (addend(b, point), b.load(self.largest, &[index]));
            let finite = |b: Builder| {
                let mut rest = b.mul(addend, power(b, b.sub(int(b, 0), exponent(b, largest))));
                for &digits in &self.digits {
                    let scaled = b.mul(rest, power(b, bits));
                    let digit = b.apply(Kind::RoundEven, &[scaled]);
                    Atomic::Add.apply(
                        b,
                        digits,
                        index,
                        b.convert(Kind::FpToSi, digit, Scalar::I64),
                    );
                    rest = b.sub(scaled, digit);
                }
                Vec::new()
            };
            // The first digit then only tells which infinities there are.
            let infinite = |b: Builder| {
                let is = |value| b.cmpf(FloatCmp::Oeq, addend, b.float(addend.ty(), value));
                let mark = b.select(is(f64::NEG_INFINITY), int(b, 1 << 32), int(b, 0));
                Atomic::Add.apply(
                    b,
                    self.digits[0],
                    index,
                    b.select(is(f64::INFINITY), int(b, 1), mark),
                );
                Vec::new()
            };
            b.if_else(is_finite(b, largest), finite, infinite);
        });
        // Whichever point of an element comes first finishes it.
        self.for_each(b, |b, _, index| {
            let largest = Atomic::Exchange.apply(b, self.largest, index, int(b, 0));
            when(b, b.invert(is_zero(b, largest)), |b| {
                let total = self.total(b, index, largest, bits);
                let element = self.target.ty().element().scalar().expect("a float");
                let old = b.cast(b.load(self.target, &[index]), Sign::Signed, Scalar::F64);
                b.store(b.cast(b.add(old, total), Sign::Signed, element), self.target, &[index]);
            });
        });
    }

    fn total(&self, b: Builder, index: Value, largest: Value, bits: Value) -> Value {
        let digits: Vec<_> = self.digits.iter().map(|&it| b.load(it, &[index])).collect();
        let (real, unit) = (b.ty(Scalar::F64), power(b, b.sub(int(b, 0), bits)));
        let sum = digits.iter().rev().fold(b.zero(real), |sum, &digit| {
            b.mul(b.add(sum, b.cast(digit, Sign::Signed, Scalar::F64)), unit)
        });
        let size = from_word(b, largest, real);
        let part = |count, value| b.select(is_zero(b, count), b.zero(real), value);
        let above = part(shl(b, digits[0], int(b, 32)), size);
        let infinite = b.sub(above, part(shr(b, digits[0], int(b, 32)), size));
        let infinite = b.select(b.cmpf(FloatCmp::Uno, size, size), size, infinite);
        b.select(is_finite(b, largest), b.mul(sum, power(b, exponent(b, largest))), infinite)
    }

    fn for_each(&self, b: Builder, body: impl FnOnce(Builder, Value, Value)) {
        Grid::for_each(b, self.points, |b, point| {
            let index = b.load(self.indices, &[point]);
            when(b, b.cmpi(IntCmp::Ne, index, b.index(NOWHERE)), |b| body(b, point, index));
        });
    }
}

fn int(b: Builder, value: i64) -> Value {
    b.int(b.ty(Scalar::I64), value)
}

fn is_finite(b: Builder, size: Value) -> Value {
    b.cmpi(IntCmp::Ult, size, int(b, f64::INFINITY.to_bits() as i64))
}

/// The exponent of a size, within the range in which both its power and the inverse are normal.
fn exponent(b: Builder, size: Value) -> Value {
    let field = b.apply(Kind::MaxUi, &[shr(b, size, int(b, MANTISSA)), int(b, 1)]);
    b.sub(b.apply(Kind::MinUi, &[field, int(b, 2 * BIAS - 1)]), int(b, BIAS))
}

fn power(b: Builder, exponent: Value) -> Value {
    from_word(b, shl(b, b.add(exponent, int(b, BIAS)), int(b, MANTISSA)), b.ty(Scalar::F64))
}
