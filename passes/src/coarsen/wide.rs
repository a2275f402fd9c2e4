//! Arithmetic that is wider than a loop's own, done at once where the operands are known.
//!
//! A power of a rounded number has n times its error, so the coefficients of a recurrence are never
//! rounded to its type: those of `f32` are `f64`s, and those of `f64` are pairs of them (Dekker, "A
//! floating-point technique for extending the available precision", 1971).

use crate::simplify::simplify;
use dxir_dialects::{Builder, Func, Kind, Result, Scalar, Sign, Value};

/// An `f64` that is known now, or computed at run time.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Term {
    Known(f64),
    Computed(Value),
}
use Term::{Computed, Known};

/// The sum of two terms, of which the second is below the last bit of the first.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Wide {
    pub high: Term,
    pub low: Term,
}

impl Term {
    pub fn known(self) -> Option<f64> {
        if let Known(number) = self { Some(number) } else { None }
    }

    fn of(value: Value) -> Self {
        value.as_float().map_or(Computed(value), Known)
    }

    pub fn value(self, b: Builder) -> Value {
        match self {
            Known(number) => b.float(b.ty(Scalar::F64), number),
            Computed(value) => value,
        }
    }
}

impl Wide {
    pub const ZERO: Self = Self::of(Known(0.0));
    pub const ONE: Self = Self::of(Known(1.0));

    pub const fn of(high: Term) -> Self {
        Self { high, low: Known(0.0) }
    }

    pub fn known(self) -> Option<f64> {
        self.low.known().and(self.high.known())
    }
}

/// Where ops go, and whether what is computed at run time has a low part.
#[derive(Clone, Copy)]
pub(super) struct Precision {
    pub b: Builder,
    pub is_paired: bool,
}

impl Precision {
    pub fn at(self, b: Builder) -> Self {
        Self { b, ..self }
    }

    /// A float, or a signed integer.
    pub fn widen(self, value: Value) -> Wide {
        let known = value.as_float().or(value.as_int().map(|integer| integer as f64));
        Wide::of(
            known.map_or_else(|| Computed(self.b.cast(value, Sign::Signed, Scalar::F64)), Known),
        )
    }

    /// `x·y + z`.
    pub fn fma(self, x: Wide, y: Wide, z: Wide) -> Wide {
        let operands = [x, y, z];
        if z == Wide::ZERO && (x == Wide::ONE || y == Wide::ONE) {
            if x == Wide::ONE { y } else { x }
        } else if operands.iter().all(|operand| operand.known().is_some()) {
            self.spell_fma(x, y, z)
        } else if self.is_paired {
            let parts = operands.map(|it| [it.high, it.low].map(|part| part.value(self.b)));
            let op = self.b.op(Kind::WideFma, parts.as_flattened());
            let op = op.build(&[self.b.ty(Scalar::F64); 2]);
            Wide { high: Computed(op.result(0)), low: Computed(op.result(1)) }
        } else {
            Wide::of(self.add(self.mul(x.high, y.high), z.high))
        }
    }

    pub fn negate(self, x: Wide) -> Wide {
        let [high, low] = [x.high, x.low].map(|part| self.sub(Known(0.0), part));
        Wide { high, low }
    }

    /// `1 / x`, for an `x` with no low part.
    pub fn invert(self, x: Wide) -> Wide {
        let high = self.apply(Kind::DivF, [Known(1.0), x.high], |[one, x]| one / x);
        if !self.is_paired && high.known().is_none() {
            return Wide::of(high);
        }
        let rest = self.fma(Wide::of(high), self.negate(x), Wide::ONE).high;
        Wide { high, low: self.mul(rest, high) }
    }

    fn spell_fma(self, x: Wide, y: Wide, z: Wide) -> Wide {
        let (add, sub) = (|x, y| self.add(x, y), |x, y| self.sub(x, y));
        let times_low = |high, low| if low == Known(0.0) { low } else { self.mul(high, low) };

        let product = self.mul(x.high, y.high);
        let mut low = add(add(times_low(x.high, y.low), times_low(y.high, x.low)), z.low);
        if ![x.high, y.high].contains(&Known(1.0)) {
            let operands = [x.high, y.high, sub(Known(0.0), product)];
            low = add(low, self.apply(Kind::Fma, operands, |[x, y, z]| x.mul_add(y, z)));
        }
        let sum = add(product, z.high);
        if z.high != Known(0.0) {
            let added = sub(sum, product);
            low = add(low, add(sub(product, sub(sum, added)), sub(z.high, added)));
        }
        let high = add(sum, low);
        Wide { high, low: sub(low, sub(high, sum)) }
    }

    pub fn add(self, x: Term, y: Term) -> Term {
        match (x, y) {
            (Known(0.0), other) | (other, Known(0.0)) => other,
            _ => self.apply(Kind::AddF, [x, y], |[x, y]| x + y),
        }
    }

    pub fn sub(self, x: Term, y: Term) -> Term {
        match (x, y) {
            (_, Known(0.0)) => x,
            (Known(0.0), _) => self.apply(Kind::NegF, [y], |[y]| -y),
            _ => self.apply(Kind::SubF, [x, y], |[x, y]| x - y),
        }
    }

    pub fn mul(self, x: Term, y: Term) -> Term {
        match (x, y) {
            (Known(1.0), other) | (other, Known(1.0)) => other,
            _ => self.apply(Kind::MulF, [x, y], |[x, y]| x * y),
        }
    }

    fn apply<const N: usize>(
        self,
        kind: Kind,
        terms: [Term; N],
        fold: fn([f64; N]) -> f64,
    ) -> Term {
        if terms.iter().all(|term| term.known().is_some()) {
            return Known(fold(terms.map(|term| term.known().unwrap_or_default())));
        }
        Computed(self.b.apply(kind, &terms.map(|term| term.value(self.b))))
    }
}

/// Spells out each `dxir.wide_fma`. Only exact rewrites may follow.
pub(crate) fn expand(func: Func) -> Result {
    let ops = func.0.find(Kind::WideFma);
    for &op in &ops {
        let (b, part) = (Builder::before(op), |at| Term::of(op.operand(at)));
        let [x, y, z] = [0, 2, 4].map(|at| Wide { high: part(at), low: part(at + 1) });
        let Wide { high, low } = Precision { b, is_paired: true }.spell_fma(x, y, z);
        op.replace_with(&[high.value(b), low.value(b)]);
    }
    if ops.is_empty() { Ok(()) } else { simplify(func) }
}
