//! Merges loops whose passes may run in any order.
//!
//! The return sweep of a sum then shares one loop with its forward sweep, and common subexpressions
//! do the rest: the data is read once, and nothing is computed twice.

use super::{hoist, sweeps};
use crate::simplify::{remove_dead, simplify};
use dxir_dialects::analysis::{Access, Mode, Slab, accesses, is_order_free};
use dxir_dialects::{Block, Builder, Func, Kind, Loop, Mapping, Op, Result, Value};
use rustc_hash::{FxBuildHasher, FxHashMap as HashMap, FxHashSet as HashSet};
use std::hash::BuildHasher;

/// A round fuses one level of nesting, and simplifying then shows the next.
const MAX_ROUNDS: usize = 8;

/// How many later loops of the same count are tried for each loop.
const MAX_PARTNERS: usize = 8;

/// How many ops of their block may lie between two such loops.
const MAX_DISTANCE: usize = 4000;

/// The most ops that two loops may hold together, unless one [`repeats`] the other. More would only
/// spill registers.
pub(super) const MAX_FUSED: usize = 2000;

pub(crate) fn fuse(func: Func) -> Result {
    // Folding would hide that a return sweep counts down, so those that can be are turned first.
    remove_dead(func);
    Loop::innermost_first(func.0).into_iter().for_each(|looped| _ = turn_upwards(looped));
    simplify(func)?;
    hoist(func)?;
    simplify(func)?;
    for _ in 0..MAX_ROUNDS {
        let mut changed = false;
        for looped in Loop::innermost_first(func.0) {
            changed |= turn_upwards(looped) || sweeps::tidy(looped);
        }
        // Turning a loop round leaves indices to fold before they can be compared.
        if !(changed || fuse_in(func.block())) {
            break;
        }
        simplify(func)?;
    }
    Ok(())
}

/// Runs a loop over `n - 1 - k` over `k` instead, if its order is free.
fn turn_upwards(looped: Loop) -> bool {
    let (counter, count) = (looped.counter(), looped.count());
    let [only] = counter.uses()[..] else { return false };
    let is_last = |last: Value| match last.def_of(Kind::SubI) {
        Some(op) => op.operand(0) == count && op.operand(1).as_int() == Some(1),
        None => last.as_int().is_some_and(|last| Some(last.wrapping_add(1)) == count.as_int()),
    };
    if only.op.kind() != Kind::SubI
        || only.operand != 1
        || !is_last(only.op.operand(0))
        || !is_order_free(looped)
    {
        return false;
    }
    only.op.loc().name().inspect(|name| counter.set_name(name));
    only.op.replace_with(&[counter]);
    true
}

/// Fuses the loops of `block`, or else those further in.
fn fuse_in(block: Block) -> bool {
    let mut changed = false;
    let mut loops: Vec<_> = block
        .body()
        .into_iter()
        .filter_map(Loop::of)
        .filter(|&looped| is_order_free(looped) && !looped.0.is_batch())
        .collect();
    for at in 0..loops.len() {
        let first = loops[at];
        let partners = (at + 1..loops.len()).filter(|&later| loops[later].count() == first.count());
        let partners = partners.take(MAX_PARTNERS).map(|later| (later, loops[later]));
        if let Some((later, followers)) = choose(first, partners.collect()) {
            followers.into_iter().rev().for_each(|op| op.move_after(loops[later].0));
            loops[later] = merge(first, loops[later]);
            changed = true;
        }
    }
    changed
        || block
            .body()
            .into_iter()
            .flat_map(Op::blocks)
            .fold(false, |any, inner| fuse_in(inner) | any)
}

/// The number of the first of `partners` that `first` may move down into, and the ops between the two that
/// must then follow both.
fn choose(first: Loop, mut partners: Vec<(usize, Loop)>) -> Option<(usize, Vec<Op>)> {
    let (is_nest, size) = (first.0.holds_loop(), first.0.walk().len());
    let pays = |second: Loop| match second.0.walk().len() {
        other if size + other <= MAX_FUSED => true,
        other => 2 * other >= size && repeats(second, first),
    };
    partners.retain(|&(_, it)| it.0.holds_loop() == is_nest && pays(it));
    // Reading an array after an op that overwrites it would take a copy.
    let is_read = |input: &Value| input.ty().is_tensor() && !input.is_fresh();
    let read: HashSet<_> = first.0.inputs().into_iter().filter(is_read).collect();
    let overwrites = |op: Op| {
        !matches!(op.kind(), Kind::Extract | Kind::Dim)
            && op.operands().iter().any(|array| read.contains(array))
    };
    let mut late: HashSet<_> = first.0.results().into_iter().collect();
    let (mut followers, mut chosen) = (Vec::new(), None);
    for op in std::iter::successors(first.0.next(), |op| op.next()).take(MAX_DISTANCE) {
        if partners.is_empty() || op.walk().into_iter().any(overwrites) {
            break;
        }
        let mut shared = op.inputs();
        shared.retain(|input| late.contains(input));
        if let Some(position) = partners.iter().position(|(_, it)| it.0 == op) {
            let (number, second) = partners.remove(position);
            if shared.iter().all(|&input| flows_pointwise(first, second, input)) {
                chosen = Some((number, followers.clone()));
                partners.truncate(position);
            }
        }
        if !shared.is_empty() {
            if !op.is_pure() {
                break;
            }
            late.extend(op.results());
            followers.push(op);
        }
    }
    chosen
}

/// Whether `second` seems to compute most of what `first` does, as a return sweep does that saves nothing.
/// However many such loops are fused, they stay within twice the size of the last.
fn repeats(second: Loop, first: Loop) -> bool {
    let (earlier, later) = (fingerprints(first), HashSet::from_iter(fingerprints(second)));
    2 * earlier.iter().filter(|it| later.contains(it)).count() >= earlier.len()
}

/// A hash of each op's formula, which tells values from outside apart, but no arguments of the loop's blocks.
fn fingerprints(looped: Loop) -> Vec<u64> {
    let hash = |input| (input, FxBuildHasher.hash_one(input));
    let mut hashes: HashMap<_, _> = looped.0.inputs().into_iter().map(hash).collect();
    let fingerprint = |op: Op| {
        let operands: Vec<_> = op.operands().iter().map(|it| hashes.get(it).copied()).collect();
        let hash = FxBuildHasher.hash_one((op.kind(), operands));
        hashes.extend(op.results().into_iter().map(|result| (result, hash)));
        hash
    };
    looped.0.walk().into_iter().map(fingerprint).collect()
}

/// Whether `value` is an array of which a pass of `second` needs only what the same pass of `first` left.
fn flows_pointwise(first: Loop, second: Loop, value: Value) -> bool {
    let read = |op: Op| {
        (op.kind() == Kind::Extract).then(|| Access { op, index: op.operand(1), mode: Mode::Read })
    };
    if value.def() != Some(first.0) || !value.ty().is_tensor() {
        return false;
    }
    let later = match value.uses()[..] {
        [only] if only.op == second.0 => accesses(second, only.operand - second.first_init()),
        ref uses => {
            uses.iter().filter(|at| second.0.contains(at.op)).map(|at| read(at.op)).collect()
        }
    };
    let both = accesses(first, value.number()).zip(later);
    both.is_some_and(|(made, later)| Slab::shared(&[(&made, first), (&later, second)]).is_some())
}

/// Builds one loop for both, in the place of `second`.
fn merge(first: Loop, second: Loop) -> Loop {
    let b = Builder::before(second.0);
    let body = b.detached();
    let add_arg = |old: Value| body.block().add_arg(old.ty(), old.loc());
    let old_args = first.block().args();
    let mut mapping =
        Mapping::of(&old_args, &old_args.iter().copied().map(add_arg).collect::<Vec<_>>());
    let mut inits = first.inits();
    let mut yields = body.copy_body(first.block(), &mut mapping);
    mapping.set_all(&first.0.results(), &yields);
    mapping.set(second.counter(), body.block().arg(0));

    // An array that `second` takes over from `first` keeps its place.
    let mut places = Vec::new();
    for (init, arg) in second.inits().into_iter().zip(second.args()) {
        if init.def() == Some(first.0) {
            mapping.set(arg, yields[init.number()]);
            places.push(init.number());
        } else {
            mapping.set(arg, add_arg(arg));
            places.push(inits.len());
            inits.push(init);
            yields.push(init);
        }
    }
    for (&place, yielded) in places.iter().zip(body.copy_body(second.block(), &mut mapping)) {
        yields[place] = yielded;
    }

    let fused = b.counted(first.count(), &inits, body.yield_(&yields));
    let results = fused.0.results();
    second.0.replace_with(&places.iter().map(|&place| results[place]).collect::<Vec<_>>());
    first.0.replace_with(&results[..first.0.result_count()]);
    fused
}
