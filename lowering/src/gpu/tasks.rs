//! Puts the device's work into launches.
//!
//! A scalar that one launch gives another goes through a *cell*, a buffer of one element that is
//! written once. Cheap arithmetic on cells is done again in each launch that needs it. Whatever the
//! host still needs of the device after that, it has to wait for.

use super::aliases::written;
use super::grid::Grid;
use super::memory::{Private, tapes::Tapes};
use super::placement::{Placement, Role};
use super::{host, nest};
use dxir_dialects::analysis::slice;
use dxir_dialects::{Block, Builder, Func, Kind, Loop, Mapping, Op, Value};
use indexmap::IndexSet;
use std::collections::{HashMap, HashSet};

/// The most ops that a launch does again for one value.
const MAX_REPEATED: usize = 24;

pub(super) fn distribute(func: Func) {
    let mut placement = Placement::of(func);
    let mut carriers = func.0.walk();
    carriers.retain(|&op| placement.role(op) == Role::Control);
    if carriers.into_iter().filter(|&op| carry_in_cells(op, &placement)).count() > 0 {
        placement = Placement::of(func);
    }
    let changed = func.block().body().into_iter().flat_map(written);
    let changed = changed.map(|it| placement.aliases.family(it)).collect();
    let (tapes, repeated) = (Tapes::new(func), HashMap::new());
    let mut tasks = Tasks { placement, changed, tapes, repeated, pending: IndexSet::new() };
    tasks.visit(func.block());
    tasks.tapes.finish();
    func.0.find(Kind::Launch).into_iter().for_each(|launch| tasks.repeat_in(launch));
    for op in func.0.walk().into_iter().rev() {
        let is_idle = op.kind().is_elementwise() || matches!(op.kind(), Kind::Load | Kind::MemDim);
        if is_idle && !op.results().into_iter().any(Value::is_used) {
            op.erase();
        }
    }
    host::transfer(func, &tasks.placement);
}

/// Keeps in buffers the device's scalars that a loop or a branch of the host hands on. Says whether
/// there were any.
fn carry_in_cells(op: Op, placement: &Placement) -> bool {
    let (looped, before, after) = (Loop::of(op), Builder::before(op), Builder::after(op));
    let is_flag = |at| at == 0 && looped.is_some_and(Loop::may_stop);
    let stays = |it: Value| {
        it.ty().scalar().is_none() || !placement.is_on_device(it) || is_flag(it.number())
    };
    let keep: Vec<_> = op.results().into_iter().map(stays).collect();
    if !keep.contains(&false) {
        return false;
    }
    let first = before.index(0);
    for at in (0..keep.len()).filter(|&at| !keep[at]) {
        let cell = host::cell(before, op.result(at).ty());
        if let Some(looped) = looped {
            before.store(looped.inits()[at], cell, &[first]);
            looped.args()[at]
                .replace_with(Builder::at_start(looped.block(), before.loc()).load(cell, &[first]));
        }
        for block in op.blocks() {
            Builder::before(block.terminator()).store(block.yields()[at], cell, &[first]);
        }
        op.result(at).replace_with(after.load(cell, &[first]));
    }
    op.keep_results(&keep);
    true
}

struct Tasks {
    placement: Placement,
    /// The families of buffers that anything writes.
    changed: HashSet<Value>,
    tapes: Tapes,
    /// The ops that launches do again, each with the number of such ops that it takes.
    repeated: HashMap<Op, usize>,
    /// Ops that wait for a launch of one thread.
    pending: IndexSet<Op>,
}

impl Tasks {
    fn visit(&mut self, block: Block) {
        for op in block.body() {
            let is_pending = |it: &Value| it.def().is_some_and(|def| self.pending.contains(&def));
            let follows = !self.pending.is_empty() && op.inputs().iter().any(is_pending);
            match self.placement.role(op) {
                role @ (Role::Serial | Role::Parallel) if Tapes::are_used_by(op) => {
                    self.flush(op);
                    let next = op.next().expect("a block ends in a terminator");
                    let ops = self.tapes.resolve(op);
                    match role {
                        Role::Parallel => self.spread(Loop(op)),
                        _ => self.pending.extend(ops.device),
                    }
                    self.flush(ops.end.unwrap_or(next));
                }
                Role::Serial => match self.cost(op).filter(|_| !follows) {
                    Some(cost) => _ = self.repeated.insert(op, cost),
                    None => _ = self.pending.insert(op),
                },
                Role::Parallel => {
                    self.flush(op);
                    self.spread(Loop(op));
                }
                Role::Control => {
                    self.flush(op);
                    op.blocks().into_iter().for_each(|block| self.visit(block));
                }
                Role::Host
                    if op.kind() == Kind::Tape && self.placement.is_on_device(op.value()) =>
                {
                    self.tapes.open(op);
                }
                // The pending ops move past this one, unless it changes what they may read.
                Role::Host
                    if follows
                        || op.kind() == Kind::ContractInto
                        || op.walk().iter().any(|it| it.kind() == Kind::Store) =>
                {
                    self.flush(op);
                }
                Role::Host => {}
            }
        }
        self.flush(block.terminator());
    }

    /// What it costs to do `op` again, if that can be done anywhere.
    fn cost(&self, op: Op) -> Option<usize> {
        let is_constant = || {
            let buffer = op.operand(0);
            let is_there = op.operand(1).as_int() == Some(0) && buffer.ty().length() == Some(1);
            let is_argument =
                buffer.def().is_none() && buffer.block().parent()?.kind() == Kind::Func;
            Some(
                is_there
                    && is_argument
                    && !self.changed.contains(&self.placement.aliases.family(buffer)),
            )
        };
        let is_cheap = op.is_speculatable() && !op.kind().is_elementary();
        let inputs = op.operands().into_iter().filter_map(|it| self.repeated.get(&it.def()?));
        let cost = 1 + inputs.sum::<usize>();
        (cost <= MAX_REPEATED && (is_cheap || op.kind() == Kind::Load && is_constant()?))
            .then_some(cost)
    }

    fn spread(&mut self, looped: Loop) {
        let (after, results) = (Builder::after(looped.0), looped.0.results());
        for (result, cell) in results.into_iter().zip(nest::launch(looped, &self.placement.aliases))
        {
            result.replace_with(self.read(after, cell));
        }
        looped.0.erase();
    }

    fn read(&mut self, b: Builder, cell: Value) -> Value {
        let value = b.load(cell, &[b.index(0)]);
        self.repeated.extend(value.def().map(|load| (load, 1)));
        value
    }

    /// Launches the pending ops just before `next`.
    fn flush(&mut self, next: Op) {
        let ops = std::mem::take(&mut self.pending);
        let Some(first) = ops.first() else { return };
        let b = Builder::before(next).with_loc(first.loc().unnamed());
        let branch = Grid::single(b, |b| ops.iter().for_each(|&op| b.adopt(op)));
        let grid = Grid::of(branch.parent().expect("it is in a launch"));
        let (before, end) =
            (Builder::before(grid.op), Builder::before(branch.blocks()[0].terminator()));
        for result in ops.iter().flat_map(|op| op.results()) {
            let uses: Vec<_> =
                result.uses().into_iter().filter(|at| !branch.contains(at.op)).collect();
            if !uses.is_empty() {
                let cell = host::cell(before, result.ty());
                end.store(result, cell, &[end.index(0)]);
                let copy = self.read(b, cell);
                uses.iter().for_each(|at| at.op.set_operand(at.operand, copy));
            }
        }
        let private = Private::of(before, branch, &self.placement.aliases, false);
        private.place(before, before.index(1), grid.thread);
    }

    /// Copies into a launch the constants and the repeated ops that it uses.
    fn repeat_in(&self, launch: Op) {
        let body = launch.blocks()[0];
        let is_repeated = |it: Value| {
            let is_it = |def: Op| def.kind() == Kind::Constant || self.repeated.contains_key(&def);
            !it.is_inside(launch) && it.def().is_some_and(is_it)
        };
        let (users, mut mapping) = (launch.walk().split_off(1), Mapping::default());
        let b = Builder::at_start(body, launch.loc());
        for op in slice(&users.iter().flat_map(|op| op.operands()).collect::<Vec<_>>(), is_repeated)
        {
            b.copy(op, &mut mapping);
        }
        users.iter().for_each(|op| op.set_operands(&mapping.get_all(&op.operands())));
    }
}
