//! The squared error of a polynomial against the sign function, at even steps from -1 to 1.

use crate::timing::{Call, Result};
use dxir::{compile, differentiable, grad};
use serde::Deserialize;

#[differentiable]
fn error(coefficients: &[f64], points: usize) -> f64 {
    let mut sum = 0.0;
    for i in 0..points {
        let t = -1.0 + i as f64 * 2.0 / (points as f64 - 1.0);
        let mut residual = if t == 0.0 { 0.0 } else { t.signum() };
        let mut power = 1.0;
        for coefficient in coefficients {
            residual -= coefficient * power;
            power *= t;
        }
        sum += residual * residual;
    }
    sum / 2.0
}

#[derive(Deserialize)]
struct Input {
    x: Vec<f64>,
    n: usize,
}

pub fn evaluate(call: Call) -> Result {
    let Input { x, n } = call.input()?;
    match call.function {
        "primal" => call.time(|| compile!(error)(&x, n)),
        "gradient" => call.time(|| grad!(error)(&x, n)),
        _ => call.unknown(),
    }
}
