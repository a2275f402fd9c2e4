//! Warnings where following the branch taken gives a derivative that misleads. They read the IR,
//! where the flow of each value is plain.

use super::modes::Callee;
use crate::model::Comparison;
use crate::refusal::Warning;
use crate::request::Mode;
use dxir_dialects::{Kind, Loop, Use, Value};
use indexmap::{IndexMap, IndexSet};
use proc_macro2::Span;
use std::collections::HashMap;

pub fn check(
    mode: &Mode,
    closure: &Callee,
    comparisons: &HashMap<Value, (Comparison, Span)>,
) -> Vec<(Warning, Span)> {
    let (body, floats) = (closure.func.block(), |value: &Value| value.ty().holds_floats());
    let results = closure.results(body.yields()).value.into_iter().filter(floats);
    let results: Vec<_> =
        results.take(if mode.kind.needs_loss() { 1 } else { usize::MAX }).collect();
    let holds_result = |values: &IndexSet<Value>| results.iter().any(|it| values.contains(it));
    let mut warnings = IndexMap::new();
    for &param in mode.wrt.iter().filter(|_| mode.kind.differentiates()) {
        let sources = closure.active(&[param]).into_iter().map(|at| body.arg(at));
        let active = reach(sources.collect(), floats);
        let tests =
            active.iter().flat_map(|value| value.uses()).filter(|at| at.op.kind() == Kind::CmpF);
        let tests: IndexSet<_> =
            tests.map(|at| at.op.value()).filter(|test| comparisons.contains_key(test)).collect();

        for &test in &tests {
            let (how, span) = comparisons[&test];
            let is_nan_test = test.def().is_some_and(|op| op.operand(0) == op.operand(1));
            if matches!(how, Comparison::Eq | Comparison::Ne) && !is_nan_test {
                warnings.entry(test).or_insert((Warning::Equality, span));
            }
        }
        if !holds_result(&active) {
            // What an earlier test reached does not lead to the result, so it is not searched again.
            let mut seen = IndexSet::new();
            let decides =
                |&&test: &&Value| holds_result(&reach([test].into(), |value| seen.insert(*value)));
            if let Some(&test) = tests.iter().find(decides) {
                let name = mode.params[param].label.clone();
                warnings
                    .entry(test)
                    .or_insert((Warning::OnlyConditions(name), comparisons[&test].1));
            }
        }
    }
    warnings.into_values().collect()
}

/// `values`, and all that depend on them through values for which `passes` holds.
fn reach(mut values: IndexSet<Value>, mut passes: impl FnMut(&Value) -> bool) -> IndexSet<Value> {
    let mut next = 0;
    while let Some(value) = values.get_index(next) {
        let found: Vec<_> = value.uses().into_iter().flat_map(dependents).collect();
        values.extend(found.into_iter().filter(&mut passes));
        next += 1;
    }
    values
}

pub fn dependents(Use { op, operand }: Use) -> Vec<Value> {
    let carried = |owner, at: usize| match Loop::of(owner) {
        Some(each) => vec![owner.result(at), each.block().arg(1 + at)],
        None => vec![owner.result(at)],
    };
    match (op.kind(), op.parent()) {
        (Kind::Yield | Kind::Continue, Some(owner)) => carried(owner, operand),
        (Kind::For | Kind::While, _) if operand >= Loop(op).first_init() => {
            carried(op, operand - Loop(op).first_init())
        }
        _ => op.results(),
    }
}
