//! From loops on tensors to `linalg` on buffers, which every target starts from.

mod bufferize;
mod memory;
pub(crate) mod overwrite;
mod raise;
mod runs;
pub(crate) mod varying;

pub use memory::UNSIZED;
pub use overwrite::IN_PLACE;

use dxir_dialects::{Func, Op, Pass, Result};

/// Bufferizes, and raises the loops that can be to `linalg.generic`. Results become
/// output buffers.
pub static PASS: Pass = Pass {
    name: "dxir-to-linalg",
    summary: "Bufferize, and raise loops over arrays to linalg",
    run,
};

fn run(module: Op) -> Result {
    bufferize::bufferize(module)?;
    Func::all(module).into_iter().for_each(memory::plan);

    Func::all(module).into_iter().for_each(raise::raise_loops);
    Ok(())
}
