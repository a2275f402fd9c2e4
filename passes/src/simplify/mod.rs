//! Folds, merges and deletes, until nothing changes.
//!
//! A rewrite here gives the same bits as the code that it replaces, but for the sign of a zero that
//! is accumulated and the last bit of a power. The derivative relies on that: two copies of one
//! computation must stay equal.

mod arrays;
mod checks;
mod control;
mod dead;
mod flags;
mod floats;

pub(crate) use dead::remove as remove_dead;

use dxir_dialects::{Builder, Func, Kind, Op, Result, Runner, Value};

/// A rule for ops of some kinds with one result: it builds what to use instead, if it applies.
type Rule = (&'static [Kind], fn(Builder, Op) -> Option<Value>);

const RULES: [&[Rule]; 3] = [floats::RULES, arrays::RULES, checks::RULES];

/// Each round does all that it can see, so few are needed. Stopping early only leaves slower code.
const MAX_ROUNDS: usize = 12;

/// The pattern that is left out takes a loop's array to keep the length that it starts with, which
/// a growing `Vec` does not.
const UPSTREAM: &str =
    r#"canonicalize{disable-patterns="(anonymous namespace)::ForOpTensorCastFolder"},cse"#;

pub(crate) fn simplify(func: Func) -> Result {
    dead::remove(func);
    if func.0.holds_loop() {
        flags::propagate(func);
    }
    let upstream = Runner::new(func.0, UPSTREAM)?;
    for _ in 0..MAX_ROUNDS {
        upstream.run()?;
        func.make_structured()?;
        let changed = apply_rules(func) | control::simplify(func) | checks::remove_redundant(func);
        if !(dead::remove(func) | changed) {
            break;
        }
    }
    Ok(())
}

fn apply_rules(func: Func) -> bool {
    let mut changed = false;
    for op in func.0.walk() {
        let kind = op.kind();
        if op.result_count() != 1
            || !op.value().is_used()
            || op.operands().iter().any(|value| value.ty().is_vector())
        {
            continue;
        }
        let mut rules = RULES.into_iter().flatten().filter(|(kinds, _)| kinds.contains(&kind));
        if let Some(new) = rules.find_map(|(_, rule)| rule(Builder::before(op), op)) {
            let is_unnamed =
                new.loc().name().is_none() && new.def().is_some_and(|def| def.next() == Some(op));
            op.loc().name().filter(|_| is_unnamed).inspect(|name| new.set_name(name));
            op.replace_with(&[new]);
            changed = true;
        }
    }
    changed
}

/// The op of this kind that defines `value`, if nothing else uses it.
fn sole(value: Value, kind: Kind) -> Option<Op> {
    value.def_of(kind).filter(|_| value.uses().len() == 1)
}
