//! A determinant, by expansion in minors.

use crate::timing::{Call, Result};
use dxir::{compile, differentiable, grad};
use serde::Deserialize;

/// The determinant of the last `size` rows of `a`, which has `n` columns, in the columns of a linked
/// list: `next[n]` is the first, and `next[c]` follows `c`. The list is left as it was.
#[differentiable]
fn minor(a: &[f64], n: usize, size: usize, next: &mut [usize]) -> f64 {
    let row = (n - size) * n;
    if size == 1 {
        return a[row + next[n]];
    }
    let (mut sum, mut sign, mut before) = (0.0, 1.0, n);
    for _ in 0..size {
        let column = next[before];
        next[before] = next[column];
        sum += sign * a[row + column] * minor(a, n, size - 1, next);
        next[before] = column;
        (sign, before) = (-sign, column);
    }
    sum
}

#[differentiable]
fn determinant(a: &[f64], n: usize) -> f64 {
    let mut next: Vec<usize> = (1..=n).collect();
    next.push(0);
    minor(a, n, n, &mut next)
}

#[derive(Deserialize)]
struct Input {
    #[serde(rename = "A")]
    a: Vec<f64>,
    ell: usize,
}

pub fn evaluate(call: Call) -> Result {
    let Input { a, ell } = call.input()?;
    match call.function {
        "primal" => call.time(|| compile!(determinant)(&a, ell)),
        "gradient" => call.time(|| grad!(determinant)(&a, ell)),
        _ => call.unknown(),
    }
}
