//! Fewer launches. Each costs more than a microsecond, however little it does, so those that do not
//! depend on each other become one, in which each has some of the blocks.

use super::aliases::{Aliases, written};
use super::grid::{Grid, is_below, when};
use super::{host, prepare};
use dxir_dialects::{Block, Builder, Func, Kind, Op, Scalar, Value};
use dxir_runtime::gpu_abi::Service;
use indexmap::{IndexMap, IndexSet};

/// The attribute that numbers the wave of a launch or a contraction.
pub(super) const WAVE: &str = "dxir.wave";

/// A kernel takes 4 KiB of arguments and 48 KiB of shared memory, of which a task has up to 2.
const MAX_WORDS: usize = 480;
const MAX_TASKS: usize = 20;

fn is_task(op: Op) -> bool {
    matches!(op.kind(), Kind::Launch | Kind::ContractInto)
}

struct Task {
    op: Op,
    used: Vec<Value>,
    written: IndexSet<Value>,
    may_fail: bool,
    wave: usize,
}

/// Gives each task the earliest wave that it can have. A launch is only recorded, so it may wait for
/// any of the host's work but that which itself needs the device.
pub(super) fn schedule(func: Func) {
    visit(func.block(), &Aliases::of(func), &mut 0);
}

fn visit(block: Block, aliases: &Aliases, waves: &mut usize) {
    let mut tasks = Vec::<Task>::new();
    for op in block.ops() {
        if is_task(op) {
            let used: Vec<_> = op.inputs().into_iter().filter(|it| it.ty().is_buffer()).collect();
            let written: IndexSet<_> = written(op).into_iter().collect();
            let meet = |used: &[Value], written: &IndexSet<Value>| {
                used.iter().any(|&it| written.iter().any(|&other| aliases.may_alias(it, other)))
            };
            // Any earlier check may be what keeps an access in bounds.
            let is_guarded = op.attr(prepare::FILL).is_none();
            let waits_for = |it: &&Task| {
                it.may_fail && is_guarded || meet(&used, &it.written) || meet(&it.used, &written)
            };
            let wave = tasks.iter().filter(waits_for).map(|it| it.wave + 1).max().unwrap_or(*waves);
            tasks.push(Task { op, used, written, may_fail: op.holds(Kind::Assert), wave });
            continue;
        }
        let waits = |it: Op| {
            is_task(it)
                || host::asks_for(it, Service::Download)
                || host::asks_for(it, Service::Release)
        };
        if op.next().is_none() || op.walk().into_iter().any(waits) {
            tasks.sort_by_key(|task| task.wave);
            let b = Builder::before(op);
            for task in tasks.drain(..) {
                task.op.move_before(op);
                task.op.set_attr(WAVE, b.int_attr(b.ty(Scalar::I64), task.wave as i64));
                *waves = task.wave + 1;
            }
            op.blocks().into_iter().for_each(|block| visit(block, aliases, waves));
        }
    }
}

/// The ops of each wave.
pub(super) fn all(func: Func) -> Vec<Vec<Op>> {
    let mut waves = IndexMap::<_, Vec<Op>>::new();
    for op in func.0.walk() {
        if let Some(wave) = op.attr(WAVE) {
            waves.entry((op.block(), wave.int())).or_default().push(op);
        }
    }
    waves.into_values().collect()
}

pub(super) fn merge(func: Func) {
    for wave in all(func) {
        let (mut group, mut words) = (Vec::new(), 0);
        for launch in wave {
            let size = |it: &Value| 1 + usize::from(it.ty().is_buffer());
            let own: usize = launch.inputs().iter().map(size).sum();
            if group.len() == MAX_TASKS || words + own > MAX_WORDS {
                join(&std::mem::take(&mut group));
                words = 0;
            }
            group.push(launch);
            words += own;
        }
        join(&group);
    }
}

fn join(launches: &[Op]) {
    let [_, .., last] = *launches else { return };
    let b = Builder::before(last);
    let total = launches.iter().map(|it| it.operand(0)).reduce(|sum, it| b.add(sum, it));
    let grid = Grid::new(b, total.expect("there are several"));
    let mut block = grid.block;
    for old in launches.iter().copied().map(Grid::of) {
        old.block.replace_with(block);
        old.thread.replace_with(grid.thread);
        let ops = old.op.blocks()[0].body();
        when(grid.b, is_below(grid.b, block, old.blocks), |b| {
            ops.into_iter().for_each(|op| b.adopt(op))
        });
        // For the blocks of the earlier tasks, this wraps round.
        block = grid.b.sub(block, old.blocks);
        old.op.erase();
    }
}
