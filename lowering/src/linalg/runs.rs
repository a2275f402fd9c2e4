//! Keeps long runs of accesses to one array out of upstream's analysis, whose time grows with the
//! square of the reads and the cube of the updates.
//!
//! In a *run*, each version of an array is only read, and then gives way to the next: by an update,
//! or by a branch or a loop that holds runs itself. So one buffer serves for all. Upstream still
//! decides whether that can be the buffer of the first version.

use dxir_dialects::{Block, Builder, Func, Kind, Loop, Op, Use, Value};
use indexmap::IndexMap;
use std::collections::{HashMap, HashSet};

/// Fewer accesses cost the analysis little, and may fold in ways that loads and stores do not.
const MIN_UPDATES: usize = 8;
const MIN_READS: usize = 64;

pub(super) fn shorten(func: Func) {
    let ops = func.0.walk();
    let finder = Finder { order: ops.iter().copied().zip(0..).collect() };
    let (mut runs, mut taken) = (Vec::new(), HashSet::new());
    for block in ops.into_iter().flat_map(Op::blocks) {
        let values = block.args().into_iter().chain(block.ops().into_iter().flat_map(Op::results));
        for first in values.filter(|value| value.ty().is_tensor()) {
            let mut later = Vec::new();
            if !taken.contains(&first) {
                finder.follow(first, block, &mut later);
            }
            if later.iter().filter_map(|version| version.def_of(Kind::Insert)).count()
                >= MIN_UPDATES
            {
                taken.extend(later.iter().copied());
                runs.extend(finder.last_use(first, block).map(|(start, _)| (first, start, later)));
            }
        }
    }

    let mut kept = IndexMap::<Op, Vec<bool>>::new();
    for (first, start, later) in runs {
        for version in &later {
            if let Some(merge) = version.def().filter(|op| op.kind() != Kind::Insert) {
                let all = || vec![true; merge.result_count()];
                kept.entry(merge).or_insert_with(all)[version.number()] = false;
            }
        }
        work_on_buffer(first, start, &later);
    }
    kept.into_iter().for_each(|(merge, keep)| _ = merge.keep_results(&keep));

    // Nothing writes to an argument's buffer, unless a result takes its place.
    let overwritten = super::overwrite::pairs(func);
    let mut args = func.block().args();
    args.retain(|&arg| arg.ty().is_tensor() && overwritten.iter().all(|pair| pair.0 != arg));
    for arg in args.into_iter().filter(|&arg| reads(arg).len() >= MIN_READS) {
        load(arg, Builder::at_start(func.block(), arg.loc().unnamed()).buffer_of(arg));
    }
}

struct Finder {
    /// The place of each op in the text.
    order: HashMap<Op, usize>,
}

impl Finder {
    /// Adds the versions after `version` to `later`, as far as the run goes in `block`. If it goes to
    /// the block's end, gives the position that it is yielded at.
    fn follow(&self, mut version: Value, block: Block, later: &mut Vec<Value>) -> Option<usize> {
        loop {
            let (op, uses) = self.last_use(version, block)?;
            let position = match uses[..] {
                [only] if only.op == op => Some(only.operand),
                _ => None,
            };
            let mut inner = Vec::new();
            version = match op.kind() {
                Kind::Yield | Kind::Continue => return position,
                Kind::Insert => op.value(),
                Kind::For | Kind::While => {
                    let (looped, position) = (Loop(op), position? - Loop(op).first_init());
                    let arg = looped.block().arg(1 + position);
                    inner.push(arg);
                    (self.follow(arg, looped.block(), &mut inner)? == position).then_some(())?;
                    op.result(position)
                }
                Kind::If => {
                    let [yes, no] = op.blocks()[..] else { return None };
                    let position = self.follow(version, yes, &mut inner)?;
                    (self.follow(version, no, &mut inner)? == position).then_some(())?;
                    op.result(position)
                }
                _ => return None,
            };
            later.extend(inner.into_iter().chain([version]));
        }
    }

    /// The last op of `block` that needs the elements of `array`, and the uses by it or inside it,
    /// if the ops before it only read them.
    fn last_use(&self, array: Value, block: Block) -> Option<(Op, Vec<Use>)> {
        let parent = block.parent();
        let in_block = |at: Use| {
            let around = at.op.ancestors().find(|op| op.parent() == parent)?;
            (at.op.kind() != Kind::Dim && around.block() == block).then_some((around, at))
        };
        let uses: Vec<_> = array.uses().into_iter().filter_map(in_block).collect();
        let last = uses.iter().map(|&(around, _)| around).max_by_key(|op| self.order[op])?;
        let (own, earlier): (Vec<_>, Vec<_>) = uses.into_iter().partition(|at| at.0 == last);
        let are_reads = earlier.iter().all(|(_, at)| at.op.kind() == Kind::Extract);
        are_reads.then(|| (last, own.into_iter().map(|(_, at)| at).collect()))
    }
}

/// Rewrites a run whose first step is `start`. Its branches and loops are left with unused results.
fn work_on_buffer(first: Value, start: Op, later: &[Value]) {
    let b = Builder::before(start);
    let uses = first.uses().into_iter().filter(|at| start.contains(at.op));
    let array = b.writable(first);
    uses.for_each(|at| at.op.set_operand(at.operand, array));

    let buffer = b.buffer_of(array);
    load(array, buffer);
    // The last version stays an array, which others may write to once it has been read.
    later[..later.len() - 1].iter().for_each(|&version| load(version, buffer));
    for version in later {
        version.replace_with(array);
        if let Some(update) = version.def_of(Kind::Insert) {
            Builder::before(update).store(update.operand(0), buffer, &[update.operand(2)]);
            update.erase();
        }
    }
}

fn reads(array: Value) -> Vec<Op> {
    array.uses().into_iter().map(|at| at.op).filter(|op| op.kind() == Kind::Extract).collect()
}

fn load(array: Value, buffer: Value) {
    for read in reads(array) {
        read.replace_with(&[Builder::before(read).load(buffer, &[read.operand(1)])]);
    }
}
