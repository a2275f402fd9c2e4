//! The derivative of each scalar op, stated once for all modes.
//!
//! A rule must be right, or not finite, for every input. So it avoids squares that overflow and
//! differences that cancel. It makes a tangent *absent* only for an operand that was not chosen; a
//! slope that happens to be zero is a factor like any other.

use super::algebra::{Num, Tangent};
use dxir_dialects::{Builder, IntCmp, Kind, Op, Sign, Value};
use std::f64::consts::{LN_2, LN_10};

/// The tangent of `op`, if it has a rule. `operands` and `result` are the primal values at `b`.
pub(super) fn tangent(
    b: Builder,
    op: Op,
    operands: &[Value],
    result: Value,
    tangents: &[Option<Value>],
) -> Option<Tangent> {
    use Kind::*;
    // r = op(x, y, _)
    let r = Num(b, result);
    let [x, y] = [0, 1].map(|at| Num(b, *operands.get(at).unwrap_or(&result)));
    let [dx, dy, dz] = [0, 1, 2].map(|at| Tangent(b, tangents.get(at).copied().flatten()));
    let one_minus_square = || (1.0 - x) * (1.0 + x);

    Some(match op.kind() {
        AddF => dx + dy,
        SubF => dx - dy,
        NegF => -dx,
        MulF => dx * y + dy * x,
        Fma => dx * y + dy * x + dz,
        WideFma => dx * Num(b, operands[2]) + dz * x + Tangent(b, tangents[4]),
        // A quotient that is only returned need not be computed for its gradient.
        DivF if op.value().uses().iter().all(|at| at.op.kind() == Return) => (dx - dy / y * x) / y,
        DivF => (dx - dy * r) / y,
        RemF => dx - dy * ((x - r) / y).apply(RoundEven),
        ExtF | TruncF => dx.map(|dx| b.op(Convert, &[dx]).value(result.ty().tangent())),

        Custom => {
            let (inputs, slopes) = (&tangents[1..], &operands[1 + operands.len() / 2..]);
            let terms =
                inputs.iter().zip(slopes).map(|(&dx, &slope)| Tangent(b, dx) * Num(b, slope));
            terms.fold(Tangent(b, None), |sum, term| sum + term)
        }

        MaxF | MinF => {
            let share = r.constant(1.0).except(x.equals(y), 0.5);
            (dx.only_if(r.came_from(x)) + dy.only_if(r.came_from(y))) * share
        }
        Abs => dx * x.unit().except(x.is_zero(), 0.0),
        CopySign => dx * x.unit().except(x.is_zero(), 0.0) * y.unit(),

        Sqrt => dx * (0.5 * (1.0 / r)),
        Cbrt => dx / (3.0 * r * r),
        Hypot => dx * (x / r).except(r.is_zero(), 0.0) + dy * (y / r).except(r.is_zero(), 0.0),
        PowF => {
            let lower = x.with(PowF, y - y.constant(1.0));
            let by_base = (y * lower).except(
                b.and(y.is_zero(), lower.apply(Abs).equals(x.constant(f64::INFINITY))),
                0.0,
            );
            dx * by_base + dy * (r * x.apply(Ln)).except(b.and(x.is_zero(), r.is_zero()), 0.0)
        }
        PowI => {
            let n = operands[1];
            let factor = Num(b, b.cast(n, Sign::Signed, result.ty().scalar()?));
            let lower = x.with(PowI, Num(b, b.sub(n, b.int(n.ty(), 1))));
            // The lowest exponent has none below it.
            let lowest = b.cmpi(IntCmp::Eq, n, b.int(n.ty(), -1 << (n.ty().scalar()?.bits() - 1)));
            let lower = Num(b, b.select(lowest, (r / x).1, lower.1));
            dx * (factor * lower).except(factor.is_zero(), 0.0)
        }

        Exp => dx * r,
        Exp2 => dx * (LN_2 * r),
        ExpM1 => dx * x.apply(Exp),
        Ln => dx / x.unless_negative(),
        Log2 => dx / (LN_2 * x.unless_negative()),
        Log10 => dx * x.constant(1.0 / LN_10) / x.unless_negative(),
        Ln1p => dx / (1.0 + x).unless_negative(),

        Sigmoid => dx * (r * x.apply(NegF).apply(Sigmoid)),
        Softplus => dx * x.apply(Sigmoid),

        Sin => dx * x.apply(Cos),
        Cos => -(dx * x.apply(Sin)),
        Tan => dx * (1.0 + r * r),
        Asin => dx / one_minus_square().apply(Sqrt),
        Acos => -(dx / one_minus_square().apply(Sqrt)),
        Atan => dx / (1.0 + x * x),
        Atan2 => {
            let length = x.with(Hypot, y);
            (dx * (y / length) - dy * (x / length)) / length
        }

        Sinh => dx * x.apply(Cosh),
        Cosh => dx * x.apply(Sinh),
        // 1 - r² would lose every digit as r nears 1.
        Tanh => {
            let twice = 2.0 * x;
            dx * (4.0 * (twice.apply(Sigmoid) * twice.apply(NegF).apply(Sigmoid)))
        }
        Asinh => dx / x.with(Hypot, x.constant(1.0)),
        Acosh => dx / ((-1.0 + x).apply(Sqrt) * (1.0 + x).apply(Sqrt)),
        Atanh => dx / one_minus_square().unless_negative(),

        _ => return None,
    })
}
