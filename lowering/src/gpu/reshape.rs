//! Rewrites that let more of a nest's passes run side by side.

use super::aliases::{Aliases, written};
use super::independence::{BELOW, Terms, is_repeatable};
use super::memory::tapes::Tapes;
use dxir_dialects::{Builder, Func, IntCmp, Kind, Loop, Mapping, Op, Scalar, Value};

pub(super) fn run(module: Op) -> dxir_dialects::Result {
    for func in Func::all(module) {
        func.0.find(Kind::SubF).into_iter().for_each(add_the_negative);
        func.0.find(Kind::Store).into_iter().filter(|&op| keeps_a_mark(op)).for_each(Op::erase);
        let aliases = Aliases::of(func);
        Loop::innermost_first(func.0).into_iter().for_each(|it| note_bounds(it, &aliases));
        for looped in Loop::innermost_first(func.0) {
            if !looped.0.ancestors().any(|op| op.attr(Loop::BATCH).is_some()) {
                join_inner(looped, &aliases);
                if interchange(looped, &aliases).is_none() {
                    split(looped, &aliases);
                }
            }
        }
    }
    Ok(())
}

/// `a[i] -= x` is `a[i] += -x`, which passes may do in any order.
fn add_the_negative(op: Op) {
    let Some(load) = op.operand(0).def_of(Kind::Load) else { return };
    let is_update = |it: Op| it.kind() == Kind::Store && it.operands()[1..] == load.operands();
    if op.value().uses().iter().any(|at| is_update(at.op)) {
        let b = Builder::before(op);
        op.replace_with(&[b.add(op.operand(0), b.apply(Kind::NegF, &[op.operand(1)]))]);
    }
}

/// Whether a store puts back a mark of a mask as it has just found it, as return sweeps do.
fn keeps_a_mark(store: Op) -> bool {
    let flag = |value: Value| {
        value
            .def_of(Kind::ExtUi)
            .map(|it| it.operand(0))
            .filter(|it| it.ty().scalar() == Some(Scalar::Bool))
    };
    let is_test =
        |it: &Op| IntCmp::of(*it) == Some(IntCmp::Ne) && it.operand(1).as_int() == Some(0);
    let load = flag(store.operand(0))
        .and_then(Value::def)
        .filter(is_test)
        .and_then(|it| it.operand(0).def_of(Kind::Load));
    let Some(load) =
        load.filter(|it| it.block() == store.block() && it.operands() == store.operands()[1..])
    else {
        return false;
    };
    let mask = store.operand(1);
    let holds_marks = |op: Op| match op.kind() {
        Kind::Store => {
            matches!(op.operand(0).as_int(), Some(0 | 1)) || flag(op.operand(0)).is_some()
        }
        kind => matches!(kind, Kind::Load | Kind::MemDim | Kind::ContractInto),
    };
    let mut between =
        std::iter::successors(load.next(), |op| op.next()).take_while(|&op| op != store);
    mask.def_of(Kind::Alloc).is_some()
        && mask.uses().iter().all(|at| holds_marks(at.op))
        && between.all(|op| !written(op).contains(&mask))
}

/// Marks each index that a pass loads, and that the same pass of this loop or of an earlier one has
/// checked. `a[i·w + label[i]]` is then known to lie in row `i`.
fn note_bounds(looped: Loop, aliases: &Aliases) {
    let is_index = |op: &Op| op.kind() == Kind::Load && op.value().ty() == looped.counter().ty();
    let loads: Vec<_> = looped.block().body().into_iter().filter(is_index).collect();
    if loads.is_empty() || looped.may_stop() {
        return;
    }
    let before = looped.0.block().ops().into_iter().take_while(|&op| op != looped.0);
    let (mut changed, mut bounds) = (Vec::new(), Vec::new());
    for op in before.chain([looped.0]).collect::<Vec<_>>().into_iter().rev() {
        changed.extend(written(op));
        let is_alike = |it: &Loop| !it.may_stop() && it.count() == looped.count();
        let Some(checker) = Loop::of(op).filter(is_alike) else { continue };
        let is_constant = |buffer| !changed.iter().any(|&it| aliases.may_alias(it, buffer));
        for check in checker.block().body().into_iter().filter(|op| op.kind() == Kind::Assert) {
            let is_bound =
                |it: &Op| IntCmp::of(*it) == Some(IntCmp::Ult) && !it.operand(1).is_inside(op);
            let Some(test) = check.operand(0).def().filter(is_bound) else { continue };
            let is_it = |load: &&Op| {
                is_same([(load.value(), looped), (test.operand(0), checker)], &is_constant, 4)
            };
            bounds.extend(loads.iter().filter(is_it).map(|&load| (load, check, test.operand(1))));
        }
    }
    for (load, check, bound) in bounds {
        let start = if looped.0.contains(check) { check } else { load };
        let later: Vec<_> = std::iter::successors(start.next(), |op| op.next()).collect();
        let uses = load.value().uses().into_iter().filter(|at| later.contains(&at.op));
        let uses: Vec<_> = uses.filter(|at| at.op.kind() == Kind::AddI).collect();
        let Some(&first) = later.iter().find(|&&op| uses.iter().any(|at| at.op == op)) else {
            continue;
        };
        let below =
            Builder::before(first).op(Kind::MinUi, &[load.value(), bound]).flag(BELOW, true);
        let below = below.value(bound.ty());
        uses.into_iter().for_each(|at| at.op.set_operand(at.operand, below));
    }
}

/// Whether two values are equal in the same pass of their loops.
fn is_same(pair: [(Value, Loop); 2], is_constant: &dyn Fn(Value) -> bool, depth: usize) -> bool {
    let [(first, own), (second, other)] = pair;
    if first == second || first == own.counter() && second == other.counter() {
        return true;
    }
    let Some((first, second)) = first.def_of(Kind::Load).zip(second.def_of(Kind::Load)) else {
        return false;
    };
    depth > 0
        && own.0.contains(first)
        && other.0.contains(second)
        && first.operand(0) == second.operand(0)
        && !first.operand(0).is_inside(own.0)
        && is_constant(first.operand(0))
        && is_same([(first.operand(1), own), (second.operand(1), other)], is_constant, depth - 1)
}

/// Makes one of neighbouring loops in a pass that go over the same rows, so that those can be points.
fn join_inner(outer: Loop, aliases: &Aliases) {
    let mut previous = None;
    for op in outer.block().body().into_iter().filter(|op| !op.kind().is_elementwise()) {
        let next = Loop::of(op).filter(|it| op.result_count() == 0 && !it.may_stop());
        previous =
            previous.zip(next).and_then(|(first, second)| join(first, second, aliases)).or(next);
    }
}

fn join(first: Loop, second: Loop, aliases: &Aliases) -> Option<Loop> {
    // A check may guard another pass of the second loop, and a tape has an order of its own.

    let has_order = |it: Loop| {
        Tapes::are_used_by(it.0) || it.0.attr(Loop::BATCH).is_some() || holds_buffers(it)
    };
    if first.count() != second.count()
        || first.0.holds(Kind::Assert)
        || has_order(first)
        || has_order(second)
    {
        return None;
    }
    let (b, body) = (Builder::before(second.0), Builder::before(second.0).loop_body());
    for part in [first, second] {
        body.copy_body(part.block(), &mut Mapping::of(&[part.counter()], &body.block().args()));
    }
    adopt(b.counted(first.count(), &[], body.yield_(&[])), &[first, second], aliases)
}

/// Where a loop must run in order but each pass of its inner one has elements of its own, puts that one
/// outside. A thread then goes down each column, in the place of a launch for each row.
fn interchange(outer: Loop, aliases: &Aliases) -> Option<()> {
    let (ops, changed) = (outer.block().body(), written(outer.0));
    let inner = Loop::of(*ops.last()?).filter(|it| !it.count().is_inside(outer.0))?;
    let is_plain = |it: Loop| it.0.result_count() == 0 && it.0.attr(Loop::BATCH).is_none();
    let suits = is_plain(outer)
        && is_plain(inner)
        && ops[..ops.len() - 1].iter().all(|&op| is_repeatable(op, &changed, aliases))
        // A check may guard another column of a later row.
        && !inner.0.holds(Kind::Assert)
        && !Tapes::are_used_by(outer.0)
        && !holds_buffers(outer)
        && Terms::of(outer, outer, aliases).is_none();
    suits.then_some(())?;
    let (b, body) = (Builder::before(outer.0), Builder::before(outer.0).loop_body());
    body.repeat(outer.count(), &[], |b, row, _| {
        let mut mapping =
            Mapping::of(&[outer.counter(), inner.counter()], &[row, body.block().arg(0)]);
        ops[..ops.len() - 1].iter().for_each(|&op| _ = b.copy(op, &mut mapping));
        b.copy_body(inner.block(), &mut mapping)
    });
    adopt(b.counted(inner.count(), &[], body.yield_(&[])), &[outer], aliases).map(drop)
}

/// Keeps `new` in the place of `old` if no two of its passes meet, and else erases it.
fn adopt(new: Loop, old: &[Loop], aliases: &Aliases) -> Option<Loop> {
    let is_free = Terms::of(new, new, aliases)
        .is_some_and(|it| it.tests.is_empty() && it.deferred.is_empty());
    let unwanted = if is_free { old } else { &[new] };
    unwanted.iter().for_each(|it| it.0.erase());
    is_free.then_some(new)
}

/// Whether a pass makes or chooses a buffer, of whose copy the aliases would know nothing.
fn holds_buffers(looped: Loop) -> bool {
    looped.0.walk().into_iter().flat_map(Op::results).any(|it| it.ty().is_buffer())
}

/// Gives each nest in a pass a copy of the loop. Together they would have only its passes for threads.
///
/// ```text
/// for b { for i { for j { f } };  for i { g } }        for b { for i { for j { f } } };  for b { for i { g } }
/// ```
fn split(looped: Loop, aliases: &Aliases) {
    let (ops, changed) = (looped.block().body(), written(looped.0));
    let is_piece = |op: &Op| !is_repeatable(*op, &changed, aliases);
    let pieces: Vec<_> = (0..ops.len()).filter(|&at| is_piece(&ops[at])).collect();
    if pieces.len() < 2 || !ops.iter().any(|op| op.kind().is_loop() && op.holds_loop()) {
        return;
    }
    // Pieces may share nothing but the sums that they hand on.
    let end = looped.block().terminator();
    let is_sum = |value: Value| {
        let chain = std::iter::successors(Some(value), |it| {
            Some(Loop::of(it.def()?)?.inits()[it.number()])
        });
        let is_handed_on =
            |op: Op| op == end || op.kind() == Kind::For && op.block() == looped.block();
        chain.last().is_some_and(|it| looped.args().contains(&it))
            && value.uses().iter().all(|at| is_handed_on(at.op))
    };
    let mut shared = pieces.iter().flat_map(|&at| ops[at].results()).chain(looped.args());
    let is_free = |terms: Terms| terms.tests.is_empty();
    if !shared.all(is_sum)
        || Tapes::are_used_by(looped.0)
        || holds_buffers(looped)
        || !Terms::of(looped, looped, aliases).is_some_and(is_free)
    {
        return;
    }

    let (b, mut sums) = (Builder::before(looped.0), looped.inits());
    for &own in &pieces {
        let copy = Loop(b.copy(looped.0, &mut Mapping::default()));
        sums.iter().enumerate().for_each(|(at, &sum)| copy.set_init(at, sum));
        for (at, op) in copy.block().body().into_iter().enumerate().rev().filter(|it| it.0 != own) {
            if pieces.contains(&at) {
                op.replace_with(&Loop::of(op).map_or_else(Vec::new, Loop::inits));
            } else if !op.results().into_iter().any(Value::is_used) {
                op.erase();
            }
        }
        // A sum that this piece adds nothing to goes round it.
        let keep: Vec<_> =
            copy.args().into_iter().zip(copy.yields()).map(|it| it.0 != it.1).collect();
        let mut results = copy.0.keep_results(&keep).results().into_iter();
        sums.iter_mut()
            .zip(keep)
            .filter(|it| it.1)
            .for_each(|(sum, _)| *sum = results.next().expect("it is kept"));
    }
    looped.0.replace_with(&sums);
}
