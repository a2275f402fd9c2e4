//! Closes what grows by the same step in each pass: in pass k it is p + k·b. The passes then no
//! longer wait for each other, and nothing is saved.

use super::report::{Notes, names};
use dxir_dialects::{Arithmetic, Builder, IntCmp, Kind, Loop, Op, Scalar, Sign, Value};

/// The op that adds a step to the value carried at `position`, or takes one from it, and the step.
pub(super) fn step(looped: Loop, position: usize) -> Option<(Op, Value)> {
    let (arg, op) =
        (looped.block().arg(1 + position), looped.block().terminator().operand(position).def()?);
    let step = match (op.kind(), &op.operands()[..]) {
        (Kind::AddF | Kind::SubF | Kind::AddI | Kind::SubI, &[first, step]) if first == arg => step,
        (Kind::AddF, &[step, second]) if second == arg => step,
        _ => return None,
    };
    (!step.is_inside(looped.0) && arg.ty().scalar().is_some()).then_some((op, step))
}

pub(super) fn is_progression(looped: Loop, position: usize) -> bool {
    step(looped, position).is_some()
}

/// Closes the progressions of a counted loop that are not delicate, and says whether it had any.
pub(super) fn close(looped: Loop, is_delicate: &[bool], notes: &mut Notes) -> bool {
    let mut changed = false;
    for (position, arg) in looped.args().into_iter().enumerate() {
        let Some((op, step)) = step(looped, position) else { continue };
        let (init, result) = (looped.inits()[position], looped.0.result(position));
        let sign = if arg.ty().holds_floats() {
            if is_delicate[position] {
                // Ten steps of 0.1 stay below 1, and 10 · 0.1 does not.
                notes.add(
                    looped,
                    format!("{}: not closed, as a jump or a kink sees its rounding", names([arg])),
                );
                continue;
            }
            None
        } else {
            hoist_check(looped, op, init)
        };
        let after = |b: Builder, passes: Value| advance(b, op.kind(), [init, step, passes], sign);
        arg.replace_with(after(
            Builder::at_start(looped.block(), op.loc().unnamed()),
            looped.counter(),
        ));
        result.replace_with(after(Builder::before(looped.0), looped.count()));
        notes.add(looped, format!("{}: closed as an arithmetic progression", names([arg])));
        changed = true;
    }
    changed
}

/// `init` after `passes` ops of this kind with `step`. With a sign, that is known not to overflow.
fn advance(b: Builder, kind: Kind, [init, step, passes]: [Value; 3], sign: Option<Sign>) -> Value {
    let scalar = init.ty().scalar().expect("a number");
    if scalar.is_float() {
        let distance = b.mul(b.cast(passes, Sign::Signed, scalar), step);
        // Before the first pass the step has no part in it, even if it is infinite.
        let is_first = b.cmpi(IntCmp::Eq, passes, b.index(0));
        return b.select(is_first, init, b.apply(kind, &[init, distance]));
    }
    let passes = b.cast(passes, Sign::Unsigned, scalar);
    if sign != Some(Sign::Unsigned) {
        return b.apply(kind, &[init, b.mul(passes, step)]);
    }
    let operation = if kind == Kind::AddI { Arithmetic::Add } else { Arithmetic::Sub };
    b.exact(operation, Sign::Unsigned, init, b.exact(Arithmetic::Mul, Sign::Unsigned, passes, step))
}

/// Replaces the check that `op` does not overflow by one that no pass does. Gives the check's sign.
fn hoist_check(looped: Loop, op: Op, init: Value) -> Option<Sign> {
    let step = op.operand(1).as_int().filter(|&step| step > 0)?;
    let guards_op = |fits: &Op| {
        Arithmetic::of(*fits).map(Arithmetic::kind) == Some(op.kind())
            && fits.operands() == op.operands()
    };
    let mut checks = looped.block().body().into_iter().filter(|it| it.kind() == Kind::Assert);
    let (check, fits) = checks.find_map(|it| Some((it, it.operand(0).def().filter(guards_op)?)))?;
    (!looped.0.holds(Kind::Callback)).then_some(())?;

    let (b, bits) = (Builder::before(looped.0), init.ty().scalar()?.bits());
    let least = fits.sign().pick(-1 << (bits - 1), 0);
    let room = match op.kind() {
        Kind::AddI => b.sub(b.int(init.ty(), !least), init),
        _ => b.sub(init, b.int(init.ty(), least)),
    };
    let most = b.div(b.cast(room, Sign::Unsigned, Scalar::Index), b.index(step as usize));
    check.set_operand(0, b.cmpi(IntCmp::Ule, looped.count(), most));
    check.move_before(looped.0);
    Some(fits.sign())
}
