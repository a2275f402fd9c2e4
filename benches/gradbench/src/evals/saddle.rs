//! Finds a saddle point, by descent on a function that ascends.
//!
//! A function's name gives the mode of the outer derivative, and then that of the inner one.

use crate::descent::{argmax, argmin};
use crate::timing::{Call, Result};
use dxir::{compile, differentiable, grad, jvp};
use serde::Deserialize;

#[differentiable]
type Point = [f64; 2];

#[differentiable]
fn payoff(x: Point, y: Point) -> f64 {
    (x[0] * x[0] + x[1] * x[1]) - (y[0] * y[0] + y[1] * y[1])
}

/// The gradient, from the slope along any direction.
#[differentiable]
fn by_axes(along: impl Fn(Point) -> f64) -> Point {
    [along([1.0, 0.0]), along([0.0, 1.0])]
}

/// The `y` with the highest payoff against `x`.
#[differentiable]
fn reply_forward(x: Point, start: Point) -> Point {
    let along = jvp!(|y: Point| payoff(x, y));
    argmax(|y| payoff(x, y), |y| by_axes(|axis| along(y, axis).1), start)
}

#[differentiable]
fn reply_reverse(x: Point, start: Point) -> Point {
    argmax(|y| payoff(x, y), grad!(|y: Point| payoff(x, y)), start)
}

#[derive(Deserialize)]
struct Input {
    start: Point,
}

pub fn evaluate(call: Call) -> Result {
    let Input { start } = call.input()?;
    let forward = &compile!(|x: Point| payoff(x, reply_forward(x, start)));
    let reverse = &compile!(|x: Point| payoff(x, reply_reverse(x, start)));
    let with_reply = |x: Point, reply: fn(Point, Point) -> Point| [x, reply(x, start)].concat();
    match call.function {
        "ff" => call.time(|| {
            let along = jvp!(|x: Point| payoff(x, reply_forward(x, start)));
            with_reply(argmin(forward, |x| by_axes(|axis| along(x, axis).1), start), reply_forward)
        }),
        "fr" => call.time(|| {
            let along = jvp!(|x: Point| payoff(x, reply_reverse(x, start)));
            with_reply(argmin(reverse, |x| by_axes(|axis| along(x, axis).1), start), reply_forward)
        }),
        "rf" => call.time(|| {
            let gradient = grad!(|x: Point| payoff(x, reply_forward(x, start)));
            with_reply(argmin(forward, gradient, start), reply_reverse)
        }),
        "rr" => call.time(|| {
            let gradient = grad!(|x: Point| payoff(x, reply_reverse(x, start)));
            with_reply(argmin(reverse, gradient, start), reply_reverse)
        }),
        _ => call.unknown(),
    }
}
