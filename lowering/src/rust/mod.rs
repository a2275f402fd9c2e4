//! The readable derivative.

mod arrays;
mod callbacks;
mod control;
mod function;
mod helpers;
mod kernels;
mod liveness;
mod names;
pub(crate) mod portable;
mod printer;
mod scalars;
mod signs;
mod syntax;

use dxir_dialects::{Attr, Func, Pass, Result};
use std::io::Write;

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
///
/// It first runs `dxir-pin-rounding` on the function, and its comments name the values of the IR
/// after that.
pub fn print(func: Func, signature: &Signature) -> Result<String> {
    crate::rounding::pin(func.0);
    function::print(func, signature, false)
}

impl Signature {
    /// The signature that the IR alone suggests. An argument's `dxir.rust` attribute gives its type
    /// or that of its elements, and the function's `dxir.buffers` lists the results that have
    /// output buffers.
    fn plain(func: Func) -> Self {
        let params = (func.block().args().into_iter().enumerate())
            .map(|(at, arg)| Param {
                name: arg.loc().name().unwrap_or_else(|| format!("arg{at}")),
                element: (func.arg_attr(at, "dxir.rust").and_then(Attr::string))
                    .or_else(|| Some(syntax::Prim::usual(signs::element(arg)?).to_string()))
                    .unwrap_or_default(),
                by_reference: true,
            })
            .collect();
        let buffers: Vec<_> = (func.0.attr("dxir.buffers").iter().flat_map(|list| list.ints()))
            .map(|at| (at as usize, format!("out{at}")))
            .collect();
        let mut returned: Vec<_> = (0..func.signature().1.len())
            .filter(|&at| buffers.iter().all(|buffer| buffer.0 != at))
            .map(Returns::Result)
            .collect();
        let returns =
            if returned.len() == 1 { returned.remove(0) } else { Returns::Tuple(returned) };
        Self { name: func.name(), params, buffers, returns }
    }
}

pub(crate) static PASS: Pass = Pass {
    name: "dxir-print-rust",
    summary: "Print each function as Rust, on standard output",
    run: |module| {
        Func::all(module).into_iter().try_for_each(|func| {
            let file = print(func, &Signature::plain(func))?;
            writeln!(std::io::stdout(), "{file}").map_err(|error| func.0.error(error.to_string()))
        })
    },
};
