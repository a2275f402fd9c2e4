//! Lets a buffer take the place of one of the same size that is no longer needed, so that a pass of a
//! loop touches as little memory as it can.

use dxir_dialects::{Block, Kind, Op, Result, Value};
use std::collections::HashMap;

pub(super) fn reuse(module: Op) -> Result {
    // In lanes, a buffer that all share would become one for each.
    let is_in_lanes = |op: &Op| op.ancestors().any(|op| op.kind() == Kind::Generic);
    let loops = module.walk().into_iter().filter(|op| op.kind().is_loop() && !is_in_lanes(op));
    loops.flat_map(Op::blocks).collect::<Vec<_>>().into_iter().for_each(reuse_in);
    Ok(())
}

fn reuse_in(block: Block) {
    let ops = block.ops();
    let allocs = ops.iter().filter(|op| op.kind() == Kind::Alloc && op.operand_count() == 1);
    let positions: HashMap<_, _> = ops.iter().copied().zip(0..).collect();
    let position = |op: Op| op.ancestors().find_map(|op| positions.get(&op).copied());
    let life = |&alloc: &Op| {
        let users = users(alloc.value())?.into_iter().filter_map(position);
        Some((alloc, users.clone().min()?, users.max()?))
    };
    let mut lives: Vec<(Op, usize, usize)> = allocs.filter_map(life).collect();
    lives.sort_by_key(|life| life.1);

    // A buffer that is made ahead of another's first use is there for all its uses.
    let mut kept: Vec<(Op, usize)> = Vec::new();
    for (alloc, first, last) in lives {
        let is_free = |&&mut (other, end): &&mut (Op, usize)| {
            end < first
                && other.value().ty() == alloc.value().ty()
                && other.operands() == alloc.operands()
        };
        // The one that was used last is the likeliest to be in a cache.
        match kept.iter_mut().filter(is_free).max_by_key(|free| free.1) {
            Some(free) => {
                alloc.replace_with(&[free.0.value()]);
                free.1 = last;
            }
            None => kept.push((alloc, last)),
        }
    }
}

/// The ops that touch a buffer, unless one of them hands it on under another name.
fn users(buffer: Value) -> Option<Vec<Op>> {
    let mut all = Vec::new();
    for op in buffer.uses().into_iter().map(|at| at.op) {
        match op.kind() {
            Kind::Subview => all.extend(users(op.value())?),
            Kind::Load
            | Kind::Store
            | Kind::AtomicRmw
            | Kind::Fill
            | Kind::Copy
            | Kind::Generic => {}
            Kind::MemDim | Kind::ContractInto | Kind::RoutineInto => {}
            _ => return None,
        }
        all.push(op);
    }
    Some(all)
}
