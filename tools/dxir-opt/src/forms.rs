//! What IR each of DXIR's passes takes. The macros make no other, so the passes do not look: to them an
//! `f16` is no float, and would get no derivative.

use dxir_dialects::{Attr, Func, Kind, Op, Pass, Result, Type, Value};
use dxir_lowering::native::{IN_PLACE, UNSIZED};
use std::collections::HashSet;

/// How far a module must have come for a pass.
#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Any,
    /// Such a pass may run an op again or elsewhere, which would change what a buffer holds.
    Values,
    /// After the pass of this name, which leaves no tensors and no results.
    After(&'static str),
}

fn stage(pass: &Pass) -> Stage {
    match pass.name {
        name if dxir_passes::PASSES.iter().any(|it| it.name == name) => Stage::Values,
        "dxir-gpu-bufferize" => Stage::Values,
        name if name.starts_with("dxir-gpu-") => Stage::After("dxir-gpu-bufferize"),
        "dxir-multiversion" => Stage::After("dxir-bufferize"),
        _ => Stage::Any,
    }
}

/// The passes that compare the indices of a loop's loads and stores.
const ON_ACCESSES: [&str; 5] =
    ["dxir-outline-tasks", "dxir-raise", "dxir-to-linalg", "dxir-gpu-reshape", "dxir-gpu-launch"];

/// Refuses a module that `pass` is not made for.
pub fn check(pass: &Pass, module: Op) -> Result {
    let (name, stage) = (pass.name, stage(pass));
    let too_early = |op: Op| match stage {
        Stage::After(earlier) => Err(op.error(format!("run `{earlier}` before `{name}`"))),
        _ => Ok(()),
    };
    in_order(module)?;
    let mut seen = HashSet::new();
    for op in module.walk() {
        let values = op.blocks().into_iter().flat_map(|block| block.args()).chain(op.results());
        for ty in values.map(|value| value.ty()).filter(|&ty| seen.insert(ty)) {
            if !is_known(ty) {
                return Err(op.error(format!("DXIR's passes do not take `{ty}`: {KNOWN}")));
            } else if stage == Stage::Values && !is_tensor_or_scalar(ty) {
                return Err(op.error(format!("`{name}` takes scalars and tensors, not `{ty}`")));
            } else if ty.is_tensor() {
                too_early(op)?;
            }
        }
        match op.kind() {
            Kind::Module if op != module => {
                return Err(op.error("DXIR's passes do not look into a nested module"));
            }
            Kind::Dim | Kind::MemDim if !has_axis(op) => {
                return Err(op.error("the array has no such axis"));
            }
            Kind::Load | Kind::Store if ON_ACCESSES.contains(&name) && !is_plain_access(op) => {
                return Err(op.error(format!("in a loop, `{name}` takes only buffers of one axis")));
            }
            Kind::Generic if name.starts_with("dxir-gpu-") => {
                return Err(op.error(format!("`{name}` takes loops: leave out `dxir-raise`")));
            }
            Kind::Launch if name == "dxir-lower-abi" => {
                return Err(op.error(format!("run `dxir-gpu-outline` before `{name}`")));
            }
            Kind::Return if op.operand_count() > 0 => too_early(op)?,
            _ => {}
        }
    }
    for func in Func::all(module) {
        if name.starts_with("dxir-gpu-") && !func.block().args().into_iter().all(is_flat) {
            too_early(func.0)?;
        }
        positions(func)?;
        in_place(func)?;
    }
    Ok(())
}

/// MLIR lets an op depend on itself directly in a module, and in a block that nothing reaches.
fn in_order(module: Op) -> Result {
    let mut earlier = HashSet::new();
    for op in module.walk() {
        let mut definitions = op.operands().into_iter().filter_map(Value::def);
        if definitions.any(|def| !earlier.contains(&def) || def.contains(op)) {
            return Err(op.error("DXIR's passes need each value to be defined above its uses"));
        }
        earlier.insert(op);
    }
    Ok(())
}

const KNOWN: &str = "they take i1, i8, i16, i32, i64, index, f32 and f64, buffers of those, and \
                     tensors and vectors of one axis";

/// The type of a tape's values, or of a tangent's primal.
fn inner(ty: Type) -> Type {
    ty.untaped().primal().unwrap_or(ty.untaped())
}

fn is_known(ty: Type) -> bool {
    let inner = inner(ty);
    let is_signless = !inner.element().to_string().starts_with(['s', 'u']);
    let has_one_axis = inner.is_buffer() || inner.rank().is_none_or(|rank| rank == 1);
    inner.element().scalar().is_some() && is_signless && has_one_axis
        || ty.to_string().starts_with("!llvm.")
}

/// Upstream's verifier lets a wrong axis pass, and its patterns then read out of bounds.
fn has_axis(dim: Op) -> bool {
    let (rank, axis) = (dim.operand(0).ty().rank().unwrap_or(0), dim.operand(1).as_int());
    axis.is_none_or(|axis| (0..rank as i64).contains(&axis))
}

/// Whether an argument is a scalar, a buffer of one axis, or only a means to ask for an output.
fn is_flat(arg: Value) -> bool {
    arg.ty().rank().is_none_or(|rank| rank == 1)
        || arg.uses().iter().all(|at| at.op.kind() == Kind::Output)
}

fn is_tensor_or_scalar(ty: Type) -> bool {
    inner(ty).is_tensor() || inner(ty).scalar().is_some()
}

/// Whether a load or a store has one index, or is in no loop.
fn is_plain_access(op: Op) -> bool {
    let buffer = op.operand(usize::from(op.kind() == Kind::Store));
    buffer.ty().rank() == Some(1) || !op.ancestors().any(|op| op.kind().is_loop())
}

/// The attributes of a function that list its arguments or results by number.
fn positions(func: Func) -> Result {
    let (inputs, results) = func.signature();
    let (inputs, results) = (inputs.len(), results.len());
    let lists =
        [("dxir.buffers", &[results][..]), (UNSIZED, &[results]), (IN_PLACE, &[inputs, results])];
    for (name, counts) in lists {
        let numbers = func.0.attr(name).map_or_else(Vec::new, Attr::ints);
        let is_in_range = |(&at, &count): (&i64, &usize)| (0..count as i64).contains(&at);
        if !numbers.len().is_multiple_of(counts.len())
            || !numbers.iter().zip(counts.iter().cycle()).all(is_in_range)
        {
            return Err(func.0.error(format!("`{name}` lists what the function does not have")));
        }
    }
    Ok(())
}

/// A result fits in the memory of one argument of its own type, and shares it with no other.
fn in_place(func: Func) -> Result {
    let (inputs, results) = func.signature();
    let (mut taken, mut placed) = (HashSet::new(), HashSet::new());
    for pair in func.0.attr(IN_PLACE).map_or_else(Vec::new, Attr::ints).chunks_exact(2) {
        let (old, new) = (inputs[pair[0] as usize], results[pair[1] as usize]);
        if !(old == new && old.is_tensor() && taken.insert(pair[0]) && placed.insert(pair[1])) {
            let rule = "must pair tensors of the same type, each once";
            return Err(func.0.error(format!("`{IN_PLACE}` {rule}")));
        }
    }
    Ok(())
}
