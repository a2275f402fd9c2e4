//! Gives a loop over arrays that may be broadcast a version for when none is.
//!
//! ```text
//! for j in 0..n { s += b[if moves { j } else { 0 }] }
//! if moves { for j in 0..n { s += b[j] } } else { the same as before }
//! ```
//!
//! The first version reads whole vectors. Only the innermost axis matters for that.

use dxir_dialects::{Builder, Func, Kind, Loop, Mapping, Op, Result, Scalar, Value};
use indexmap::IndexSet;

/// A larger nest gains too little to be compiled twice.
const MAX_OPS: usize = 1000;

pub(crate) fn unswitch(func: Func) -> Result {
    for looped in Loop::innermost_first(func.0).into_iter().filter(|it| !it.0.holds_loop()) {
        let choices = looped.0.find(Kind::Select).into_iter();
        let choices: Vec<_> = choices.filter_map(|op| Some((op, moving(op, looped)?))).collect();
        if !choices.is_empty() && looped.0.walk().len() <= MAX_OPS {
            version(nest(looped, &choices), &choices);
        }
    }
    Ok(())
}

/// If a choice between the counter and 0 is the same in each pass, whether true chooses the counter.
fn moving(choice: Op, looped: Loop) -> Option<bool> {
    let [condition, yes, no] = [0, 1, 2].map(|at| choice.operand(at));
    let is_pair = |moved: Value, still: Value| {
        moved.ty().scalar() == Some(Scalar::Index)
            && moved.is_inside(looped.0)
            && still.as_int() == Some(0)
    };
    let is_first = is_pair(yes, no);
    (!condition.is_inside(looped.0) && (is_first || is_pair(no, yes))).then_some(is_first)
}

/// The outermost loop that holds no others but `looped`, and does not change the choices.
fn nest(looped: Loop, choices: &[(Op, bool)]) -> Op {
    let mut nest = looped.0;
    while let Some(outer) = nest.parent().filter(|op| op.kind() == Kind::For) {
        let ops = outer.walk();
        let is_other =
            |op: &Op| op.kind().is_loop() && *op != outer && !nest.contains(*op) && *op != nest;
        let is_fixed = choices.iter().all(|(choice, _)| !choice.operand(0).is_inside(outer));
        if !is_fixed || ops.len() > MAX_OPS || ops.iter().any(is_other) {
            break;
        }
        nest = outer;
    }
    nest
}

fn version(nest: Op, choices: &[(Op, bool)]) {
    let b = Builder::before(nest);
    let tests: IndexSet<_> =
        choices.iter().map(|&(op, is_first)| (op.operand(0), is_first)).collect();
    let tests =
        tests.into_iter().map(|(test, is_first)| if is_first { test } else { b.invert(test) });
    let all_move = tests.reduce(|all, test| b.and(all, test)).expect("there is a choice");
    let copy = |b: Builder| b.copy(nest, &mut Mapping::default()).results();
    let (plain, general) = (b.detached(), b.detached());
    let general = general.yield_(&copy(general));
    for &(choice, is_first) in choices {
        choice.replace_with(&[choice.operand(if is_first { 1 } else { 2 })]);
    }
    let arms = [plain.yield_(&copy(plain)), general];
    nest.replace_with(&b.branch(all_move, &arms).0.results());
}
