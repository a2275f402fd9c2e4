//! Steers a charged particle through the origin, by descent on a flight whose force is a gradient.
//!
//! A function's name gives the mode of the descent's derivative, and then that of the force.

use crate::descent::argmin;
use crate::timing::{Call, Result};
use dxir::{compile, differentiable, grad, jvp};
use serde::Deserialize;

/// The potential at `x` of two charges, one of which `w` moves.
#[differentiable]
fn potential(x: [f64; 2], w: f64) -> f64 {
    let inverse_distance =
        |[a, b]: [f64; 2]| 1.0 / ((x[0] - a).powi(2) + (x[1] - b).powi(2)).sqrt();
    inverse_distance([10.0, 10.0 - w]) + inverse_distance([10.0, 0.0])
}

/// The square of where the particle crosses the first axis, by Euler's method.
#[differentiable]
fn miss(slopes: impl Fn([f64; 2]) -> [f64; 2]) -> f64 {
    let step = 0.1;
    let (mut x, mut velocity) = ([0.0, 8.0], [0.75, 0.0]);
    loop {
        let uphill = slopes(x);
        let next = [x[0] + step * velocity[0], x[1] + step * velocity[1]];
        if next[1] <= 0.0 {
            return (x[0] - x[1] / velocity[1] * velocity[0]).powi(2);
        }
        (x, velocity) = (next, [velocity[0] - step * uphill[0], velocity[1] - step * uphill[1]]);
    }
}

#[differentiable]
fn miss_forward(w: [f64; 1]) -> f64 {
    let along = jvp!(|x: [f64; 2]| potential(x, w[0]));
    miss(|x| [along(x, [1.0, 0.0]).1, along(x, [0.0, 1.0]).1])
}

#[differentiable]
fn miss_reverse(w: [f64; 1]) -> f64 {
    miss(grad!(|x: [f64; 2]| potential(x, w[0])))
}

#[derive(Deserialize)]
struct Input {
    w: f64,
}

pub fn evaluate(call: Call) -> Result {
    let Input { w } = call.input()?;
    let (forward, reverse) = (&compile!(miss_forward), &compile!(miss_reverse));
    match call.function {
        "ff" => call.time(|| argmin(forward, |w| [jvp!(miss_forward)(w, [1.0]).1], [w])[0]),
        "fr" => call.time(|| argmin(reverse, |w| [jvp!(miss_reverse)(w, [1.0]).1], [w])[0]),
        "rf" => call.time(|| argmin(forward, grad!(miss_forward), [w])[0]),
        "rr" => call.time(|| argmin(reverse, grad!(miss_reverse), [w])[0]),
        _ => call.unknown(),
    }
}
