//! Sums, products and quotients. `±` stands for a rule with either sign.

use super::merges::op;
use super::*;
use crate::algebra::term::{Guard::InLoop, Var::*, *};
use dxir_dialects::FloatCmp::Olt;
use dxir_dialects::Kind::{AddF, SubF};

pub(super) fn units() -> Vec<Rule> {
    vec![
        // x·1 = x
        rule!(times_one: mul(x, 1) => x),
        // x + x = 2x
        rule!(double: add(x, x) => mul(x, 2)),
    ]
}

pub(super) fn cancellations() -> Vec<Rule> {
    vec![
        // x + 0 = x
        rule!(plus_zero: add(x, 0) => x),
        // x - x = 0
        rule!(minus_itself: sub(x, x) => 0, if finite(x)),
        // x / x = 1
        rule!(over_itself: div(x, x) => 1, if finite(x) & nonzero(x)),
        // x·y / y = (x / y)·y = x
        rule!(times_then_over: div(mul(x, y), y) => x, if finite(y) & nonzero(y)),
        rule!(over_then_times: mul(div(x, y), y) => x, if finite(y) & nonzero(y)),
    ]
}

pub(super) fn constants() -> Vec<Rule> {
    let (cd, product) = (|| mul(c, d), || sole(mul(a, b)));
    let sum_fits = || finite(add(c, d)) & keeps_size(c, d);
    vec![
        // (x·c)·d = x·(c·d), and the same with quotients
        rule!(two_factors: mul(mul(x, c), d) => mul(x, cd()), if normal(cd())),
        rule!(factor_divisor: div(mul(x, c), d) => mul(x, div(c, d)), if normal(div(c, d))),
        rule!(divisor_factor: mul(div(x, d), c) => mul(x, div(c, d)), if normal(div(c, d))),
        rule!(two_divisors: div(div(x, c), d) => div(x, cd()), if normal(cd())),
        // (x + c) + d = x + (c + d)
        rule!(two_terms: add(sole(add(x, c)), d) => add(x, add(c, d)),
            if adds_exactly(c, d) & sum_fits()),
        rule!(two_terms_around: add(sole(sub(c, x)), d) => sub(add(c, d), x),
            if adds_exactly(c, d) & sum_fits()),
        // (a·b + c) + d = a·b + (c + d), whose rounding is no worse than that of a·b
        rule!(two_terms_of_product: add(sole(add(product(), c)), d) => add(mul(a, b), add(c, d)),
            if sum_fits() & InLoop(false); in ulps of mul(a, b)),
    ]
}

/// A loop would repeat the rounding of 1 + c in every pass, and so lose most of a small c.
pub(super) fn like_terms() -> Vec<Rule> {
    let fits = |one: Term, other: Term| {
        let is_harmless = adds_exactly(one.clone(), other.clone()) | InLoop(false);
        normal(add(one, other)) & is_harmless
    };
    let (xc, xd) = (|| sole(mul(x, c)), || sole(mul(x, d)));
    vec![
        // x·c ± x·d = x·(c ± d)
        rule!(like_terms: add(xc(), xd()) => mul(x, add(c, d)), if fits(c.into(), d.into())),
        rule!(unlike_terms: sub(xc(), xd()) => mul(x, sub(c, d)), if fits(c.into(), neg(d))),
        // x ± x·c = x·(1 ± c)
        rule!(growth: add(x, xc()) => mul(x, add(1, c)), if fits(1.into(), c.into())),
        rule!(decay: sub(x, xc()) => mul(x, sub(1, c)), if fits(1.into(), neg(c))),
        rule!(excess: sub(xc(), x) => mul(x, sub(c, 1)), if fits(c.into(), neg(1))),
    ]
}

/// The factored sum must not overflow where its terms did not.
pub(super) fn factors() -> Vec<Rule> {
    let (ax, ay) = (|| sole(mul(a, x)), || sole(mul(a, y)));
    let fits = || bounded(x) | bounded(y);
    let one_is_bounded = || fits() & (bounded(mul(a, x)) | bounded(mul(a, y)));
    let larger = || max(abs(mul(a, x)), abs(mul(a, y)));
    let mut rules = Vec::new();
    for (sign, opposite) in [(AddF, SubF), (SubF, AddF)] {
        let factored = |sign| mul(a, op(sign, x, y));
        rules.extend([
            // a·x ± a·y = a·(x ± y)
            rule!(common_factor: op(sign, ax(), ay()) => factored(sign), if fits() | grows(a)),
            // x/a ± y/a = (x ± y) / a
            rule!(common_divisor: op(sign, sole(div(x, a)), sole(div(y, a)))
                => div(op(sign, x, y), a), if fits() | shrinks(a)),
            // (z ± a·x) ± a·y = z ± a·(x ± y)
            rule!(factor_past_term: op(sign, sole(add(z, ax())), ay()) => add(z, factored(sign)),
                if one_is_bounded(); in ulps of larger()),
            rule!(factor_past_minuend: op(sign, sole(sub(z, ax())), ay())
                => sub(z, factored(opposite)), if one_is_bounded(); in ulps of larger()),
            rule!(factor_past_subtrahend: op(sign, sole(sub(ax(), z)), ay())
                => sub(factored(sign), z), if one_is_bounded(); in ulps of larger()),
        ]);
    }
    rules.extend([
        // (x·c + d)·e = x·(c·e) + d·e
        rule!(affine: mul(sole(add(sole(mul(x, c)), d)), e) => add(mul(x, mul(c, e)), mul(d, e)),
            if rounds(c) & normal(d) & normal(mul(c, e)) & normal(mul(d, e)) & bounded(mul(d, e));
            in ulps of mul(x, mul(c, e))),
        // |x| = x
        rule!(own_size: abs(x) => x, if not_negative(x)),
    ]);
    rules
}

/// Factors change places only if no partial product is then further out than before.
pub(super) fn products() -> Vec<Rule> {
    let cd = || mul(c, d);
    vec![
        // (x·a)·b = (x·b)·a
        rule!(swap: mul(mul(x, a), b) => mul(mul(x, b), a), if shrinks(a) & shrinks(b)),
        // x·(a·b) = (x·a)·b
        rule!(in_turn: mul(x, sole(mul(a, b))) => mul(mul(x, a), b), if shrinks(a) & shrinks(b)),
        // ((x·c)·y)·d = (x·y)·(c·d)
        rule!(factors_apart: mul(mul(mul(x, c), y), d) => mul(mul(x, y), cd()),
            if normal(cd()) & small(cd()) & (grows(c) | grows(cd()))),
        // (x·c)·(y·d) = (x·y)·(c·d)
        rule!(factors_across: mul(mul(x, c), mul(y, d)) => mul(mul(x, y), cd()),
            if small(cd()) & grows(cd())),
    ]
}

/// A product pays where the reciprocal serves several quotients, or every pass of a loop.
pub(super) fn quotients() -> Vec<Rule> {
    // One division by a constant is worth its correct rounding.
    let may_pay = || not_one(x) & (varies(y) | InLoop(true));
    let lift = || phi(compare(abs(y), Olt, 2f64.powi(-64)), 2f64.powi(64), 1);
    vec![
        // x / y = x·(1 / y), but the reciprocal of a denormal overflows.
        rule!(reciprocal: div(x, y) => mul(x, div(1, y)), if may_pay() & not_denormal(y)),
        // x / y = (x·s)·(1 / (y·s)), for a power of two s that is chosen at run time
        rule!(lifted_reciprocal: div(x, y) => mul(mul(x, lift()), div(1, mul(y, lift()))),
            if may_pay()),
    ]
}
