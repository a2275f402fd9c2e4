//! What the ops that made an argument say of its range. Each fact leaves room for NaN.

use dxir_dialects::{Kind, Value};

/// Whether `x` is -|y| or a negative multiple of y², as in the logistic function and the bell curve.
pub fn is_at_most_zero(x: Value) -> bool {
    sign(x, 4) == Some(Sign::Minus)
}

/// Whether `x` is 1 + eʸ with y ≤ 0, as in softplus.
pub fn is_between_one_and_two(x: Value) -> bool {
    let is_fraction =
        |term: Value| term.def_of(Kind::Exp).is_some_and(|exp| is_at_most_zero(exp.operand(0)));
    x.def_of(Kind::AddF)
        .is_some_and(|sum| is_fraction(sum.operand(0)) && constant(sum.operand(1)) == Some(1.0))
}

/// The side of zero that a value does not leave.
#[derive(Clone, Copy, PartialEq)]
enum Sign {
    Plus,
    Minus,
}

fn sign(x: Value, depth: usize) -> Option<Sign> {
    let minus_if = |is_minus| Some(if is_minus { Sign::Minus } else { Sign::Plus });
    if let Some(constant) = constant(x) {
        return minus_if(constant < 0.0);
    }
    let op = x.def()?;
    let of = |at: usize| sign(op.operand(at), depth.checked_sub(1)?);
    match op.kind() {
        Kind::Abs => Some(Sign::Plus),
        Kind::MulF if op.operand(0) == op.operand(1) => Some(Sign::Plus),
        Kind::MulF => minus_if(of(0)? != of(1)?),
        Kind::NegF => minus_if(of(0)? == Sign::Plus),
        Kind::AddF => of(0).filter(|&first| Some(first) == of(1)),
        _ => None,
    }
}

fn constant(x: Value) -> Option<f64> {
    x.as_float().or_else(|| x.constant()?.splat()?.float())
}
