//! The readable derivative.

use dxir_dialects::{Func, Result};

/// The Rust signature of a printed function, which says what the IR's signless types do not.
#[derive(Clone, Debug)]
pub struct Signature {
    /// The function's name.
    pub name: String,
    /// One for each argument of the IR function, in its order.
    pub params: Vec<Param>,
    /// The output buffers, which come after `params`: a result's position, and its buffer's name.
    pub buffers: Vec<(usize, String)>,
    /// How the other results are returned.
    pub returns: Returns,
}

/// A parameter of a printed function. It is a scalar, `&[T]` or `[T; N]`, as in the IR.
#[derive(Clone, Debug)]
pub struct Param {
    /// Its name.
    pub name: String,
    /// The Rust type of the scalar or of the elements: `f32`, `u8`, `usize`, `bool`.
    pub element: String,
    /// Whether an array of fixed length is passed by reference.
    pub by_reference: bool,
}

/// The shape of what a printed function returns.
#[derive(Clone, Debug)]
pub enum Returns {
    /// The IR function's result at this position.
    Result(usize),
    /// A tuple.
    Tuple(Vec<Returns>),
}

/// Prints a function that has no derivative requests left as a Rust file.
pub fn print(func: Func, _signature: &Signature) -> Result<String> {
    Err(func.0.error("the printer is not written"))
}
