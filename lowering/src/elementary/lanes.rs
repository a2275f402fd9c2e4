//! Values that build IR through Rust's operators, so that a formula reads as one.

use super::format::Format;
use dxir_dialects::{Builder, FloatCmp, IntCmp, Kind, Value};
use std::marker::PhantomData;
use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Shl, Shr, Sub};

/// A scalar or a vector in the IR, and the place where ops on it go. `T` is the type of its
/// constants in Rust.
#[derive(Clone, Copy)]
pub struct Lanes<T> {
    pub b: Builder,
    pub value: Value,
    pub format: &'static Format,
    pub fma: bool,
    constants: PhantomData<T>,
}

/// Floats of either precision.
pub type Float = Lanes<f64>;
/// The bits of floats, as integers that wrap.
pub type Bits = Lanes<i64>;
/// The outcomes of a comparison.
pub type Mask = Lanes<bool>;

/// Other lanes, or a constant to repeat in each.
pub trait Operand<T>: Copy {
    /// The value, with the type of `lanes`.
    fn like(self, lanes: Lanes<T>) -> Value;
}

impl<T: Copy> Operand<T> for Lanes<T> {
    fn like(self, _: Self) -> Value {
        self.value
    }
}

impl Operand<f64> for f64 {
    fn like(self, lanes: Float) -> Value {
        lanes.b.float(lanes.value.ty(), self)
    }
}

impl Operand<i64> for i64 {
    fn like(self, lanes: Bits) -> Value {
        lanes.b.int(lanes.value.ty(), self)
    }
}

macro_rules! operators {
    ($constant:ty: $($operator:ident $method:ident $kind:ident),*) => {$(
        impl<Rhs: Operand<$constant>> $operator<Rhs> for Lanes<$constant> {
            type Output = Self;

            fn $method(self, rhs: Rhs) -> Self {
                self.with(self.b.apply(Kind::$kind, &[self.value, rhs.like(self)]))
            }
        }
    )*};
}

operators!(f64: Add add AddF, Sub sub SubF, Mul mul MulF, Div div DivF);
operators!(i64: Add add AddI, Sub sub SubI, Shl shl Shl, Shr shr ShrUi);
operators!(i64: BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor);
operators!(bool: BitAnd bitand And);

impl<T: Copy> Lanes<T> {
    /// Another value, in the same place.
    pub fn with<U>(self, value: Value) -> Lanes<U> {
        Lanes { b: self.b, value, format: self.format, fma: self.fma, constants: PhantomData }
    }

    /// The same value, in another place.
    pub fn at(self, b: Builder) -> Self {
        Self { b, ..self }
    }

    /// A constant of the same type.
    pub fn splat(self, constant: impl Operand<T>) -> Self {
        self.with(constant.like(self))
    }
}

impl Float {
    /// Wraps an `f32` or an `f64`, or a vector of them with one axis.
    pub fn new(b: Builder, value: Value, fma: bool) -> Option<Self> {
        let ty = value.ty();
        let format = Format::of(ty.element().scalar()?)?;
        let lanes = Self { b, value, format, fma, constants: PhantomData };
        ty.rank().is_none_or(|rank| rank == 1 && ty.is_vector()).then_some(lanes)
    }

    pub fn bits(self) -> Bits {
        self.with(self.b.convert(Kind::Bitcast, self.value, self.format.integer))
    }

    pub fn abs(self) -> Self {
        self.with(self.b.apply(Kind::Abs, &[self.value]))
    }

    pub fn copysign(self, sign: Self) -> Self {
        self.with(self.b.apply(Kind::CopySign, &[self.value, sign.value]))
    }

    /// Negates the lanes where the top bit of `sign` is set.
    pub fn flip(self, sign: Bits) -> Self {
        (self.bits() ^ (sign & (1 << self.format.sign_position()))).float()
    }

    /// False for NaN, as in Rust.
    pub fn lt(self, rhs: f64) -> Mask {
        self.compare(FloatCmp::Olt, rhs)
    }

    /// False for NaN, as in Rust.
    pub fn gt(self, rhs: f64) -> Mask {
        self.compare(FloatCmp::Ogt, rhs)
    }

    pub fn compare(self, predicate: FloatCmp, rhs: f64) -> Mask {
        self.with(self.b.cmpf(predicate, self.value, rhs.like(self)))
    }

    /// Keeps NaN, which makes it one instruction on x86.
    pub fn at_most(self, limit: f64) -> Self {
        self.gt(limit).select(self.splat(limit), self)
    }

    /// Keeps NaN, which makes it one instruction on x86.
    pub fn at_least(self, limit: f64) -> Self {
        self.lt(limit).select(self.splat(limit), self)
    }

    /// `self * factor + term`, fused if the target can.
    pub fn mul_add(self, factor: impl Operand<f64>, term: impl Operand<f64>) -> Self {
        if !self.fma {
            return self * factor + term;
        }
        self.with(self.b.apply(Kind::Fma, &[self.value, factor.like(self), term.like(self)]))
    }

    /// The polynomial with these coefficients, lowest first, by Horner's rule.
    pub fn horner(self, coefficients: &[f64]) -> Self {
        let (&last, rest) = coefficients.split_last().expect("a coefficient");
        rest.iter().rfold(self.splat(last), |sum, &next| sum.mul_add(self, next))
    }

    /// The same with half the latency: the even and the odd terms are each a chain in `square`.
    pub fn polynomial(self, square: Self, coefficients: &[f64]) -> Self {
        let [even, odd] = [0, 1].map(|first| {
            square.horner(&coefficients[first..].iter().copied().step_by(2).collect::<Vec<_>>())
        });
        odd.mul_add(self, even)
    }

    /// Writes `self` as k·period + r with a whole k and |r| ≤ period/2, and gives k + `offset`, of
    /// which only the low bits count, and r. The period is the sum of `pieces`.
    ///
    /// A sum with 1.5·2^mantissa has no bits left for a fraction. That rounds and converts at
    /// once, which SSE2 has no instruction for.
    pub fn reduce(self, pieces: &[f64], offset: i64) -> (Bits, Self) {
        let shifter = ((3 << (self.format.mantissa - 1)) + offset) as f64;
        let shifted = self.mul_add(pieces.iter().sum::<f64>().recip(), shifter);
        let k = shifted - shifter;
        (shifted.bits(), pieces.iter().fold(self, |r, &piece| k.mul_add(-piece, r)))
    }
}

impl Bits {
    pub fn float(self) -> Float {
        self.with(self.b.convert(Kind::Bitcast, self.value, self.format.float))
    }

    /// Whether the top bit is set.
    pub fn is_negative(self) -> Mask {
        self.with(self.b.cmpi(IntCmp::Slt, self.value, 0.like(self)))
    }
}

impl Mask {
    pub fn select(self, yes: Float, no: Float) -> Float {
        self.with(self.b.select(self.value, yes.value, no.value))
    }

    /// Gives `usual` if the mask holds in every lane, and else what `rare` builds, off the hot path.
    pub fn all_or_else<const N: usize>(
        self,
        usual: [Float; N],
        rare: impl FnOnce(Builder) -> [Float; N],
    ) -> [Float; N] {
        let (b, failed) = (self.b, self.b.invert(self.value));
        let any = if failed.ty().is_vector() { b.any(failed) } else { failed };
        let unlikely = b.apply(Kind::LlvmExpect, &[any, b.bool(false)]);
        let values = |floats: [Float; N]| floats.map(|float| float.value).to_vec();
        let results = b.if_else(unlikely, |b| values(rare(b)), |_| values(usual));
        std::array::from_fn(|at| self.with(results[at]))
    }
}
