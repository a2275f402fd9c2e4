//! Gives a point whose work is loops, such as a row of a softmax, several lanes of a warp.
//!
//! The lanes share the passes of its innermost parallel loops. They all run the rest, and so keep
//! the same values, but only the first writes there.

use crate::gpu::aliases::Aliases;
use crate::gpu::grid::{Group, WARP, identity, is_below, is_sound, is_zero, when};
use crate::gpu::independence::{Terms, accesses};
use dxir_dialects::{Block, Builder, IntCmp, Kind, Loop, Scalar, Sign, Value};

/// A loop of fewer passes is left to one lane.
const MIN_PASSES: usize = 8;

/// With so many points, threads that read side by side are worth more than lanes that do not.
const MANY_POINTS: usize = 1 << 13;

pub(super) fn is_long(looped: &Loop) -> bool {
    looped.most_passes().is_none_or(|count| count >= MIN_PASSES)
}

/// The loops in `block` to share.
pub(super) fn choose(block: Block, root: Loop, aliases: &Aliases) -> Vec<(Loop, Terms)> {
    let mut chosen = Vec::new();
    for op in block.body() {
        let known = chosen.len();
        chosen.extend(op.blocks().into_iter().flat_map(|block| choose(block, root, aliases)));

        if let Some(looped) = Loop::of(op).filter(is_long).filter(|_| chosen.len() == known) {
            let terms = Terms::of(looped, root, aliases).filter(|terms| terms.deferred.is_empty());
            chosen.extend(terms.map(|terms| (looped, terms)));
        }
    }
    chosen
}

/// The logarithm of the lanes that a point gets: enough for the longest of the shared loops.
pub(super) fn shift(b: Builder, shared: &[(Loop, Terms)], root: Loop, points: Value) -> Value {
    let count = |it: Loop| if it.count().is_inside(root.0) { b.index(WARP) } else { it.count() };
    let counts = shared.iter().map(|it| count(it.0));
    let Some(most) = counts.reduce(|most, it| b.apply(Kind::MaxUi, &[most, it])) else {
        return b.index(0);
    };
    let shift = (0..WARP.ilog2()).fold(b.index(0), |shift, bit| {
        let is_longer = b.cmpi(IntCmp::Ugt, most, b.index(1 << bit));
        b.add(shift, b.cast(is_longer, Sign::Unsigned, Scalar::Index))
    });
    let runs_along = |looped: Loop| {
        let mut all = accesses(looped.0).into_values().flatten();
        all.any(|access| matches!(looped.stride(access.index), Some(1 | -1)))
    };
    match shared.iter().any(|it| runs_along(it.0)) {
        true => shift,
        false => b.select(is_below(b, points, b.index(MANY_POINTS)), shift, b.index(0)),
    }
}

/// Rewrites the body of `point` for a group.
pub(super) fn share(point: Loop, shared: &[(Loop, Terms)], group: Group) {
    for store in point.0.find(Kind::Store) {
        if !shared.iter().any(|it| it.0.0.contains(store)) {
            let (before, after) = (Builder::before(store), Builder::after(store));
            group.wait(before);
            when(after, is_zero(after, group.lane), |b| b.adopt(store));
            group.wait(after);
        }
    }
    for (looped, Terms { reductions: kinds, .. }) in shared {
        let (before, after, inits) =
            (Builder::before(looped.0), Builder::after(looped.0), looped.inits());
        looped.0.set_operand(0, group.lane);
        looped.0.set_operand(2, group.size);
        let (writes, checks) = (looped.0.holds(Kind::Store), looped.0.holds(Kind::Assert));
        if writes {
            group.wait(before);
        }
        if writes || checks {
            group.wait(after);
        }
        // What follows may rely on the checks of all lanes.
        if checks {
            after.assert(is_sound(after), "", &[]);
        }
        let uses: Vec<_> = looped.0.results().into_iter().map(Value::uses).collect();
        let sums = group.reduce(after, kinds, &looped.0.results());
        for (at, uses) in uses.into_iter().enumerate() {
            looped.set_init(at, identity(before, kinds[at], inits[at].ty()));
            let total = after.apply(kinds[at], &[inits[at], sums[at]]);
            uses.into_iter().for_each(|it| it.op.set_operand(it.operand, total));
        }
    }
}
