//! Decides where each buffer lives: in the caller's outputs, on the stack, or in scratch memory.

use dxir_dialects::{Builder, Func, Kind, Loop, Op, Result, Runner, Type};

/// The largest buffer that goes on the stack, and the most that all of a function's take there.
const MAX_STACK_BUFFER: usize = 4 << 10;
const MAX_STACK: usize = 64 << 10;

pub(super) fn plan(func: Func) {
    Loop::innermost_first(func.0).into_iter().for_each(carry_in_place);
    pass_results_as_buffers(func);

    // No loop hands on a buffer of fixed size any more, so one allocation serves all passes.
    let mut stack = 0;
    for alloc in func.0.find(Kind::Alloc) {
        let Some(bytes) = size(alloc.value().ty()) else { continue };
        let entry = Builder::at_start(func.block(), alloc.loc());
        let fits = bytes <= MAX_STACK_BUFFER && stack + bytes <= MAX_STACK;
        stack += if fits { bytes } else { 0 };
        alloc.replace_with(&[
            entry.allocate(if fits { Kind::Alloca } else { Kind::Alloc }, alloc.value().ty())
        ]);
    }
}

/// Frees what is still allocated inside loops. All other scratch memory is taken back after the call.
pub(super) fn free_in_loops(module: Op) -> Result {
    if module
        .find(Kind::Alloc)
        .into_iter()
        .any(|alloc| alloc.ancestors().any(|op| op.kind() == Kind::For))
    {
        // Where several buffers may be one, upstream calls a helper function to tell.
        let passes = "buffer-deallocation-pipeline,convert-bufferization-to-memref,inline";
        Runner::new(module, passes)?.run()?;
    }
    Ok(())
}

fn size(buffer: Type) -> Option<usize> {
    Some(buffer.length()?.saturating_mul(buffer.element().scalar()?.bits().div_ceil(8) as usize))
}

/// Keeps each array of fixed size that a loop replaces in one buffer, which each pass copies into.
fn carry_in_place(looped: Loop) {
    let keep: Vec<_> =
        looped.args().iter().map(|arg| !arg.ty().is_buffer() || size(arg.ty()).is_none()).collect();
    if !keep.contains(&false) {
        return;
    }
    let (outside, end) = (Builder::before(looped.0), Builder::before(looped.block().terminator()));
    let mut moves = Vec::new();
    for position in (0..keep.len()).filter(|&position| !keep[position]) {
        let init = looped.inits()[position];
        // The new arrays may be made of the old ones, so none is overwritten until all are staged.
        let [home, staged] = [(); 2].map(|()| outside.allocate(Kind::Alloc, init.ty()));
        outside.copy_buffer(init, home);
        end.copy_buffer(looped.yields()[position], staged);
        looped.args()[position].replace_with(home);
        looped.0.result(position).replace_with(home);
        moves.push((staged, home));
    }
    moves.into_iter().for_each(|(staged, home)| end.copy_buffer(staged, home));
    looped.0.keep_results(&keep);
}

/// Turns each result into a last argument to write to. An array is built there if it can be.
fn pass_results_as_buffers(func: Func) {
    let (body, end) = (func.block(), func.block().terminator());
    let b = Builder::before(end);
    for position in 0..end.operand_count() {
        let result = end.operand(position);
        if !result.ty().is_buffer() {
            b.store(result, body.add_arg(result.ty().buffer(&[]), b.loc()), &[]);
            continue;
        }
        let output = body.add_arg(result.ty(), b.loc());
        match result.def_of(Kind::Alloc) {
            Some(alloc) => alloc.replace_with(&[output]),
            None => b.copy_buffer(result, output),
        }
    }
    end.set_operands(&[]);
    func.redeclare(&[]);
}
