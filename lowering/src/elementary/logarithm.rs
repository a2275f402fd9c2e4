//! ln x and ln(1 + x).

use super::format::power;
use super::known;
use super::lanes::{Bits, Float, Mask};
use dxir_dialects::FloatCmp;
use std::f64::consts::FRAC_1_SQRT_2;

pub fn ln(x: Float) -> Float {
    let format = x.format;
    if known::is_between_one_and_two(x.value) {
        let is_high = x.compare(FloatCmp::Oge, 2.0 * FRAC_1_SQRT_2);
        let minus_k = is_high.select(x.splat(-1.0), x.splat(0.0));
        return combine(minus_k, is_high.select(x * 0.5, x) - 1.0);
    }
    let normal = x.compare(FloatCmp::Oge, power(1 - format.bias)) & x.lt(f64::INFINITY);
    let [x, origin] = rescale(x, normal, 0.0, format.mantissa);
    let (exponent, fraction) = split(x);
    combine(minus_k(origin, exponent), fraction - 1.0)
}

pub fn ln_1p(x: Float) -> Float {
    let format = x.format;
    // 2⁻ᵏ must be normal. Beside a larger x, even one scaled down, the 1 counts for nothing.
    let moderate = x.gt(-1.0) & x.lt(power(format.bias - 1));
    let [x, origin] = rescale(x, moderate, -1.0, -2);
    let (exponent, _) = split(x + 1.0);
    // 1 + x has lost low bits of x, so f = (1 + x)·2⁻ᵏ − 1 comes from x itself. Multiplying by a
    // power of two is exact, and subtracting keeps the sign of zero.
    let scale = ((exponent.splat(2 * format.bias) - exponent) << format.mantissa).float();
    combine(minus_k(origin, exponent), x * scale - (x.splat(1.0) - scale))
}

/// The float whose low bits, once set to an exponent field, add that field to its value.
fn carrier(x: Float) -> f64 {
    power(x.format.mantissa)
}

/// Multiplies the lanes that are not `usual` by 2^`shift`. Also gives the *origin*, from which the
/// carrier with the exponent field is subtracted to give −k. Where the logarithm is infinite or NaN,
/// so is the origin, and that costs the usual case nothing.
fn rescale(x: Float, usual: Mask, pole: f64, shift: i64) -> [Float; 2] {
    let origin = carrier(x) + x.format.bias as f64;
    usual.all_or_else([x, x.splat(origin)], |b| {
        let (x, usual) = (x.at(b), usual.at(b));
        let finite = x.gt(pole) & x.lt(f64::INFINITY);
        let scaled = finite.select(x * power(shift), x.splat(1.0));
        let special = x.gt(pole).select(x.splat(f64::NEG_INFINITY), x.splat(f64::NAN));
        let special = x.compare(FloatCmp::Oeq, pole).select(x.splat(f64::INFINITY), special);
        let shifted = finite.select(x.splat(origin + shift as f64), special);
        [usual.select(x, scaled), usual.select(x.splat(origin), shifted)]
    })
}

/// Writes a positive normal x as 2ᵏ·m with √½ ≤ m < √2, and gives the exponent field of 2ᵏ, and m.
fn split(x: Float) -> (Bits, Float) {
    let (mantissa, least) = (x.format.mantissa, x.splat(FRAC_1_SQRT_2).bits());
    let moved = x.bits() + (x.splat(1.0).bits() - least);
    (moved >> mantissa, ((moved & ((1 << mantissa) - 1)) + least).float())
}

fn minus_k(origin: Float, exponent: Bits) -> Float {
    origin - (exponent | origin.splat(carrier(origin)).bits()).float()
}

/// k·ln 2 + ln(1 + f).
///
/// With s = f / (2 + f), ln(1 + f) = 2 atanh s = 2s + s³·P(s²). As 2s = f − s·f, that is f less a
/// small correction, which hides most of the rounding of s.
fn combine(minus_k: Float, f: Float) -> Float {
    let [high, low] = f.format.ln_2;
    let s = f / (f + 2.0);
    let square = s * s;
    let negated: Vec<_> = f.format.ln.iter().map(|coefficient| -coefficient).collect();
    let correction = s.mul_add(square.mul_add(square.horner(&negated), f), minus_k * low);
    minus_k.mul_add(-high, f - correction)
}
