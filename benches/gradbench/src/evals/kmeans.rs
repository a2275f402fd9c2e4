//! The cost of a clustering, and Newton's direction for its centroids.

use crate::timing::{Call, Result};
use dxir::{compile, differentiable, grad, jvp};
use serde::Deserialize;

/// The sum of the squared distances from each point to the nearest centroid. Both have `d` columns.
#[differentiable]
fn cost(centroids: &[f64], points: &[f64], d: usize) -> f64 {
    let distance =
        |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f64>();
    let nearest = |point: &[f64]| {
        centroids.chunks_exact(d).map(|c| distance(point, c)).fold(f64::INFINITY, f64::min)
    };
    points.chunks_exact(d).map(nearest).sum()
}

/// The gradient over the Hessian. That is diagonal, so its product with ones holds all of it.
fn direction(centroids: &[f64], points: &[f64], d: usize) -> Vec<f64> {
    let both = jvp!(|centroids: &[f64]| grad!(|c: &[f64]| cost(c, points, d))(centroids));
    let (slopes, curvatures) = both(centroids, &vec![1.0; centroids.len()]);
    slopes.iter().zip(curvatures).map(|(slope, curvature)| slope / curvature).collect()
}

#[derive(Deserialize)]
struct Input {
    points: Vec<Vec<f64>>,
    centroids: Vec<Vec<f64>>,
}

pub fn evaluate(call: Call) -> Result {
    let input: Input = call.input()?;
    let d = input.points.first().map_or(1, Vec::len);
    let (centroids, points) = (input.centroids.concat(), input.points.concat());
    match call.function {
        "cost" => call.time(|| compile!(cost)(&centroids, &points, d)),
        "dir" => call.time_as(
            || direction(&centroids, &points, d),
            |flat| Vec::from_iter(flat.chunks(d).map(<[f64]>::to_vec)),
        ),
        _ => call.unknown(),
    }
}
