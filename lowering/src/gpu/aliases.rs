//! Which buffers may be one.

use dxir_dialects::{Func, Kind, Loop, Op, Value};
use std::collections::HashMap;

/// The attribute of the op that makes a buffer of a tape's memory. It numbers the tape.
pub(super) const TAPE: &str = "dxir.tape";

/// A buffer as it was before any casts.
pub(super) fn uncast(mut buffer: Value) -> Value {
    while let Some(cast) = buffer.def_of(Kind::MemCast) {
        buffer = cast.operand(0);
    }
    buffer
}

/// The buffers of a function, in *families* that branches and loops join.
pub(super) struct Aliases(HashMap<Value, Value>);

impl Aliases {
    pub fn of(func: Func) -> Self {
        let (mut aliases, mut tapes) = (Self(HashMap::new()), HashMap::new());
        for op in func.0.walk() {
            for (at, result) in op.results().into_iter().enumerate() {
                if !result.ty().is_buffer() {
                    continue;
                }
                let mut others = Vec::from_iter(op.blocks().iter().map(|it| it.yields()[at]));
                others.extend(
                    Loop::of(op).into_iter().flat_map(|it| [it.inits()[at], it.args()[at]]),
                );
                if matches!(op.kind(), Kind::Select | Kind::MemCast) {
                    others.extend(op.operands().into_iter().filter(|it| it.ty().is_buffer()));
                }
                others.extend(op.attr(TAPE).map(|tape| *tapes.entry(tape.int()).or_insert(result)));
                for other in others {
                    let (own, theirs) = (aliases.family(result), aliases.family(other));
                    if own != theirs {
                        aliases.0.insert(own, theirs);
                    }
                }
            }
        }
        aliases
    }

    /// The buffer that stands for all of a family. A tape stands for itself.
    pub fn family(&self, buffer: Value) -> Value {
        let chain = std::iter::successors(Some(uncast(buffer)), |it| self.0.get(it).copied());
        chain.last().unwrap_or(buffer)
    }

    /// Whether two buffers that are both in scope may be one.
    pub fn may_alias(&self, first: Value, second: Value) -> bool {
        let [first, second] = [first, second].map(uncast);
        let is_newer = |new: Value, old: Value| {
            let makes = |op: &Op| matches!(op.kind(), Kind::Alloc | Kind::Output);
            new.def().filter(makes).is_some_and(|op| precedes(old, op))
        };
        first == second
            || self.family(first) == self.family(second)
                && !is_newer(first, second)
                && !is_newer(second, first)
    }
}

/// Whether `value` is in scope at `op`.
pub(super) fn precedes(value: Value, op: Op) -> bool {
    let mut around = op.ancestors().take_while(|op| op.kind() != Kind::Func);
    around.find(|op| op.block() == value.block()).is_some_and(|op| {
        value
            .def()
            .is_none_or(|def| std::iter::successors(def.next(), |it| it.next()).any(|it| it == op))
    })
}

/// The buffers and tapes that `op`, or one inside it, may change, and that are made outside it.
pub(super) fn written(op: Op) -> Vec<Value> {
    let changed = |it: Op| match it.kind() {
        Kind::ContractInto => vec![it.operand(2)],
        Kind::Load | Kind::VectorLoad | Kind::MemDim | Kind::MemCast => Vec::new(),
        // Any other use may hand the buffer on.
        _ => it.operands(),
    };
    let is_memory = |it: &Value| it.ty().is_buffer() || it.ty().taped().is_some();
    let all = op.walk().into_iter().flat_map(changed).filter(is_memory).map(uncast);
    all.filter(|it| !it.is_inside(op)).collect()
}
