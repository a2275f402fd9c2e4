//! The logarithm of a sum of exponentials.

use crate::timing::{Call, Result};
use dxir::{compile, differentiable, grad};
use serde::Deserialize;

#[differentiable]
pub fn log_sum_exp(x: &[f64]) -> f64 {
    let max = x.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    max + x.iter().map(|x| (x - max).exp()).sum::<f64>().ln()
}

#[derive(Deserialize)]
struct Input {
    x: Vec<f64>,
}

pub fn evaluate(call: Call) -> Result {
    let Input { x } = call.input()?;
    match call.function {
        "primal" => call.time(|| compile!(log_sum_exp)(&x)),
        "gradient" => call.time(|| grad!(log_sum_exp)(&x)),
        _ => call.unknown(),
    }
}
