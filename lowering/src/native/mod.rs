//! Native code for the user's binary.

use dxir_dialects::{Module, Position, Result};

/// A compiled function, as assembly for `global_asm!(.., options(att_syntax, raw))`.
///
/// Its symbol is an `extern "C-unwind" fn(*mut Frame, arguments.., results..) -> u32`:
///
/// | in the IR | as an argument | as a result |
/// |---|---|---|
/// | scalar | by value | `*mut T` |
/// | tensor of fixed length | `*const T` | `*mut T` |
/// | tensor of any length | `*const T, usize` | `*mut T, usize` |
///
/// Outputs may be uninitialised, and overlap nothing else. The status is 0 on success, and else 1
/// more than the position in `sites` of the check that failed, whose details are then in the frame.
#[derive(Clone, Debug)]
pub struct Native {
    /// The assembly. It may be included any number of times in one program.
    pub assembly: String,
    /// The function's symbol, which is a hash of its code.
    pub symbol: String,
    /// The checks that can fail.
    pub sites: Vec<Site>,
    /// Whether the code uses its frame. If not, it never fails and the frame may be null.
    pub needs_frame: bool,
}

/// A check in compiled code.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Site {
    /// The panic's message. The first `details` of its `{}` stand for the frame's details.
    pub message: String,
    /// How many details the check reports.
    pub details: usize,
    /// Where the check is in the user's source.
    pub position: Option<Position>,
}

/// Lowers a module with one public function and no derivative requests, and compiles it.
pub fn compile(module: &Module) -> Result<Native> {
    Err(module.op().error("the back end is not written"))
}
