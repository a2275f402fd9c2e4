//! What is known of a float before the program runs.

use super::term::Head;
use dxir_dialects::Kind::*;

const INFINITY: f64 = f64::INFINITY;

/// By what part of their size rewrites may have moved the terms of a sum that cancels.
const SLACK: f64 = 1.0 / 4096.0;

/// A set of floats. The two zeros are not told apart.
#[derive(Clone, Copy, Debug)]
pub(super) struct Range {
    pub low: f64,
    pub high: f64,
    /// No magnitude lies between zero and this.
    pub least: f64,
    pub may_be_nan: bool,
    /// Whether the floats are `f32`.
    pub single: bool,
}

impl Range {
    pub fn any(single: bool) -> Self {
        Self { low: -INFINITY, high: INFINITY, least: 0.0, may_be_nan: true, single }
    }

    pub fn point(value: f64, single: bool) -> Self {
        let any = Self::any(single);
        if value.is_nan() { any } else { any.within(value, value, false) }
    }

    /// Rounding is monotone, so the rounded ends hold every rounded value between them.
    pub fn within(self, low: f64, high: f64, may_be_nan: bool) -> Self {
        let [low, high] = [low, high].map(|end| self.round(end));
        let least = if low == 0.0 && high == 0.0 { INFINITY } else { low.max(-high).max(0.0) };
        Self { low, high, least, may_be_nan, single: self.single }
    }

    fn at_least(self, least: f64) -> Self {
        Self { least: self.least.max(least), ..self }
    }

    pub fn round(self, value: f64) -> f64 {
        if self.single { (value as f32).into() } else { value }
    }

    /// The one value in the range, if there is only one.
    pub fn value(self) -> Option<f64> {
        (self.low == self.high && !self.may_be_nan).then_some(self.low)
    }

    pub fn min_normal(self) -> f64 {
        if self.single { f32::MIN_POSITIVE.into() } else { f64::MIN_POSITIVE }
    }

    pub fn largest(self) -> f64 {
        self.high.max(-self.low)
    }

    pub fn smallest(self) -> f64 {
        if self.may_be_zero() { 0.0 } else { self.least }
    }

    pub fn may_be_zero(self) -> bool {
        self.low <= 0.0 && self.high >= 0.0
    }

    pub fn is_finite(self) -> bool {
        !self.may_be_nan && self.largest() < INFINITY
    }

    pub fn has_one_sign(self) -> bool {
        self.low >= 0.0 || self.high <= 0.0
    }

    pub fn hull(self, other: Self) -> Self {
        let may_be_nan = self.may_be_nan || other.may_be_nan;
        self.within(self.low.min(other.low), self.high.max(other.high), may_be_nan)
            .at_least(self.least.min(other.least))
    }

    pub fn square(self) -> Self {
        let size = self.abs();
        size.times(size)
    }

    /// The range of a node, from those of its operands.
    pub fn of(head: Head, operands: &[Self], single: bool) -> Self {
        let any = Self::any(single);
        let kind = match head {
            Head::Number(bits) => return Self::point(f64::from_bits(bits), single),
            Head::Op(kind) => kind,
            _ => return any,
        };
        let [x, y, z] = [0, 1, 2].map(|at| *operands.get(at).unwrap_or(&any));
        match kind {
            AddF => x.plus(y),
            SubF => x.plus(y.negated()),
            MulF => x.times(y),
            DivF => x.over(y),
            NegF => x.negated(),
            Abs => x.abs(),
            MaxF => x.max(y),
            MinF => x.negated().max(y.negated()).negated(),
            Select => y.hull(z),
            CopySign => x.hull(x.negated()),
            Custom => x,
            ExtF | TruncF => any.within(x.low, x.high, x.may_be_nan),
            UiToFp => any.within(0.0, u64::MAX as f64, false).at_least(1.0),
            SiToFp => any.within(i64::MIN as f64, i64::MAX as f64, false).at_least(1.0),
            Sqrt => {
                let [low, high] = [x.low, x.high].map(|end| end.max(0.0).sqrt());
                let denormal = if single { f32::from_bits(1).into() } else { f64::from_bits(1) };
                let least = x.round(x.least.max(denormal).sqrt());
                x.within(low, high, x.may_be_nan || x.low < 0.0).at_least(least)
            }
            // The host's elementary functions must not decide what is compiled, so these are coarse.
            Exp | Exp2 => x.within(0.0, if x.high <= 0.0 { 1.0 } else { INFINITY }, x.may_be_nan),
            Sigmoid => x.within(0.0, 1.0, x.may_be_nan),
            Softplus => x.within(0.0, INFINITY, x.may_be_nan),
            Cosh => x.within(1.0, INFINITY, x.may_be_nan),
            Hypot => x.within(0.0, INFINITY, x.may_be_nan || y.may_be_nan),
            Tanh => x.within(-1.0, 1.0, x.may_be_nan),
            Sin | Cos => x.within(-1.0, 1.0, !x.is_finite()),
            Atan => x.within(-2.0, 2.0, x.may_be_nan),
            _ => any,
        }
    }

    fn negated(self) -> Self {
        Self { low: -self.high, high: -self.low, ..self }
    }

    fn abs(self) -> Self {
        self.within(self.smallest(), self.largest(), self.may_be_nan).at_least(self.least)
    }

    /// A NaN gives way to the other operand.
    fn max(self, other: Self) -> Self {
        let both = self.hull(other);
        let sure = [self, other].into_iter().filter(|side| !side.may_be_nan);
        let low = sure.fold(both.low, |low, side| low.max(side.low));
        both.within(low, both.high, self.may_be_nan && other.may_be_nan).at_least(both.least)
    }

    fn plus(self, other: Self) -> Self {
        if let (Some(x), Some(y)) = (self.value(), other.value()) {
            return Self::point(x + y, self.single);
        }
        let end = |x: f64, y: f64, outwards: f64| {
            let cancels = x.min(y) < 0.0 && x.max(y) > 0.0;
            let sum = x + y + if cancels { outwards * SLACK * x.abs().min(y.abs()) } else { 0.0 };
            if sum.is_nan() { outwards * INFINITY } else { sum }
        };
        let clashes = (self.high + other.low).is_nan() || (self.low + other.high).is_nan();
        let least = match self.value().or(other.value()) {
            _ if self.hull(other).has_one_sign() => self.least.min(other.least),
            // What is left of a constant is a multiple of half its ULP.
            Some(constant) => constant.abs() * f64::EPSILON / 8.0,
            None => 0.0,
        };
        let (low, high) = (end(self.low, other.low, -1.0), end(self.high, other.high, 1.0));
        self.within(low, high, self.may_be_nan || other.may_be_nan || clashes).at_least(least)
    }

    fn times(self, other: Self) -> Self {
        if let (Some(x), Some(y)) = (self.value(), other.value()) {
            return Self::point(x * y, self.single);
        }
        let clashes = |x: Self, y: Self| x.may_be_zero() && y.largest() == INFINITY;
        let product = |x: f64, y: f64| if x == 0.0 || y == 0.0 { 0.0 } else { x * y };
        self.corners(other, product, clashes(self, other) || clashes(other, self))
            .at_least(self.round(product(self.least, other.least)))
    }

    fn over(self, other: Self) -> Self {
        if other.may_be_zero() {
            return Self::any(self.single);
        } else if let (Some(x), Some(y)) = (self.value(), other.value()) {
            return Self::point(x / y, self.single);
        }
        let clashes = self.largest() == INFINITY && other.largest() == INFINITY;
        let quotient = |x: f64, y: f64| if y.is_infinite() { 0.0 } else { x / y };
        self.corners(other, quotient, clashes)
    }

    fn corners(self, other: Self, op: impl Fn(f64, f64) -> f64, clashes: bool) -> Self {
        let (mut low, mut high) = (INFINITY, -INFINITY);
        for x in [self.low, self.high] {
            for corner in [op(x, other.low), op(x, other.high)] {
                (low, high) = (low.min(corner), high.max(corner));
            }
        }
        self.within(low, high, self.may_be_nan || other.may_be_nan || clashes)
    }
}
