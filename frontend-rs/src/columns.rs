//! Tells the lowering for a GPU which column of which [value](crate::device) each argument and each
//! result is.

use crate::device::{Resident, Role};
use crate::expand::Passing;
use crate::interface::{Input, Interface, Root};
use crate::layout::{Slot, Step};
use crate::model::Ty;
use dxir_dialects::{Builder, Func};
use dxir_lowering::native::{Column, describe};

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
        let within = |(value, it): (usize, &Resident)| {
            Some(column(value, slot.path.strip_prefix(&it.output.as_ref()?[..])?))
        };
        residents.iter().enumerate().find_map(within)
    };
    let own = |(at, (slot, _)): (usize, &(Slot, _))| {
        Some(Column { is_in_place: keeps_length(at), ..result(slot)? })
    };
    let mut outputs: Vec<_> = results.iter().enumerate().map(own).collect();

    let (b, mut values, slots) =
        (Builder::before(end), end.operands(), interface.layout.slots(&interface.outputs));
    for slot in &slots {
        let Some((array, row)) = slot.implied else { continue };
        let at =
            results.iter().position(|it| it.0.path == slots[array].path).expect("it is passed");
        if !keeps_length(at) {
            values.push(b.div(b.length(values[at]), b.index(row)));
            outputs.push(result(slot));
        }
    }
    end.set_operands(&values);
    func.redeclare(&values.iter().map(|value| value.ty()).collect::<Vec<_>>());
    describe(func, &arguments, &outputs);
    arguments.iter().map(|it| it.map_or(Passing::Flat, |_| Passing::Device)).collect()
}
