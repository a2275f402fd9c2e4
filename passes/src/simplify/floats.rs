//! Exact identities of floats. They give signs and powers the one form that `algebra` matches.

use super::{Rule, sole};
use dxir_dialects::Kind::*;
use dxir_dialects::{Builder, FloatCmp, Op, Scalar, Value};

pub(super) const RULES: &[Rule] = &[
    // x + -y = x - y, and -x + y = y - x
    (&[AddF], |b, op| Some(b.sub(op.operand(0), negated(op.operand(1))?))),
    (&[AddF], |b, op| Some(b.sub(op.operand(1), negated(op.operand(0))?))),
    // x - -y = x + y
    (&[SubF], |b, op| Some(b.add(op.operand(0), negated(op.operand(1))?))),
    // x · -1 = -x
    (&[MulF], |b, op| (op.operand(1).as_float()? == -1.0).then(|| b.apply(NegF, &[op.operand(0)]))),
    // -x · c = x · -c
    (&[MulF, DivF], |b, op| {
        let (x, constant) = (negated(op.operand(0))?, op.operand(1).as_float()?);
        Some(b.apply(op.kind(), &[x, b.float(x.ty(), -constant)]))
    }),
    // -x · y = -(x · y), which moves the sign towards a sum that absorbs it
    (&[MulF, DivF], |b, op| lift_sign(b, op, 0).or_else(|| lift_sign(b, op, 1))),
    // |-x| = |x|
    (&[Abs], |b, op| Some(b.apply(Abs, &[negated(op.operand(0))?]))),
    // x / 2ⁿ = x · 2⁻ⁿ
    (&[DivF], |b, op| {
        let (x, divisor) = (op.operand(0), op.operand(1).as_float()?);
        let is_normal = |value: f64| {
            x.ty().scalar() == Some(Scalar::F64) && value.is_normal() || (value as f32).is_normal()
        };
        (divisor.to_bits() << 12 == 0 && is_normal(divisor) && is_normal(1.0 / divisor))
            .then(|| b.mul(x, b.float(x.ty(), 1.0 / divisor)))
    }),
    // x⁰ = 1, x¹ = x, x² = x · x
    (&[PowF, PowI], |b, op| {
        let (x, power) = (op.operand(0), op.operand(1));
        match power.as_float().or(power.as_int().map(|power| power as f64))? {
            0.0 => Some(b.float(x.ty(), 1.0)),
            1.0 => Some(x),
            2.0 => Some(b.mul(x, x)),
            _ => None,
        }
    }),
    // max(x, c) is a number if c is
    (&[CmpF], |b, op| {
        let extreme =
            op.operand(0).def().filter(|extreme| matches!(extreme.kind(), MaxF | MinF))?;
        let is_nan_test = FloatCmp::of(op)? == FloatCmp::Uno && op.operand(0) == op.operand(1);
        (is_nan_test
            && extreme.operands().iter().any(|side| side.as_float().is_some_and(|c| !c.is_nan())))
        .then(|| b.bool(false))
    }),
];

fn negated(value: Value) -> Option<Value> {
    Some(value.def_of(NegF)?.operand(0))
}

fn lift_sign(b: Builder, op: Op, at: usize) -> Option<Value> {
    let mut operands = op.operands();
    operands[at] = sole(operands[at], NegF)?.operand(0);
    Some(b.apply(NegF, &[b.apply(op.kind(), &operands)]))
}
