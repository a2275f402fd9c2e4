//! Moves out of loops what need not run in every pass.
//!
//! Upstream's pass would move an array read ahead of its bounds check, and moves no check.

use super::monotone::{self, End};
use dxir_dialects::analysis::recompute;
use dxir_dialects::{Builder, Func, IntCmp, Kind, Loop, Mapping, Op, Result, Value};

pub(crate) fn hoist(func: Func) -> Result {
    let loops = Loop::innermost_first(func.0);
    loops.iter().rev().for_each(|&looped| hoist_invariants(looped));
    for looped in loops {
        // The checks that inner loops have left here bring invariant code with them.
        hoist_invariants(looped);
        // A check must not fail for a pass that is never reached, or ahead of a call that would have run.
        if looped.may_stop() || looped.0.holds(Kind::Callback) {
            continue;
        }
        for check in looped.block().body().into_iter().filter(|op| op.kind() == Kind::Assert) {
            hoist_check(looped, check);
        }
    }
    Ok(())
}

pub(crate) fn hoist_invariants(looped: Loop) {
    for op in looped.0.walk().into_iter().skip(1) {
        if op.operands().iter().any(|operand| operand.is_inside(looped.0)) {
            continue;
        } else if op.is_speculatable() {
            op.move_before(looped.0);
        } else if matches!(op.kind(), Kind::DivUi | Kind::RemUi) {
            // The check of its divisor stays behind. Such a quotient is often an inner loop's count.
            let b = Builder::before(looped.0).with_loc(op.loc().unnamed());
            op.set_operand(1, b.apply(Kind::MaxUi, &[op.operand(1), b.int(op.value().ty(), 1)]));
            op.move_before(looped.0);
        } else if op.kind() == Kind::Extract && op.operand(0).ty().length() != Some(0) {
            // A hoisted read also makes its cotangent a scalar sum. It guards itself, for the loop
            // may never have reached it.
            let b = Builder::before(looped.0).with_loc(op.loc());
            op.replace_with(&[b.extract_if_there(op.operand(0), op.operand(1)).0]);
        }
    }
}

/// Replaces a check in every pass by one of the pass that is hardest to satisfy.
fn hoist_check(looped: Loop, check: Op) {
    let operands = check.operands();
    let Some(end) = monotone::hardest_end(operands[0], looped) else { return };
    if !operands[1..].iter().all(|&detail| monotone::is_known(detail, looped)) {
        return;
    }
    let (b, count) = (Builder::before(looped.0).with_loc(check.loc()), looped.count());

    let at = |pass: Value, values: &[Value]| {
        recompute(b, looped.0, values, Mapping::of(&[looped.counter()], &[pass]))
    };
    let mut hoisted =
        at(if end == End::First { b.index(0) } else { b.sub(count, b.index(1)) }, &operands);
    hoisted[0] = b.or(b.cmpi(IntCmp::Eq, count, b.index(0)), hoisted[0]);

    // An index that goes up by one first fails at the length, unless it starts past it.
    if let [condition, length, index] = operands[..]
        && condition.def().is_some_and(|op| {
            IntCmp::of(op) == Some(IntCmp::Ult) && op.operands() == [index, length]
        })
        && !length.is_inside(looped.0)
        && looped.stride(index) == Some(1)
    {
        hoisted[2] = b.apply(Kind::MaxUi, &[length, at(b.index(0), &[index])[0]]);
        if index == looped.counter() {
            hoisted[0] = b.cmpi(IntCmp::Ule, count, length);
        }
    }
    check.set_operands(&hoisted);
    check.move_before(looped.0);
}
