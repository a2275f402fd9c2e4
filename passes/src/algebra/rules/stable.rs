//! Textbook formulas that overflow, cancel or have a false kink, and their stable forms.

use super::not_negative;
use crate::algebra::term::{Var::*, *};
use dxir_dialects::FloatCmp::{Oeq, Olt};

pub(super) fn logistic() -> Vec<Rule> {
    vec![
        // eˣ / (1 + eˣ) = σ(x), which stays finite where eˣ overflows.
        rule!(logistic: div(exp(x), add(1, exp(x))) => sigmoid(x)),
        // 1 / (1 + e⁻ˣ) = σ(x)
        rule!(logistic_of_negative: div(1, add(1, exp(neg(x)))) => sigmoid(x)),
        // a·eˣ / (1 + eˣ) = a·σ(x)
        rule!(scaled_logistic: div(mul(a, exp(x)), add(1, exp(x))) => mul(a, sigmoid(x))),
        // a / (1 + eˣ) = a·σ(-x)
        rule!(over_logistic: div(a, add(1, exp(x))) => mul(a, sigmoid(neg(x)))),
        // eˣ / (1 + eˣ)² = σ(x)·σ(-x)
        rule!(logistic_density: div(exp(x), mul(add(1, exp(x)), add(1, exp(x))))
            => mul(sigmoid(x), sigmoid(neg(x)))),
        // 1 - σ(x) = σ(-x), which keeps its digits where σ(x) nears 1.
        rule!(complement: sub(1, sigmoid(x)) => sigmoid(neg(x))),
    ]
}

pub(super) fn logarithms() -> Vec<Rule> {
    let tail = || softplus(neg(abs(x)));
    vec![
        // ln(1 + eˣ) = softplus(x)
        rule!(softplus: ln(add(1, exp(x))) => softplus(x)),
        rule!(softplus_by_ln_1p: ln_1p(exp(x)) => softplus(x)),
        // max(x, 0) + softplus(-|x|) = softplus(x), which has no kink at 0.
        rule!(softplus_in_halves: add(max(x, 0), tail()) => softplus(x)),
        rule!(softplus_of_negative: add(max(neg(x), 0), tail()) => softplus(neg(x))),
        // ln σ(x) = min(x, 0) - softplus(-|x|) = -softplus(-x)
        rule!(log_logistic: ln(sigmoid(x)) => neg(softplus(neg(x)))),
        rule!(log_logistic_in_halves: sub(min(x, 0), tail()) => neg(softplus(neg(x)))),
        // ln(eˣ + eʸ) = max(x, y) + softplus(-|x - y|)
        rule!(log_add_exp: ln(add(exp(x), exp(y))) => log_add_exp(x, y); in ulps of 1),
        rule!(log_add_exp_of_three: ln(add(add(exp(x), exp(y)), exp(z)))
            => log_add_exp(log_add_exp(x, y), z); in ulps of 1),
        // ln eˣ = x
        rule!(log_of_exp: ln(exp(x)) => x),
        // exp(ln x) = x
        rule!(exp_of_log: exp(ln(x)) => x, if not_negative(x)),
    ]
}

/// The slopes are σ(x - y) and σ(y - x). Equal infinities share theirs evenly, as any equals do.
fn log_add_exp(first: impl Into<Term>, second: impl Into<Term>) -> Term {
    let terms: [Term; 2] = [first.into(), second.into()];
    let (first, second) = (|| terms[0].clone(), || terms[1].clone());
    let plain = || sub(first(), second());
    let of_infinity = || phi(compare(first(), Oeq, second()), 0, plain());
    let gap = || phi(compare(abs(first()), Oeq, f64::INFINITY), of_infinity(), plain());
    let value = add(max(first(), second()), softplus(neg(abs(gap()))));
    custom(value, first(), second(), sigmoid(gap()), sigmoid(neg(gap())))
}

/// A length has a kink at the origin, and its square has none.
pub(super) fn lengths() -> Vec<Rule> {
    let (times, over) = (|| mul(a, sqrt(x)), || div(sqrt(x), a));
    vec![
        // √x·√x = x
        rule!(squared_root: mul(sqrt(x), sqrt(x)) => x, if not_negative(x)),
        // The same for any x. As a factor, the NaN reaches the slope too.
        rule!(squared_any_root: mul(sqrt(x), sqrt(x))
            => mul(x, phi(compare(x, Olt, 0), f64::NAN, 1))),
        // (a·√x)·√x = a·x and (a·√x)² = (x·a)·a, and the same with quotients
        rule!(root_times_root: mul(times(), sqrt(x)) => mul(a, x), if not_negative(x)),
        rule!(root_over_root: mul(over(), sqrt(x)) => div(x, a), if not_negative(x)),
        rule!(squared_multiple: mul(times(), times()) => mul(mul(x, a), a), if not_negative(x);
            in ulps of mul(mul(x, a), a)),
        rule!(squared_ratio: mul(over(), over()) => div(div(x, a), a), if not_negative(x);
            in ulps of div(div(x, a), a)),
        // hypot(x, y)² = x² + y²
        rule!(squared_hypot: mul(hypot(x, y), hypot(x, y)) => add(mul(x, x), mul(y, y))),
        // |x|² = x²
        rule!(squared_size: mul(abs(x), abs(x)) => mul(x, x)),
    ]
}
