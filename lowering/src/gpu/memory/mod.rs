//! Memory whose size the program does not give at once: a thread's own, and tapes between launches.

mod private;
pub(super) mod tapes;

pub(super) use private::Private;

use super::grid::{at_most, is_below, passes};
use dxir_dialects::{Builder, Kind, Loop, Op, Value};

/// The elements that a tape or an array has room for if only the device knows its size: in each of
/// many threads, and in one that is alone.
const ROOM_OF_MANY: usize = 1 << 14;
const ROOM_OF_ONE: usize = 1 << 22;

/// More than any card has, and little enough that its bytes can be counted.
const MAX_ROOM: usize = 1 << 36;

const NO_ROOM: &str = "a loop on the GPU needs more memory than the {} values that its thread has \
                       room for; give the loop a count that is the same for all items";

/// `count`, or `otherwise` if no card has room for that. The host computes a count also where a branch
/// keeps the device from using it, so `n - 1` may have wrapped round. A check must guard the room.
pub(super) fn plausible(b: Builder, count: Value, otherwise: usize) -> Value {
    b.select(is_below(b, count, b.index(MAX_ROOM)), count, b.index(otherwise))
}

/// How many times `push` can run while `scope` does, as the host can tell outside `task`. `room` stands
/// in where it cannot.
fn most_runs(b: Builder, push: Op, scope: Op, task: Op, room: usize) -> Value {
    let loops: Vec<_> =
        push.ancestors().take_while(|&op| op != scope).filter_map(Loop::of).collect();
    let is_known = |it: &Loop| !it.count().is_inside(task);
    let count = |it: &Loop| {
        if is_known(it) { it.count() } else { b.index(it.most_passes().unwrap_or(room)) }
    };
    let runs = plausible(b, passes(b, loops.iter().map(count)), room);
    if loops.iter().all(|it| is_known(it) && it.0.kind() == Kind::For) {
        runs
    } else {
        at_most(b, runs, room)
    }
}
