//! Tells the lowering for a GPU which column of which [value](crate::device) each argument and each
//! result is.

use crate::device::{Resident, Role};
use crate::expand::Passing;
use crate::interface::{Input, Interface, Root};
use crate::layout::{Slot, Step, UNEVEN};
use crate::model::Ty;
use dxir_dialects::{Attr, Builder, Func, Kind, Op};
use dxir_lowering::native::{Column, describe};

/// Whether the items of a batch may give rows of different lengths. A call on the GPU cannot start over
/// in another layout. A check of that which has left its loop does not depend on the item, and holds.
pub fn may_be_uneven(func: Func) -> bool {
    let is_it = |op: &Op| op.attr("message").and_then(Attr::string).as_deref() == Some(UNEVEN);
    func.0
        .find(Kind::Assert)
        .into_iter()
        .filter(is_it)
        .any(|op| op.ancestors().any(|it| it.kind().is_loop()))
}

/// Changes `func` to give every column of its results, and says how each input is passed.
pub fn bind(func: Func, interface: &Interface) -> Vec<Passing> {
    let (residents, results) = (interface.residents(), interface.results());
    let (args, end) = (func.block().args(), func.block().terminator());
    let column = |value: usize, path: &[Step]| {
        let number = residents[value].columns().iter().position(|it| it == path);
        let number = number.expect("each slot is a column");
        Column { value, number, is_on_host: false, is_in_place: false }
    };
    let is_changed = |input: usize| {
        let is_its = |(at, (slot, _)): (usize, &(Slot, _))| {
            interface.former(slot) == Some(input) && end.operand(at) != args[input]
        };
        results.iter().enumerate().any(is_its)
    };
    // An integer by itself is mostly a size. One that each call changes is a count of steps, which as
    // an argument of kernels would keep their graph from being replayed as it is.
    let argument = |(at, Input { root, slot, .. }): (usize, &Input)| {
        let is_it =
            |it: &Resident| matches!(it.role, Role::Param(param) if *root == Root::Param(param));
        let is_on_host = slot.is_shape() && !matches!(slot.path.last(), Some(Step::Tag(_)))
            || !slot.is_array() && !slot.prim.is_float() && !is_changed(at);
        Some(Column { is_on_host, ..column(residents.iter().position(is_it)?, &slot.path) })
    };
    let arguments: Vec<_> = interface.inputs.iter().enumerate().map(argument).collect();

    let keeps_length = |at: usize| {
        let (slot, _) = &results[at];
        let Some(input) = interface.former(slot) else { return false };
        let Root::Param(param) = interface.inputs[input].root else { return false };
        let is_kept = |axis| end.operand(at + axis) == args[input + axis];
        match slot.split().0 {
            _ if slot.size().is_some() || end.operand(at).length_source() == args[input] => true,
            [.., Step::Entries(nd)] => (1..=nd.rank).all(is_kept),
            [_] => {
                slot.row_size().is_some()
                    && matches!(interface.wrapper.params[param], Ty::Array(..))
            }
            _ => false,
        }
    };
    let result = |slot: &Slot| {
        let path = if slot.is_width() {
            [slot.owner(), &[Step::Lengths]].concat()
        } else {
            slot.path.clone()
        };
        let within = |(value, it): (usize, &Resident)| {
            Some(column(value, path.strip_prefix(&it.output.as_ref()?[..])?))
        };
        residents.iter().enumerate().find_map(within)
    };
    let own = |(at, (slot, _)): (usize, &(Slot, _))| {
        Some(Column { is_in_place: keeps_length(at), ..result(slot)? })
    };
    let mut outputs: Vec<_> = results.iter().enumerate().map(own).collect();

    let (b, mut values, slots) =
        (Builder::before(end), end.operands(), interface.layout.slots(&interface.outputs));
    let position =
        |path: &[Step]| results.iter().position(|it| it.0.path == path).expect("it is passed");
    let length = |slot: &Slot| match slot.implied {
        Some((array, row)) => {
            b.div(b.length(end.operand(position(&slots[array].path))), b.index(row))
        }
        None => end.operand(position(&slot.path)),
    };
    for slot in &slots {
        if slot.implied.is_some_and(|(array, _)| !keeps_length(position(&slots[array].path))) {
            values.push(length(slot));
            outputs.push(result(slot));
        } else if slot.is_width() {
            // Even rows have one length, which each of them gets.
            let extent = |(at, step): (usize, &Step)| match *step {
                Step::Each(Some(fixed)) => Some(b.index(fixed)),
                Step::Each(None) => slots
                    .iter()
                    .find(|it| it.is_length() && it.owner() == &slot.path[..at])
                    .map(length),
                _ => None,
            };
            let rows =
                slot.path.iter().enumerate().filter_map(extent).reduce(|all, it| b.mul(all, it));
            let width = length(slot);
            values[position(&slot.path)] = b.splat(width.ty().batched(), width, rows);
        }
    }
    end.set_operands(&values);
    func.redeclare(&values.iter().map(|value| value.ty()).collect::<Vec<_>>());
    describe(func, &arguments, &outputs);
    arguments.iter().map(|it| it.map_or(Passing::Flat, |_| Passing::Device)).collect()
}
