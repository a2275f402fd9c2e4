//! Spells out the float ops whose bits would depend on who compiles them.
//!
//! Native code and the printed Rust both start from the result, so they agree to the bit, whatever
//! the version of Rust and whether or not the printed file is optimised.

use dxir_dialects::{Builder, FloatCmp, Kind, Op, Pass, Value};

pub(crate) static PASS: Pass = Pass {
    name: "dxir-pin-rounding",
    summary: "Spell out the float ops whose bits would depend on who compiles them",
    run: |module| {
        pin(module);
        Ok(())
    },
};

/// Rewrites the ops in `root`. A second run changes nothing.
pub(crate) fn pin(root: Op) {
    for op in root.walk() {
        if op.result_count() == 1
            && op.value().ty().scalar().is_some()
            && let Some(value) = spelled_out(op)
        {
            if let Some(name) = op.loc().name() {
                value.set_name(&name);
            }
            op.replace_with(&[value]);
        }
    }
}

fn spelled_out(op: Op) -> Option<Value> {
    let (b, operands) = (Builder::before(op), op.operands());
    let x = *operands.first()?;
    let number = |value| b.float(x.ty(), value);
    let of = |kind, x| b.apply(kind, &[x]);
    Some(match op.kind() {
        // Rust's `std` computes these three by formula, and not as the C library does.
        // asinh x = ±ln(1 + |x| + |x| / (1/|x| + √(1 + 1/x²)))
        Kind::Asinh => {
            let (one, size) = (number(1.0), of(Kind::Abs, x));
            let inverse = b.div(one, size);
            let divisor = b.add(b.apply(Kind::Hypot, &[one, inverse]), inverse);
            b.apply(Kind::CopySign, &[of(Kind::Ln1p, b.add(size, b.div(size, divisor))), x])
        }
        // acosh x = ln(x + √(x - 1) √(x + 1))
        Kind::Acosh => {
            let one = number(1.0);
            let root = b.mul(of(Kind::Sqrt, b.sub(x, one)), of(Kind::Sqrt, b.add(x, one)));
            of(Kind::Ln, b.add(x, root))
        }
        // atanh x = ln(1 + 2x / (1 - x)) / 2
        Kind::Atanh => {
            let ratio = b.div(b.add(x, x), b.sub(number(1.0), x));
            b.mul(of(Kind::Ln1p, ratio), number(0.5))
        }
        // LLVM rewrites these powers when it optimises, and `pow` may round them otherwise.
        Kind::PowF => match (x.as_float(), operands[1].as_float()) {
            (_, Some(2.0)) => b.mul(x, x),
            (_, Some(-1.0)) => b.div(number(1.0), x),
            (_, Some(0.5)) => {
                let is_lowest = b.cmpf(FloatCmp::Oeq, x, number(f64::NEG_INFINITY));
                b.select(is_lowest, number(f64::INFINITY), of(Kind::Abs, of(Kind::Sqrt, x)))
            }
            (Some(2.0), None) => of(Kind::Exp2, operands[1]),
            (Some(base), None) => {
                let power = (-63..=63).find(|&power| power != 0 && base == 2f64.powi(power))?;
                of(Kind::Exp2, b.mul(operands[1], number(power.into())))
            }
            _ => return None,
        },
        // `max` and `min` may give either of two zeros. Beside a constant zero, they give that one.
        Kind::MaxF | Kind::MinF => {
            let zero = operands.iter().position(|operand| operand.as_float() == Some(0.0))?;
            let (zero, other) = (operands[zero], operands[1 - zero]);
            let beyond = if op.kind() == Kind::MaxF { FloatCmp::Ogt } else { FloatCmp::Olt };
            b.select(b.cmpf(beyond, other, zero), other, zero)
        }
        _ => return None,
    })
}
