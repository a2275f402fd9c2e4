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
mod unions;

pub(crate) use dead::remove as remove_dead;

use dxir_dialects::{Builder, Func, Kind, Op, Result, Runner, Value, canonicalizer};
use indexmap::IndexSet;

/// A rule for ops of some kinds with one result: it builds what to use instead, if it applies.
type Rule = (&'static [Kind], fn(Builder, Op) -> Option<Value>);

const RULES: [&[Rule]; 3] = [floats::RULES, arrays::RULES, checks::RULES];

/// Each round does all that it can see, so few are needed. Stopping early only leaves slower code.
const MAX_ROUNDS: usize = 12;

pub(crate) fn simplify(func: Func) -> Result {
    dead::remove(func);
    if func.0.holds_loop() {
        flags::propagate(func);
    }
    let (fold, merge) = (Runner::new(func.0, &canonicalizer(func.0))?, Runner::new(func.0, "cse")?);
    for _ in 0..MAX_ROUNDS {
        fold.run()?;
        with_loops_told_apart(func, || merge.run())?;
        func.make_structured()?;
        let changed = apply_rules(func)
            | unions::merge(func)
            | control::simplify(func)
            | checks::remove_redundant(func);
        if !(dead::remove(func) | changed) {
            break;
        }
    }
    Ok(())
}

/// Upstream's CSE hashes no region, and so compares all pairs of loops with the same operands. Where there are
/// many loops, each has an attribute meanwhile that tells which array it reads first.
fn with_loops_told_apart(func: Func, merge: impl FnOnce() -> Result) -> Result {
    const MAX_LOOPS: usize = 200;
    const FIRST_READ: &str = "dxir.first_read";

    let loops = func.0.find(Kind::For);
    if loops.len() <= MAX_LOOPS {
        return merge();
    }
    let (b, mut arrays) = (Builder::before(func.0), IndexSet::new());
    for looped in loops {
        let mut reads = looped.find(Kind::Extract).into_iter().map(|read| read.operand(0));
        let (number, _) = arrays.insert_full(reads.find(|it| !it.is_inside(looped)));
        looped.set_attr(FIRST_READ, b.i64s_attr(&[number as i64]));
    }
    merge()?;
    func.0.find(Kind::For).into_iter().for_each(|looped| looped.remove_attr(FIRST_READ));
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
