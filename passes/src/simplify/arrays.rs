//! Identities of arrays.
//!
//! None makes a read use an older version of an array than it did: that version would have to be
//! kept, which is a copy.

use super::{Rule, sole};
use dxir_dialects::Kind::*;
use dxir_dialects::{Builder, Contraction, Op, Value};

pub(super) const RULES: &[Rule] = &[
    // An update keeps the length.
    (&[Dim], |b, op| {
        let array = op.operand(0);
        (array.length_source() != array || array.def_of(Splat).is_some()).then(|| b.length(array))
    }),
    // a[i] = x; a[i] is x, also past updates of other elements
    (&[Extract], |b, op| known_element(b, op.operand(0), op.operand(1))),
    // a[i] += y is a[i] = x + y, where a[i] is known to be x and a is short
    (&[Accumulate], |b, op| {
        let (array, index) = (op.operand(1), op.operand(2));
        (array.ty().length()? <= 16 && index.as_int().is_some()).then_some(())?;
        Some(b.insert(sum(b, known_element(b, array, index)?, op.operand(0)), array, index))
    }),
    // select(c, a, b)[i] = if c { a[i] } else { b[i] }, which keeps the cotangents of a and b apart
    (&[Extract, Dim], |b, op| {
        let choice = op.operand(0).def_of(Select)?;
        let is_kept = |array: &Value| {
            array.uses().iter().all(|at| matches!(at.op.kind(), Extract | Dim | Select))
        };
        let read = |b: Builder, side| {
            vec![b.copy_onto(op, &[choice.operand(side), op.operand(1)], |ty| ty).value()]
        };
        let is_plain = choice.operands()[1..].iter().chain([&choice.value()]).all(is_kept);
        is_plain.then(|| b.if_else(choice.operand(0), |b| read(b, 1), |b| read(b, 2))[0])
    }),
    // A contraction of a factor that is all present needs no mask, and one that is all absent adds nothing.
    (&[Contract], |b, op| {
        let parts = Contraction::of(op);
        Some(match parts.present?.repeated(b)?.as_int()? {
            0 => parts.sum.array,
            _ => Contraction { present: None, ..parts }.build(b).value(),
        })
    }),
    // Where nothing is marked, no mark is carried along.
    (&[Contract], |b, op| {
        (op.operand(0).repeated(b)?.as_int()? == 0).then(|| op.operand(Contraction::SUM))
    }),
    // a[i] = a[i] does nothing
    (&[Insert], |_, op| {
        (op.operand(0).def_of(Extract)?.operands() == op.operands()[1..]).then(|| op.operand(1))
    }),
    // a[i] = x; a[i] = y is a[i] = y
    (&[Insert], |b, op| {
        let earlier = same_element(op, Insert)?;
        Some(b.insert(op.operand(0), earlier.operand(1), op.operand(2)))
    }),
    // a[i] += 0 does nothing
    (&[Accumulate], |_, op| (op.operand(0).as_float()? == 0.0).then(|| op.operand(1))),
    // a[i] = x; a[i] += y is a[i] = x + y
    (&[Accumulate], |b, op| {
        let earlier = same_element(op, Insert)?;
        Some(b.insert(sum(b, earlier.operand(0), op.operand(0)), earlier.operand(1), op.operand(2)))
    }),
    // a[i] += x; a[i] += y is a[i] += x + y
    (&[Accumulate], |b, op| {
        let earlier = same_element(op, Accumulate)?;
        Some(b.accumulate(
            sum(b, earlier.operand(0), op.operand(0)),
            earlier.operand(1),
            op.operand(2),
        ))
    }),
];

/// The update just before `op`, if it is of this kind and of the same element.
fn same_element(op: Op, kind: dxir_dialects::Kind) -> Option<Op> {
    sole(op.operand(1), kind)
        .filter(|earlier| earlier.operand(2) == op.operand(2) && earlier.block() == op.block())
}

fn sum(b: Builder, first: Value, second: Value) -> Value {
    if first.as_float() == Some(0.0) { second } else { b.add(first, second) }
}

fn known_element(b: Builder, mut array: Value, index: Value) -> Option<Value> {
    /// Enough for the small arrays that stand for points and states.
    const MAX_UPDATES: usize = 64;

    for _ in 0..MAX_UPDATES {
        let op = array.def()?;
        let position = || usize::try_from(index.as_int()?).ok();
        match op.kind() {
            Insert if op.operand(2) == index => return Some(op.operand(0)),
            Insert | Accumulate if op.operand(2).as_int()? != index.as_int()? => {
                array = op.operand(1)
            }
            Splat => return Some(op.operand(0)),
            FromElements => return op.operands().get(position()?).copied(),
            Constant => {
                let constant = array.constant()?;
                return Some(b.constant(
                    constant.splat().or_else(|| constant.elements().get(position()?).copied())?,
                ));
            }
            _ => return None,
        }
    }
    None
}
