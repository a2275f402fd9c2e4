//! eˣ, eˣ − 1 and tanh x.

use super::format::power;
use super::known;
use super::lanes::{Bits, Float};

/// From here on tanh x rounds to 1, and e⁻²ˣ − 1 to −1, in both precisions.
const SATURATED: f64 = 20.0;

pub fn exp(x: Float) -> Float {
    let format = x.format;
    if known::is_at_most_zero(x.value) {
        // Nothing overflows, so one of the two factors below can be a constant.
        let (k, q) = split(x.at_least(format.exp_underflow), format.bias + 2 * format.mantissa);
        let scale = (k << format.mantissa).float();
        return q.mul_add(scale, scale) * power(-2 * format.mantissa);
    }
    let clamped = x.at_least(format.exp_underflow).at_most(format.exp_overflow);
    let (k, q) = split(clamped, 2 * format.bias);
    // 2ᵏ itself may be denormal or overflow, so it comes as two factors with half of k each.
    let half = (k << (format.mantissa - 1)) & (-1 << format.mantissa);
    let (first, second) = (half.float(), ((k << format.mantissa) - half).float());
    q.mul_add(first, first) * second
}

pub fn exp_m1(x: Float) -> Float {
    let format = x.format;
    let clamped = x.at_least(-2.0 * SATURATED).at_most(format.exp_overflow);
    // 2ᵏ may overflow where the result does not, so compute half of the result.
    let (k, q) = split(clamped, format.bias - 1);
    let scale = (k << format.mantissa).float();
    let half = q.mul_add(scale, scale - 0.5);
    // That would lose the last bit of a denormal, and the sign of zero.
    x.abs().lt(power(-format.mantissa - 2)).select(x, half + half)
}

/// tanh |x| = e / (e + 2), with e = exp(2|x|) − 1.
pub fn tanh(x: Float) -> Float {
    let size = x.abs().at_most(SATURATED);
    let (k, q) = split(size + size, x.format.bias);
    let scale = (k << x.format.mantissa).float();
    let e = q.mul_add(scale, scale - 1.0);
    (e / (e + 2.0)).copysign(x)
}

/// Writes eˣ as 2ᵏ·(1 + q), and gives k + `offset` in the low bits, and q.
fn split(x: Float, offset: i64) -> (Bits, Float) {
    let (k, r) = x.reduce(&x.format.ln_2, offset);
    let square = r * r;
    (k, square.mul_add(r.polynomial(square, x.format.exp), r))
}
