//! Terms in floats, and in as many digits as they need.

use crate::algebra::term::{Head, Term, Var};
use dashu_float::{FBig, round::mode::HalfEven};
use dxir_dialects::{FloatCmp, Kind::*};

pub type Big = FBig<HalfEven>;

/// The bits of a quotient or a function's value. Sums and products are exact.
const BITS: usize = 128;

pub fn round(value: f64, single: bool) -> f64 {
    if single { (value as f32).into() } else { value }
}

/// One node in floats. A condition is 1 or 0.
pub fn apply(head: Head, operands: &[f64], single: bool) -> f64 {
    let [x, y, z] = [0, 1, 2].map(|at| operands.get(at).copied().unwrap_or(0.0));
    let kind = match head {
        Head::Number(bits) => return f64::from_bits(bits),
        Head::Not => return 1.0 - x,
        Head::Compare(FloatCmp::Oeq) => return f64::from(x == y),
        Head::Compare(FloatCmp::Olt) => return f64::from(x < y),
        Head::Op(kind) => kind,
        other => panic!("no oracle for {other:?}"),
    };
    let value = match kind {
        AddF => x + y,
        SubF => x - y,
        MulF => x * y,
        DivF => x / y,
        NegF => -x,
        Abs => x.abs(),
        MaxF => x.max(y),
        MinF => x.min(y),
        CopySign => x.copysign(y),
        Sqrt => x.sqrt(),
        Hypot => x.hypot(y),
        Exp => x.exp(),
        Exp2 => x.exp2(),
        Ln => x.ln(),
        Ln1p => x.ln_1p(),
        Sin => x.sin(),
        Cos => x.cos(),
        Atan => x.atan(),
        Cosh => x.cosh(),
        Tanh => x.tanh(),
        Sigmoid if x < 0.0 => x.exp() / (1.0 + x.exp()),
        Sigmoid => 1.0 / (1.0 + (-x).exp()),
        Softplus => x.max(0.0) + (-x.abs()).exp().ln_1p(),
        Select if x == 1.0 => y,
        Select => z,
        Custom => x,
        other => panic!("no oracle for {other:?}"),
    };
    round(value, single)
}

pub fn in_floats(term: &Term, point: &[f64], single: bool) -> f64 {
    term.reduce(&|var: Var| point[var as usize], &mut |head, values| apply(head, values, single))
}

pub fn big(value: f64) -> Option<Big> {
    value.is_finite().then(|| exact(Big::try_from(value).unwrap()))
}

fn exact(value: Big) -> Big {
    value.with_precision(0).value()
}

fn short(value: &Big) -> Big {
    value.clone().with_precision(BITS).value()
}

fn size(value: &Big) -> Big {
    if *value < Big::ZERO { -value } else { value.clone() }
}

fn quotient(x: &Big, y: &Big) -> Option<Big> {
    (*y != Big::ZERO).then(|| exact(short(x) / short(y)))
}

fn exp(x: &Big) -> Option<Big> {
    match x.to_f64().value().abs() {
        ..1e-30 => Some(Big::ONE + x),
        ..1.0 => Some(Big::ONE + exact(short(x).exp_m1())),
        ..2000.0 => Some(exact(short(x).exp())),
        _ => None,
    }
}

fn ln(x: &Big) -> Option<Big> {
    let rest = x - Big::ONE;
    (*x > Big::ZERO).then(|| match rest.to_f64().value().abs() {
        ..1e-30 => rest,
        ..0.5 => exact(short(&rest).ln_1p()),
        _ => exact(short(x).ln()),
    })
}

/// The real value of a term, unless it has none or holds too extreme an exponential.
pub fn in_reals(term: &Term, point: &[f64]) -> Option<Big> {
    let (head, terms) = match term {
        Term::Var(var) => return big(point[*var as usize]),
        Term::Sole(inner) => return in_reals(inner, point),
        Term::Node(Head::Number(bits), _) => return big(f64::from_bits(*bits)),
        Term::Node(head, terms) => (*head, terms),
    };
    let operand = |at: usize| in_reals(&terms[at], point);
    let Head::Op(kind) = head else { panic!("no oracle for {head:?}") };
    if kind == Select {
        return operand(if in_floats(&terms[0], point, false) == 1.0 { 1 } else { 2 });
    }
    let x = operand(0)?;
    let tail = || exp(&-size(&x)).unwrap_or(Big::ZERO);
    Some(match kind {
        AddF => x + operand(1)?,
        SubF => x - operand(1)?,
        MulF => x * operand(1)?,
        DivF => quotient(&x, &operand(1)?)?,
        NegF => -x,
        Abs => size(&x),
        MaxF => x.max(operand(1)?),
        MinF => x.min(operand(1)?),
        Sqrt => (x >= Big::ZERO).then(|| exact(short(&x).sqrt()))?,
        Hypot => exact(short(&(x.sqr() + operand(1)?.sqr())).sqrt()),
        Exp => exp(&x)?,
        Ln => ln(&x)?,
        Ln1p => ln(&(Big::ONE + x))?,
        Sigmoid => {
            let lesser = quotient(&tail(), &(Big::ONE + tail()))?;
            if x < Big::ZERO { lesser } else { Big::ONE - lesser }
        }
        Softplus => ln(&(Big::ONE + tail()))? + x.clone().max(Big::ZERO),
        Custom => x,
        other => panic!("no oracle for {other:?}"),
    })
}
