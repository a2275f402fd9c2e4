//! Spells out the logistic function and softplus, for native code and for the printed Rust alike.
//! Both functions, of x and of -x, start from one exponential and one division.

use dxir_dialects::{Builder, FloatCmp, Kind, Op, Pass, Value};

pub(crate) static PASS: Pass = Pass {
    name: "dxir-expand-stable",
    summary: "Spell out the logistic function and softplus",
    run: |module| {
        // Backwards, so that a product still sees its factors as ops.
        for op in module.walk().into_iter().skip(1).rev() {
            let b = Builder::before(op);
            match op.kind() {
                Kind::Sigmoid | Kind::Softplus if !op.value().is_used() => op.erase(),
                Kind::Sigmoid | Kind::Softplus => {
                    op.replace_with(&[build(b, op.kind(), op.operand(0))]);
                }
                Kind::MulF => _ = logistic_slope(b, op).inspect(|&new| op.replace_with(&[new])),
                _ => {}
            }
        }
        Ok(())
    },
};

/// Builds σ(x) or softplus(x).
pub(crate) fn build(b: Builder, kind: Kind, x: Value) -> Value {
    let (zero, one) = (b.zero(x.ty()), b.float(x.ty(), 1.0));
    let [small, sum, share] = shared_terms(b, x);
    let is_positive = match negated(x) {
        Some(opposite) => b.cmpf(FloatCmp::Olt, opposite, zero),
        None => b.cmpf(FloatCmp::Ogt, x, zero),
    };
    if kind == Kind::Sigmoid {
        return b.mul(b.select(is_positive, one, small), share);
    }
    // ln(1 + t) is ln(sum), and the slope there times what rounding took from the sum.
    let lost = b.sub(small, b.sub(sum, one));
    lost.set_name("lost");
    b.add(b.add(b.select(is_positive, x, zero), b.mul(lost, share)), b.apply(Kind::Ln, &[sum]))
}

fn negated(value: Value) -> Option<Value> {
    Some(value.def_of(Kind::NegF)?.operand(0))
}

/// t = exp(-|x|), 1 + t and 1 / (1 + t).
fn shared_terms(b: Builder, mut x: Value) -> [Value; 3] {
    while let Some(sign) = x.def().filter(|op| matches!(op.kind(), Kind::NegF | Kind::Abs)) {
        x = sign.operand(0);
    }
    let one = b.float(x.ty(), 1.0);
    let small = b.apply(Kind::Exp, &[b.apply(Kind::NegF, &[b.apply(Kind::Abs, &[x])])]);
    let sum = b.add(small, one);
    let terms = [small, sum, b.div(one, sum)];
    terms.iter().zip(["small", "sum", "share"]).for_each(|(term, name)| term.set_name(name));
    terms
}

/// σ(x)·σ(-x) = t / (1 + t)², to the bit, whatever the sign of x.
fn logistic_slope(b: Builder, op: Op) -> Option<Value> {
    let argument = |at: usize| Some(op.operand(at).def_of(Kind::Sigmoid)?.operand(0));
    let (x, y) = (argument(0)?, argument(1)?);
    (negated(x) == Some(y) || negated(y) == Some(x)).then_some(())?;
    let [small, _, share] = shared_terms(b, x);
    Some(b.mul(b.mul(small, share), share))
}
