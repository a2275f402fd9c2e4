//! The elementary functions of kernels, as plain arithmetic, so that they need no library.
//!
//! Those that the CPU's vector code has are the same here. The others are formulas on those, in `f64`.

use super::outline::kernels;
use crate::elementary;
use dxir_dialects::{Builder, FloatCmp, IntCmp, Kind, Op, Result, Scalar, Sign, Value};
use std::f64::consts::{FRAC_PI_2, LN_2, LN_10, LOG2_E, PI};

pub(super) fn expand(module: Op) -> Result {
    let kernels = kernels(module);
    for op in kernels.walk() {
        let b = Builder::before(op);
        match (op.kind(), formula(op.kind())) {
            (Kind::PowI, _) => op.replace_with(&[powi(b, op.operand(0), op.operand(1))]),
            (_, Some(formula)) => in_f64(op, |args| formula(Real(b), args)),
            _ => {}
        }
    }
    expand_basic(kernels);
    // A sine or a cosine of a huge argument is left. `f64` reaches further, and beyond that it is NaN.
    let is_left = |op: &Op| matches!(op.kind(), Kind::Sin | Kind::Cos);
    for op in kernels.walk().into_iter().filter(is_left) {
        let b = Builder::before(op);
        if op.value().ty().scalar() == Some(Scalar::F32) {
            in_f64(op, |args| elementary::expand(b, op.kind(), args[0], true).expect("it has one"));
        }
    }
    for op in kernels.walk().into_iter().filter(is_left) {
        op.replace_with(&[Builder::before(op).float(op.value().ty(), f64::NAN)]);
    }
    Ok(())
}

fn expand_basic(kernels: Op) {
    // Backwards, so that an op still sees those that made its argument.
    for op in kernels.walk().into_iter().rev().filter(|op| op.kind().is_math()) {
        if let Some(value) = elementary::expand(Builder::before(op), op.kind(), op.operand(0), true)
        {
            op.replace_with(&[value]);
        }
    }
}

fn in_f64(op: Op, build: impl FnOnce(&[Value]) -> Value) {
    let (b, own) = (Builder::before(op), op.value().ty().scalar().expect("a float"));
    let args: Vec<_> =
        op.operands().iter().map(|&it| b.cast(it, Sign::Signed, Scalar::F64)).collect();
    op.replace_with(&[b.cast(build(&args), Sign::Signed, own)]);
}

/// By repeated squaring, as Rust's `powi` is.
fn powi(b: Builder, base: Value, power: Value) -> Value {
    let (one, zero) = (b.float(base.ty(), 1.0), b.zero(power.ty()));
    let size = b.apply(Kind::MaxSi, &[power, b.sub(zero, power)]);
    let width = b.int(power.ty(), power.ty().scalar().map_or(32, Scalar::bits).into());
    let bits =
        b.cast(b.sub(width, b.apply(Kind::LeadingZeros, &[size])), Sign::Unsigned, Scalar::Index);
    let product = b.repeat(bits, &[one, base, size], |b, _, state| {
        let low = b.int(power.ty(), 1);
        let is_odd = b.cmpi(IntCmp::Ne, b.and(state[2], low), zero);
        let product = b.select(is_odd, b.mul(state[0], state[1]), state[0]);
        vec![product, b.mul(state[1], state[1]), b.apply(Kind::ShrUi, &[state[2], low])]
    })[0];
    b.select(b.cmpi(IntCmp::Slt, power, zero), b.div(one, product), product)
}

fn formula(kind: Kind) -> Option<fn(Real, &[Value]) -> Value> {
    Some(match kind {
        Kind::Exp2 => |r, x| r.exp2(x[0]),
        Kind::Log2 => |r, x| r.log2(x[0]),
        Kind::Log10 => |r, x| r.0.div(r.of(Kind::Ln, x[0]), r.number(LN_10)),
        Kind::PowF => |r, x| r.pow(x[0], x[1]),
        Kind::Cbrt => |r, x| r.cbrt(x[0]),
        Kind::Hypot => |r, x| r.hypot(x[0], x[1]),
        Kind::Tan => |r, x| r.0.div(r.of(Kind::Sin, x[0]), r.of(Kind::Cos, x[0])),
        Kind::Sinh => |r, x| r.sinh(x[0]),
        Kind::Cosh => |r, x| r.cosh(x[0]),
        Kind::Atan => |r, x| r.atan2(x[0], r.number(1.0)),
        Kind::Atan2 => |r, x| r.atan2(x[0], x[1]),
        Kind::Asin => |r, x| r.atan2(x[0], r.other_leg(x[0])),
        Kind::Acos => |r, x| r.atan2(r.other_leg(x[0]), x[0]),
        _ => return None,
    })
}

/// Builds formulas in `f64`.
#[derive(Clone, Copy)]
struct Real(Builder);

impl Real {
    fn number(self, value: f64) -> Value {
        self.0.float(self.0.ty(Scalar::F64), value)
    }

    fn of(self, kind: Kind, x: Value) -> Value {
        self.0.apply(kind, &[x])
    }

    fn is(self, x: Value, predicate: FloatCmp, number: f64) -> Value {
        self.0.cmpf(predicate, x, self.number(number))
    }

    fn plus(self, x: Value, number: f64) -> Value {
        self.0.add(x, self.number(number))
    }

    fn times(self, x: Value, number: f64) -> Value {
        self.0.mul(x, self.number(number))
    }

    fn has_minus(self, x: Value) -> Value {
        self.is(self.0.apply(Kind::CopySign, &[self.number(1.0), x]), FloatCmp::Olt, 0.0)
    }

    /// The whole number nearest to `x` in the range that exponents have, or an end of that for NaN.
    fn exponent(self, x: Value) -> Value {
        let low = self.0.apply(Kind::MaxF, &[x, self.number(-1100.0)]);
        self.of(Kind::RoundEven, self.0.apply(Kind::MinF, &[low, self.number(1100.0)]))
    }

    /// `x·2ᵏ`, in two steps that each stay normal.
    fn scaled(self, x: Value, k: Value) -> Value {
        let (b, k) = (self.0, self.0.convert(Kind::FpToSi, k, Scalar::I64));
        let int = |value| b.int(k.ty(), value);
        let half = b.apply(Kind::ShrSi, &[k, int(1)]);
        [half, b.sub(k, half)].into_iter().fold(x, |x, k| {
            let bits = b.apply(Kind::Shl, &[b.add(k, int(1023)), int(52)]);
            b.mul(x, b.convert(Kind::Bitcast, bits, Scalar::F64))
        })
    }

    fn exp2(self, x: Value) -> Value {
        let k = self.exponent(x);
        self.scaled(self.of(Kind::Exp, self.times(self.0.sub(x, k), LN_2)), k)
    }

    /// Exact for a power of two.
    fn log2(self, x: Value) -> Value {
        let rough = |x| self.times(self.of(Kind::Ln, x), LOG2_E);
        let k = self.exponent(rough(x));
        self.0.add(k, rough(self.scaled(x, self.of(Kind::NegF, k))))
    }

    fn pow(self, x: Value, y: Value) -> Value {
        let (b, size) = (self.0, self.of(Kind::Abs, x));
        let is_whole = |y| b.cmpf(FloatCmp::Oeq, self.of(Kind::Floor, y), y);
        let power = self.of(Kind::Exp, b.mul(y, self.of(Kind::Ln, size)));
        let is_unit = b.and(self.is(size, FloatCmp::Oeq, 1.0), self.is(y, FloatCmp::Ord, 0.0));
        let is_one =
            b.or(b.or(is_unit, self.is(x, FloatCmp::Oeq, 1.0)), self.is(y, FloatCmp::Oeq, 0.0));
        let power = b.select(is_one, self.number(1.0), power);
        let is_odd = b.and(is_whole(y), b.invert(is_whole(self.times(y, 0.5))));
        let signed = b.select(b.and(is_odd, self.has_minus(x)), self.of(Kind::NegF, power), power);
        let is_negative =
            b.and(self.is(x, FloatCmp::Olt, 0.0), self.is(x, FloatCmp::Ogt, f64::NEG_INFINITY));
        b.select(b.and(is_negative, b.invert(is_whole(y))), self.number(f64::NAN), signed)
    }

    /// One of Newton's steps from `e^(ln x / 3)`.
    fn cbrt(self, x: Value) -> Value {
        let (b, size) = (self.0, self.of(Kind::Abs, x));
        let rough = self.of(Kind::Exp, self.times(self.of(Kind::Ln, size), 1.0 / 3.0));
        let step = self.times(b.sub(b.div(size, b.mul(rough, rough)), rough), 1.0 / 3.0);
        let root = b.apply(Kind::CopySign, &[b.add(rough, step), x]);
        b.select(self.is(step, FloatCmp::Uno, 0.0), x, root)
    }

    /// The larger size of the two, whether that is `y`'s, and the ratio of the other to it.
    fn ratio(self, x: Value, y: Value) -> [Value; 3] {
        let (b, [x, y]) = (self.0, [x, y].map(|it| self.of(Kind::Abs, it)));
        let is_steep = b.cmpf(FloatCmp::Ogt, y, x);
        let (large, small) = (b.select(is_steep, y, x), b.select(is_steep, x, y));
        let tie = b.select(self.is(x, FloatCmp::Oeq, 0.0), self.number(0.0), self.number(1.0));
        [large, is_steep, b.select(b.cmpf(FloatCmp::Oeq, x, y), tie, b.div(small, large))]
    }

    /// √(1 + t²).
    fn secant(self, t: Value) -> Value {
        self.of(Kind::Sqrt, self.0.apply(Kind::Fma, &[t, t, self.number(1.0)]))
    }

    fn hypot(self, x: Value, y: Value) -> Value {
        let (b, [large, _, t]) = (self.0, self.ratio(x, y));
        let [x, y] = [x, y].map(|it| self.is(self.of(Kind::Abs, it), FloatCmp::Oeq, f64::INFINITY));
        b.select(b.or(x, y), self.number(f64::INFINITY), b.mul(large, self.secant(t)))
    }

    /// √(1 − x²).
    fn other_leg(self, x: Value) -> Value {
        self.of(Kind::Sqrt, self.0.mul(self.0.sub(self.number(1.0), x), self.plus(x, 1.0)))
    }

    /// Halves the angle twice, which leaves Taylor's series a dozen terms.
    fn atan2(self, y: Value, x: Value) -> Value {
        let (b, [_, is_steep, whole]) = (self.0, self.ratio(x, y));
        let t = (0..2).fold(whole, |t, _| b.div(t, self.plus(self.secant(t), 1.0)));
        let square = self.of(Kind::NegF, b.mul(t, t));
        let series = (0..12).rev().fold(self.number(0.0), |sum, k| {
            b.apply(Kind::Fma, &[sum, square, self.number(4.0 / f64::from(2 * k + 1))])
        });
        let angle = b.select(self.is(whole, FloatCmp::Olt, 1e-9), whole, b.mul(t, series));
        let angle = b.select(is_steep, b.sub(self.number(FRAC_PI_2), angle), angle);
        let angle = b.select(self.has_minus(x), b.sub(self.number(PI), angle), angle);
        b.apply(Kind::CopySign, &[angle, y])
    }

    /// `near`, or where `e^-|x|` no longer counts `e^|x| / 2`, which overflows no earlier than it must.
    fn hyperbolic(self, size: Value, near: Value) -> Value {
        let root = self.of(Kind::Exp, self.times(size, 0.5));
        self.0.select(
            self.is(size, FloatCmp::Ogt, 20.0),
            self.0.mul(self.times(root, 0.5), root),
            near,
        )
    }

    fn sinh(self, x: Value) -> Value {
        let (b, size) = (self.0, self.of(Kind::Abs, x));
        let t = self.of(Kind::ExpM1, size);
        let near = self.times(b.add(t, b.div(t, self.plus(t, 1.0))), 0.5);
        b.apply(Kind::CopySign, &[self.hyperbolic(size, near), x])
    }

    fn cosh(self, x: Value) -> Value {
        let (b, size) = (self.0, self.of(Kind::Abs, x));
        let t = self.of(Kind::Exp, size);
        self.hyperbolic(size, self.times(b.add(t, b.div(self.number(1.0), t)), 0.5))
    }
}
