//! From loops on tensors to `linalg` on buffers, which every target starts from.

mod bufferize;
mod memory;
mod raise;

use dxir_dialects::{Func, Op, Pass, Result};

/// Bufferizes, plans memory, and raises the loops that can be to `linalg.generic`. Results become
/// output buffers.
pub static PASS: Pass = Pass {
    name: "dxir-to-linalg",
    summary: "Bufferize, plan memory, and raise loops over arrays to linalg",
    run,
};

fn run(module: Op) -> Result {
    bufferize::bufferize(module)?;
    Func::all(module).into_iter().for_each(memory::plan);
    memory::free_in_loops(module)?;
    Func::all(module).into_iter().for_each(raise::raise_loops);
    Ok(())
}
