//! Spares a chain of elementwise steps its temporary arrays.
//!
//! Each step is emitted as a nest that fills an array, which is right whatever its closure does.
//! Once all uses are known, an array that one nest reads and nothing else is computed in there:
//!
//! ```text
//! for i { t[i] = f(a[i]) }
//! for i { sum += t[i] }        becomes        for i { sum += f(a[i]) }
//! ```

use super::{Window, is_one};
use crate::emit::places::Located;
use crate::emit::value::{Array, Column, Num, Val};
use dxir_dialects::{Block, Builder, Kind, Loop, Mapping, Op, Value};
use std::collections::HashMap;

#[derive(Default)]
pub struct Fusion {
    /// The arrays that a nest has filled. Unless that is one loop, the stride of each of its loops.
    made: HashMap<Value, Option<Vec<Vec<Num>>>>,
    /// Reads of those, in the order of the code, with the counters at which a nest wrote the entry.
    reads: Vec<(Op, Option<Vec<Value>>)>,
}

/// The tensor of a window that cannot be written to, if the window's array starts with it.
fn tensor(window: &Window) -> Option<Value> {
    match window.entries {
        Located::Value(Val::Array(Array {
            offset: None,
            column: Column::Scalars(data, _),
            ..
        })) => Some(data),
        _ => None,
    }
}

fn strides(window: &Window) -> Vec<Vec<Num>> {
    window.axes.iter().filter(|it| !is_one(it.extent)).map(|it| it.stride.clone()).collect()
}

impl Fusion {
    pub(super) fn made(&mut self, array: &Window, is_flat: bool) {
        let strides = Some(strides(array)).filter(|loops| !is_flat && loops.len() > 1);
        self.made.extend(tensor(array).map(|data| (data, strides)));
    }

    /// Whether it takes a nest of several loops to fuse with what made the entries of `window`.
    pub(super) fn is_nested(&self, window: &Window) -> bool {
        tensor(window).and_then(|data| self.made.get(&data)?.as_ref()) == Some(&strides(window))
    }

    /// Notes that a nest in `block` has read `entry`, so many strides along each axis.
    pub(super) fn read(&mut self, window: &Window, block: Block, steps: &[Num], entry: Num) {
        let (Some(data), Num::Ir(entry, _)) = (tensor(window), entry) else { return };
        let (Some(made), Some(read)) = (self.made.get(&data), entry.def_of(Kind::Extract)) else {
            return;
        };
        let repeats =
            window.axes.iter().any(|it| !is_one(it.extent) && it.moves == Num::bool(false));
        if repeats || data.block() != block {
            return;
        }
        let steps = window.axes.iter().zip(steps).filter(|it| !is_one(it.0.extent));
        let counters = steps.map(|(_, &steps)| match steps {
            Num::Ir(value, _) => Some(value),
            Num::Known(_) => None,
        });
        match (made, counters.collect::<Option<Vec<_>>>()) {
            (None, _) => self.reads.push((read, None)),
            (Some(loops), Some(counters))
                if window.offset.is_none()
                    && *loops == strides(window)
                    && loops.len() == counters.len() =>
            {
                self.reads.push((read, Some(counters)));
            }
            _ => {}
        }
    }

    /// Fuses. Nothing may hold on to a value of the IR afterwards.
    pub fn finish(self) {
        for (read, counters) in self.reads {
            let counters = counters.unwrap_or_else(|| vec![read.operand(1)]);
            let Some((loops, write)) = nest(read.operand(0), counters.len()) else { continue };
            let (b, mut mapping) = (Builder::before(read), Mapping::default());
            for (looped, counter) in loops.iter().zip(counters) {
                mapping.set(looped.counter(), counter);
                let last = looped.yields()[0].def();
                for op in looped.block().body().into_iter().filter(|&op| Some(op) != last) {
                    b.copy(op, &mut mapping);
                }
            }
            read.replace_with(&[mapping.get(write.operand(0))]);
            loops[0].0.erase();
        }
    }
}

/// The loops that fill `array`, and the write in them, if it has one use and they do nothing but
/// straight arithmetic.
fn nest(array: Value, depth: usize) -> Option<(Vec<Loop>, Op)> {
    let (mut loops, mut filled) = (Vec::new(), Some(array).filter(|it| it.uses().len() == 1)?);
    for _ in 0..depth {
        let looped = filled.def_of(Kind::For).filter(|op| op.result_count() == 1).map(Loop)?;
        filled = looped.yields()[0];
        loops.push(looped);
    }
    let is_straight = |op: Op| match op.kind() {
        Kind::Assert | Kind::Callback | Kind::Call => false,
        kind => !kind.is_loop() || loops.iter().any(|looped| looped.0 == op),
    };
    let write = filled.def_of(Kind::Insert)?;
    loops[0].0.walk().into_iter().all(is_straight).then_some((loops, write))
}
