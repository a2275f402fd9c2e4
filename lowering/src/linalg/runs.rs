//! Keeps long runs of updates of one array out of upstream's analysis, whose time grows with the
//! cube of their length.
//!
//! The first update of a run gives an array that has a buffer of its own. If nothing sees that array
//! or a later version but the reads before the next update, the rest can work on the buffer.

use dxir_dialects::{Block, Builder, Kind, Op, Value};
use std::collections::HashMap;

/// A shorter run costs the analysis little, and may fold in ways that stores do not.
const MIN_RUN: usize = 8;

pub(super) fn shorten(module: Op) {
    let blocks: Vec<_> = module.walk().into_iter().flat_map(Op::blocks).collect();
    for block in blocks {
        runs(block).iter().filter(|run| run.len() >= MIN_RUN).for_each(|run| store(run));
    }
}

/// The runs of `tensor.insert` in a block.
fn runs(block: Block) -> Vec<Vec<Op>> {
    let ops = block.ops();
    let order: HashMap<_, _> = ops.iter().copied().zip(0..).collect();
    let is_last_use = |update: Op| {
        let is_earlier_read = |op: Op| {
            let place = op.ancestors().find_map(|around| order.get(&around));
            op.kind() == Kind::Extract && place.is_some_and(|&place| place < order[&update])
        };
        update.operand(1).uses().iter().all(|at| at.op == update || is_earlier_read(at.op))
    };
    let (mut runs, mut ends) = (Vec::<Vec<Op>>::new(), HashMap::<Value, usize>::new());
    for &update in ops.iter().filter(|op| op.kind() == Kind::Insert) {
        let run =
            ends.get(&update.operand(1)).copied().filter(|_| is_last_use(update)).unwrap_or_else(
                || {
                    runs.push(Vec::new());
                    runs.len() - 1
                },
            );
        runs[run].push(update);
        ends.insert(update.value(), run);
    }
    runs
}

fn store(run: &[Op]) {
    let (array, last) = (run[0].value(), run[run.len() - 1]);
    let buffer = Builder::after(run[0]).buffer_of(array);
    for &update in &run[1..] {
        for read in update
            .operand(1)
            .uses()
            .into_iter()
            .map(|at| at.op)
            .filter(|op| op.kind() == Kind::Extract)
        {
            read.replace_with(&[Builder::before(read).load(buffer, &[read.operand(1)])]);
        }
        Builder::before(update).store(update.operand(0), buffer, &[update.operand(2)]);
    }
    last.value().replace_with(array);
    run[1..].iter().rev().for_each(|update| update.erase());
}
