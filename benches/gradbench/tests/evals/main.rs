//! Each eval against an oracle that is written another way, at sizes where no slope is negligible.

#![allow(clippy::needless_range_loop)]

mod closed_forms;
mod geometry;
mod models;
mod protocol;

use serde_json::{Value, json};

fn ask(message: &Value) -> Value {
    let mut response = Vec::new();
    dxir_gradbench::serve(message.to_string().as_bytes(), &mut response).unwrap();
    serde_json::from_slice(&response).unwrap()
}

fn respond(module: &str, function: &str, input: &Value) -> Value {
    ask(
        &json!({ "id": 0, "kind": "evaluate", "module": module, "function": function, "input": input }),
    )
}

fn output(module: &str, function: &str, input: &Value) -> Value {
    let response = respond(module, function, input);
    assert_eq!(response["success"], true, "{response}");
    response["output"].clone()
}

/// The numbers of an output, row by row.
fn numbers(output: &Value) -> Vec<f64> {
    match output.as_array() {
        Some(items) => items.iter().flat_map(numbers).collect(),
        None => vec![output.as_f64().unwrap()],
    }
}

/// Compares relative to the largest expected number, which must not be zero.
#[track_caller]
fn near(found: &[f64], expected: &[f64], tolerance: f64) {
    let size = expected.iter().fold(0.0, |size: f64, x| size.max(x.abs()));
    assert!(size > 0.0 && found.len() == expected.len(), "{found:?} against {expected:?}");
    for (at, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert!((found - expected).abs() <= tolerance * size, "{at}: {found} is not {expected}");
    }
}

/// Numbers between -1 and 1.
fn random(count: usize, seed: u64) -> Vec<f64> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..count).map(|_| 2.0 * random.f64() - 1.0).collect()
}

fn rows(flat: &[f64], count: usize) -> Vec<&[f64]> {
    let width = flat.len() / count;
    (0..count).map(|row| &flat[row * width..][..width]).collect()
}

/// The Jacobian's columns, by central differences of the fourth order.
fn differences(function: impl Fn(&[f64]) -> Vec<f64>, point: &[f64]) -> Vec<Vec<f64>> {
    const STEP: f64 = 1e-3;
    let column = |at: usize| {
        let [a, b, c, d] = [-2.0, -1.0, 1.0, 2.0].map(|steps| {
            let mut moved = point.to_vec();
            moved[at] += steps * STEP;
            function(&moved)
        });
        (0..a.len()).map(|i| (a[i] - d[i] + 8.0 * (c[i] - b[i])) / (12.0 * STEP)).collect()
    };
    (0..point.len()).map(column).collect()
}

/// By elimination with pivots.
fn determinant(mut a: Vec<Vec<f64>>) -> f64 {
    let mut product = 1.0;
    for k in 0..a.len() {
        let pivot = (k..a.len()).max_by(|&i, &j| a[i][k].abs().total_cmp(&a[j][k].abs())).unwrap();
        a.swap(k, pivot);
        product *= if pivot == k { a[k][k] } else { -a[k][k] };
        for i in k + 1..a.len() {
            let factor = a[i][k] / a[k][k];
            (k..a.len()).for_each(|j| a[i][j] -= factor * a[k][j]);
        }
    }
    product
}
