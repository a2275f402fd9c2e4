//! The calculus of φ, the merge after a branch. In scalar code that is a `select`.

use crate::algebra::term::{Var::*, *};
use dxir_dialects::Kind::{self, *};

pub(super) fn merges() -> Vec<Rule> {
    vec![
        // φ(x, x) = x
        rule!(same_arms: phi(p, x, x) => x),
        // φ_¬p(x, y) = φ_p(y, x)
        rule!(inverted: phi(not(p), x, y) => phi(p, y, x)),
        // A merge inside one on the same condition is decided.
        rule!(decided_yes: phi(p, phi(p, x, y), z) => phi(p, x, z)),
        rule!(decided_no: phi(p, x, phi(p, y, z)) => phi(p, x, z)),
        // φ_p(φ_q(x, y), φ_q(a, b)) = φ_q(φ_p(x, a), φ_p(y, b))
        rule!(exchange: phi(p, phi(q, x, y), phi(q, a, b)) => phi(q, phi(p, x, a), phi(p, y, b))),
    ]
}

/// f(φ(x, y)) = φ(f(x), f(y)), both ways round.
pub(super) fn functions() -> Vec<Rule> {
    let mut rules = Vec::new();
    for kind in [NegF, Sqrt, Exp, Ln, Ln1p, Sin, Cos, Tanh, Sigmoid, Softplus] {
        let f = |operand: Term| Term::Node(Head::Op(kind), vec![operand]);
        rules.extend([
            rule!(out_of_arms: phi(p, f(x.into()), f(y.into())) => f(phi(p, x, y))),
            rule!(into_arms: f(phi(p, c, d)) => phi(p, f(c.into()), f(d.into()))),
        ]);
    }
    for f in [AddF, SubF, MulF, DivF] {
        rules.extend([
            rule!(same_left: phi(p, op(f, z, x), op(f, z, y)) => op(f, z, phi(p, x, y))),
            rule!(constant_right: op(f, phi(p, x, y), c) => phi(p, op(f, x, c), op(f, y, c))),
            rule!(same_condition: op(f, phi(p, x, y), phi(p, a, b))
                => phi(p, op(f, x, a), op(f, y, b))),
        ]);
    }
    for f in [SubF, DivF] {
        rules.extend([
            rule!(same_right: phi(p, op(f, x, z), op(f, y, z)) => op(f, phi(p, x, y), z)),
            rule!(constant_left: op(f, c, phi(p, x, y)) => phi(p, op(f, c, x), op(f, c, y))),
        ]);
    }
    rules
        .push(rule!(one_division: phi(p, div(x, y), div(a, b)) => div(phi(p, x, a), phi(p, y, b))));
    rules
}

pub(super) fn op(kind: Kind, left: impl Into<Term>, right: impl Into<Term>) -> Term {
    Term::Node(Head::Op(kind), vec![left.into(), right.into()])
}
