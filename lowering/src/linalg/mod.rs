//! From loops on tensors to `linalg` on buffers, which every target starts from.

mod bufferize;
mod memory;
pub(crate) mod overwrite;
mod raise;
mod runs;
pub(crate) mod sharing;
pub(crate) mod varying;

pub use memory::UNSIZED;
pub use overwrite::{IN_PLACE, is_updated_last};

use dxir_dialects::{Func, Op, Pass, Result};

pub static PASSES: [Pass; 3] = [
    Pass {
        name: "dxir-bufferize",
        summary: "Put arrays in buffers, and results in output buffers",
        run: place,
    },
    Pass { name: "dxir-raise", summary: "Raise loops over buffers to linalg", run: raise },
    Pass {
        name: "dxir-to-linalg",
        summary: "Bufferize, and raise loops over arrays to linalg",
        run: |module| place(module).and_then(|()| raise(module)),
    },
];

pub(crate) fn place(module: Op) -> Result {
    bufferize::bufferize(module)?;
    Func::all(module).into_iter().for_each(memory::plan);
    Ok(())
}

fn raise(module: Op) -> Result {
    Func::all(module).into_iter().for_each(raise::raise_loops);
    Ok(())
}
