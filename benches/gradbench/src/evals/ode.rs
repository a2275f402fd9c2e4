//! The classical Runge-Kutta method on y₀′ = x₀ and yᵢ′ = xᵢ yᵢ₋₁, from y = 0 until t = 2.

use crate::timing::{Call, Result};
use dxir::{compile, differentiable, grad};
use serde::Deserialize;

#[differentiable]
fn slope(x: &[f64], y: &[f64]) -> Vec<f64> {
    (0..x.len()).map(|i| if i == 0 { x[0] } else { x[i] * y[i - 1] }).collect()
}

#[differentiable]
fn advanced(y: &[f64], time: f64, slope: &[f64]) -> Vec<f64> {
    y.iter().zip(slope).map(|(y, slope)| y + time * slope).collect()
}

#[differentiable]
fn solve(x: &[f64], steps: usize) -> Vec<f64> {
    let h = 2.0 / steps as f64;
    let mut y = vec![0.0; x.len()];
    for _ in 0..steps {
        let k1 = slope(x, &y);
        let k2 = slope(x, &advanced(&y, h / 2.0, &k1));
        let k3 = slope(x, &advanced(&y, h / 2.0, &k2));
        let k4 = slope(x, &advanced(&y, h, &k3));
        for i in 0..x.len() {
            y[i] += h / 6.0 * (k1[i] + 2.0 * k2[i] + 2.0 * k3[i] + k4[i]);
        }
    }
    y
}

#[derive(Deserialize)]
struct Input {
    x: Vec<f64>,
    s: usize,
}

pub fn evaluate(call: Call) -> Result {
    let Input { x, s } = call.input()?;
    match call.function {
        "primal" => call.time(|| compile!(solve)(&x, s)),
        "gradient" => call.time(|| grad!(|x: &[f64]| solve(x, s)[x.len() - 1])(&x)),
        _ => call.unknown(),
    }
}
