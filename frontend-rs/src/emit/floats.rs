//! The methods of floats.

use super::Emitter;
use super::value::{Num, Val, scalar};
use crate::model::{Comparison::*, Literal, Prim};
use dxir_dialects::Kind::{self, AddF, DivF, MulF, RemF, SubF};

/// The methods that are one op.
fn primitive(name: &str) -> Option<Kind> {
    Some(match name {
        "abs" => Kind::Abs,
        "copysign" => Kind::CopySign,
        "max" => Kind::MaxF,
        "min" => Kind::MinF,
        "mul_add" => Kind::Fma,
        "floor" => Kind::Floor,
        "ceil" => Kind::Ceil,
        "trunc" => Kind::Trunc,
        "round" => Kind::Round,
        "round_ties_even" => Kind::RoundEven,
        "sqrt" => Kind::Sqrt,
        "cbrt" => Kind::Cbrt,
        "hypot" => Kind::Hypot,
        "exp" => Kind::Exp,
        "exp2" => Kind::Exp2,
        "exp_m1" => Kind::ExpM1,
        "ln" => Kind::Ln,
        "log2" => Kind::Log2,
        "log10" => Kind::Log10,
        "ln_1p" => Kind::Ln1p,
        "powf" => Kind::PowF,
        "powi" => Kind::PowI,
        "sin" => Kind::Sin,
        "cos" => Kind::Cos,
        "tan" => Kind::Tan,
        "asin" => Kind::Asin,
        "acos" => Kind::Acos,
        "atan" => Kind::Atan,
        "atan2" => Kind::Atan2,
        "sinh" => Kind::Sinh,
        "cosh" => Kind::Cosh,
        "tanh" => Kind::Tanh,
        "asinh" => Kind::Asinh,
        "acosh" => Kind::Acosh,
        "atanh" => Kind::Atanh,
        _ => return None,
    })
}

/// A constant that has one value in `f32` and another in `f64`.
fn by_width(like: Num, single: f32, double: f64) -> Num {
    let prim = like.prim();
    Num::Known(Literal::Float(prim, if prim == Prim::F32 { single.into() } else { double }))
}

fn infinity(like: Num) -> Num {
    by_width(like, f32::INFINITY, f64::INFINITY)
}

impl Emitter<'_> {
    pub(super) fn float_method(&self, name: &str, args: &[Num]) -> Val {
        match primitive(name) {
            Some(kind) => self.apply(kind, args).into(),
            None if name == "sin_cos" => {
                Val::Tuple([Kind::Sin, Kind::Cos].map(|kind| self.apply(kind, args).into()).into())
            }
            None if name.starts_with("is_") => self.float_test(name, args[0]).into(),
            None => self.float_formula(name, args).into(),
        }
    }

    fn float_formula(&self, name: &str, args: &[Num]) -> Num {
        let (x, y) = (args[0], args[args.len() - 1]);
        let (one, two) = (|kind, a| self.apply(kind, &[a]), |kind, a, b| self.apply(kind, &[a, b]));
        match name {
            "clamp" => self.clamp(x, args[1], y),
            "total_cmp" => self.total_order(x, y),
            "recip" => two(DivF, x.like(1), x),
            "fract" => two(SubF, x, one(Kind::Trunc, x)),
            "log" => two(DivF, one(Kind::Ln, x), one(Kind::Ln, y)),
            "to_degrees" => two(MulF, x, by_width(x, 1f32.to_degrees(), 1f64.to_degrees())),
            "to_radians" => two(MulF, x, by_width(x, 1f32.to_radians(), 1f64.to_radians())),
            "signum" => self.select(self.compare(Ne, x, x), x, two(Kind::CopySign, x.like(1), x)),
            "abs_sub" => self.select(self.compare(Le, x, y), x.like(0), two(SubF, x, y)),
            "rem_euclid" => {
                let rest = two(RemF, x, y);
                self.select(self.is_negative(rest), two(AddF, rest, one(Kind::Abs, y)), rest)
            }
            "div_euclid" => {
                let quotient = one(Kind::Trunc, two(DivF, x, y));
                let lower = two(SubF, quotient, two(Kind::CopySign, x.like(1), y));
                self.select(self.is_negative(two(RemF, x, y)), lower, quotient)
            }
            "midpoint" => {
                // Halving first is exact for numbers so large that their sum could overflow.
                let half = |value| two(DivF, value, x.like(2));
                let limit = by_width(x, f32::MAX / 2.0, f64::MAX / 2.0);
                let [x_fits, y_fits] =
                    [x, y].map(|value| self.compare(Le, one(Kind::Abs, value), limit));
                self.select(
                    self.both(x_fits, y_fits),
                    half(two(AddF, x, y)),
                    two(AddF, half(x), half(y)),
                )
            }
            "next_up" => self.apply(Kind::Custom, &[self.next_up(x), x, x.like(1)]),
            "next_down" => self.apply(
                Kind::Custom,
                &[one(Kind::NegF, self.next_up(one(Kind::NegF, x))), x, x.like(1)],
            ),
            _ => unreachable!("`{name}` is a method of floats"),
        }
    }

    fn float_test(&self, name: &str, x: Num) -> Num {
        let size = || self.apply(Kind::Abs, &[x]);
        let unit = || self.apply(Kind::CopySign, &[x.like(1), x]);
        let least_normal = by_width(x, f32::MIN_POSITIVE, f64::MIN_POSITIVE);
        match name {
            "is_nan" => self.compare(Ne, x, x),
            "is_infinite" => self.compare(Eq, size(), infinity(x)),
            "is_finite" => self.compare(Lt, size(), infinity(x)),
            "is_normal" => {
                self.both(self.compare(Ge, size(), least_normal), self.float_test("is_finite", x))
            }
            "is_subnormal" => {
                self.both(self.compare(Lt, size(), least_normal), self.compare(Ne, x, x.like(0)))
            }
            "is_sign_positive" => self.compare(Gt, unit(), x.like(0)),
            "is_sign_negative" => self.is_negative(unit()),
            _ => unreachable!("`{name}` is a test of floats"),
        }
    }

    fn bitcast(&self, value: Num, to: Prim) -> Num {
        Num::Ir(self.b.convert(Kind::Bitcast, self.ir(value), scalar(to)), to)
    }

    /// `x.total_cmp(&y)`. As signed integers the bits are in order, unless both are negative.
    fn total_order(&self, x: Num, y: Num) -> Num {
        let signed = if x.prim() == Prim::F32 { Prim::I32 } else { Prim::I64 };
        let [x, y] = [x, y].map(|value| self.bitcast(value, signed));
        let is_reversed = self.is_negative(self.apply(Kind::And, &[x, y]));
        let (x, y) = (self.select(is_reversed, y, x), self.select(is_reversed, x, y));
        let is_greater = self.cast(self.compare(Gt, x, y), Prim::ORDERING);
        self.select(self.compare(Lt, x, y), is_greater.like(-1), is_greater)
    }

    /// The next float. Neighbours of one sign have neighbouring bits.
    fn next_up(&self, x: Num) -> Num {
        let bits = self.bitcast(x, x.prim().unsigned());
        let moved = |kind| self.apply(kind, &[bits, bits.like(1)]);
        let next = self.select(self.is_negative(x), moved(Kind::SubI), moved(Kind::AddI));
        let next = self.select(self.compare(Eq, x, x.like(0)), bits.like(1), next);
        self.select(self.compare(Lt, x, infinity(x)), self.bitcast(next, x.prim()), x)
    }
}
