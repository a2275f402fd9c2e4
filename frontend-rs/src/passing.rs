//! Spares the wrapper the copy of an array that Rust does not lay out flat, where the derived code
//! allows it.

use crate::expand::Passing;
use crate::interface::{Input, Interface, Root};
use crate::layout::{Slot, Step, UNEVEN};
use dxir_dialects::{Arithmetic, Attr, Builder, Func, Kind, Loop, Op, Scalar, Sign, Value};
use dxir_lowering::native;

/// Decides how each input is passed, and changes `func` to match.
pub fn choose(func: Func, interface: &mut Interface) -> Vec<Passing> {
    interface.in_place = overwritten(func, interface);
    let args = func.block().args();
    let choose = |(at, (input, &array)): (usize, (&Input, &Value))| {
        // A buffer is checked against its parameter's arrays.
        let has_buffer =
            matches!(input.root, Root::Param(at) if interface.chain.buffers().contains(&at));
        match input.slot.split().1 {
            _ if interface.in_place.iter().any(|pair| pair.0 == at) => Passing::InPlace,
            [Step::Each(None), fields @ ..] if are_fields(fields) && suits_a_stride(array) => {
                add_stride(func, array);
                Passing::Strided
            }
            [_, _, ..] if !array.is_used() && !has_buffer => Passing::Unread,
            _ => Passing::Flat,
        }
    };
    let passing = interface.inputs.iter().zip(&args).enumerate().map(choose).collect();
    func.redeclare(&func.signature().1);
    let pairs =
        interface.in_place.iter().flat_map(|&(input, at)| [args[input].number() as i64, at as i64]);
    func.0
        .set_attr(native::IN_PLACE, Builder::before(func.0).i64s_attr(&pairs.collect::<Vec<_>>()));
    passing
}

/// The arrays of floats in `&mut` parameters that are known to keep their shapes. One of several axes shows
/// by NaNs that a panic left it half written. A slice or a `Vec` must come through a panic as it was.
fn overwritten(func: Func, interface: &Interface) -> Vec<(usize, usize)> {
    // Then the wrapper may need the old values after the call has begun.
    let may_start_over = |op: &Op| {
        op.kind() == Kind::Callback
            || op.attr("message").and_then(Attr::string).as_deref() == Some(UNEVEN)
    };
    if interface.reruns || func.0.walk().iter().any(may_start_over) {
        return Vec::new();
    }
    let (results, end) = (interface.results(), func.block().terminator());
    let pair = |(at, (slot, _)): (usize, &(Slot, _))| {
        let input = interface.former(slot).filter(|&it| interface.inputs[it].prim.is_float())?;
        let sides = |after| (func.block().arg(input + after), end.operand(at + after));
        let is_kept = match slot.split().0.last() {
            Some(Step::Entries(nd)) => (1..=nd.rank).map(sides).all(|(old, new)| old == new),
            _ if slot.is_flat() && slot.size().is_none() => {
                let (old, new) = sides(0);
                native::is_updated_last(func, old, new)
            }
            _ => false,
        };
        is_kept.then_some((input, at))
    };
    results.iter().enumerate().filter_map(pair).collect()
}

fn are_fields(steps: &[Step]) -> bool {
    !steps.is_empty() && steps.iter().all(|step| matches!(step, Step::Field(_) | Step::Member(..)))
}

/// Whether an array is only read, and by no counted loop from one element to the next. For such a
/// loop a copy pays, since it can then load whole vectors.
fn suits_a_stride(array: Value) -> bool {
    let is_swept = |read: Op| {
        let looped = read.ancestors().find_map(Loop::of).filter(|looped| looped.is_counted());
        looped.is_some_and(|looped| looped.stride(read.operand(1)) == Some(1))
    };
    let suits = |op: Op| op.kind() == Kind::Dim || op.kind() == Kind::Extract && !is_swept(op);
    array.uses().into_iter().all(|at| suits(at.op))
}

/// Follows an argument with a count and a stride, and reads its elements that far apart.
fn add_stride(func: Func, array: Value) {
    let index = Builder::before(func.0).ty(Scalar::Index);
    let [count, stride] =
        [1, 2].map(|after| func.block().insert_arg(array.number() + after, index, array.loc()));
    for op in array.uses().into_iter().map(|at| at.op) {
        if op.kind() == Kind::Dim {
            op.replace_with(&[count]);
        } else {
            let b = Builder::before(op);
            op.set_operand(1, b.exact(Arithmetic::Mul, Sign::Unsigned, op.operand(1), stride));
        }
    }
}
