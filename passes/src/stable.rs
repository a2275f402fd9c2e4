//! The logistic function and softplus. As textbooks write them they overflow, and their derivatives
//! are then NaN. As ops they have derivatives of their own, and all share one exponential.

use dxir_dialects::{Builder, FloatCmp, Func, Kind, Op, Result, Value};

/// Replaces the textbook formulas in `func` by ops.
pub(crate) fn recognise(func: Func) -> Result {
    for op in func.0.walk() {
        if let Some(stable) = stable_form(op) {
            op.loc().name().inspect(|name| stable.set_name(name));
            op.replace_with(&[stable]);
        }
    }
    Ok(())
}

fn stable_form(op: Op) -> Option<Value> {
    let exponent = |value: Value| Some(value.def_of(Kind::Exp)?.operand(0));
    // The x of 1 + eˣ.
    let exponent_past_one = |value: Value| {
        let terms = value.def_of(Kind::AddF)?.operands();
        exponent(terms[1 - terms.iter().position(|term| term.as_float() == Some(1.0))?])
    };
    let apply = |kind, x| Builder::before(op).apply(kind, &[x]);
    match op.kind() {
        // ln(1 + eˣ) = softplus(x)
        Kind::Ln => Some(apply(Kind::Softplus, exponent_past_one(op.operand(0))?)),
        Kind::Ln1p => Some(apply(Kind::Softplus, exponent(op.operand(0))?)),
        Kind::DivF => {
            let (numerator, x) = (op.operand(0), exponent_past_one(op.operand(1))?);
            // eˣ / (1 + eˣ) = σ(x)
            if exponent(numerator) == Some(x) {
                return Some(apply(Kind::Sigmoid, x));
            }
            // a / (1 + eˣ) = a·σ(-x)
            Some(Builder::before(op).mul(numerator, apply(Kind::Sigmoid, apply(Kind::NegF, x))))
        }
        _ => None,
    }
}

/// Spells out the ops that are there for their derivatives. None may be taken after this.
pub(crate) fn spell_out(func: Func) -> Result {
    // Backwards, so that a product still sees its factors as ops.
    for op in func.0.walk().into_iter().rev() {
        let value = match op.kind() {
            Kind::Custom => op.operand(0),
            Kind::Sigmoid | Kind::Softplus => logistic(op),
            _ => match logistic_slope(op) {
                Some(slope) => slope,
                None => continue,
            },
        };
        op.loc()
            .name()
            .filter(|_| value.loc().name().is_none())
            .inspect(|name| value.set_name(name));
        op.replace_with(&[value]);
    }
    Ok(())
}

/// t = exp(-|x|), 1 + t and 1 / (1 + t), which both functions of x and of -x start from.
fn shared_terms(b: Builder, x: Value) -> [Value; 3] {
    let one = b.float(x.ty(), 1.0);
    let small = b.apply(Kind::Exp, &[b.apply(Kind::NegF, &[b.apply(Kind::Abs, &[x])])]);
    let sum = b.add(small, one);
    [small, sum, b.div(one, sum)]
}

/// σ(x)·σ(-x) = t / (1 + t)², whatever the sign of x.
fn logistic_slope(op: Op) -> Option<Value> {
    let argument = |at: usize| Some(op.operand(at).def_of(Kind::Sigmoid)?.operand(0));
    (op.kind() == Kind::MulF).then_some(())?;
    let (b, x) = (Builder::before(op), argument(0)?);
    (argument(1)?.def_of(Kind::NegF)?.operand(0) == x).then_some(())?;
    let [small, _, share] = shared_terms(b, x);
    Some(b.mul(b.mul(small, share), share))
}

fn logistic(op: Op) -> Value {
    let (b, x) = (Builder::before(op), op.operand(0));
    let (zero, one) = (b.zero(x.ty()), b.float(x.ty(), 1.0));
    let ([small, sum, share], is_positive) = (shared_terms(b, x), b.cmpf(FloatCmp::Ogt, x, zero));
    if op.kind() == Kind::Sigmoid {
        return b.mul(b.select(is_positive, one, small), share);
    }
    // ln(1 + t) is ln(sum), and the slope there times what rounding took from the sum.
    let lost = b.sub(small, b.sub(sum, one));
    b.add(b.add(b.select(is_positive, x, zero), b.mul(lost, share)), b.apply(Kind::Ln, &[sum]))
}
