//! A square and its slope.

use crate::timing::{Call, Result};
use dxir::{differentiable, grad};

#[differentiable]
fn square(x: f64) -> f64 {
    x * x
}

pub fn evaluate(call: Call) -> Result {
    let x: f64 = call.input()?;
    match call.function {
        "square" => call.time(|| square(x)),
        "double" => call.time(|| grad!(square)(x)),
        _ => call.unknown(),
    }
}
