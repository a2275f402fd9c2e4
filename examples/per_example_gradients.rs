//! One gradient for each example of a batch, clipped before they are averaged, as differentially
//! private training needs. `vmap!` runs the examples side by side in vector lanes.

use dxir::{check_gradient, differentiable, softplus, vmap};

const CLIP: f64 = 1.0;

/// The logistic loss of one point whose label is 1 or -1. The last weight is the bias.
#[differentiable]
fn loss(w: [f64; 3], point: [f64; 2], label: f64) -> f64 {
    softplus(-label * (w[0] * point[0] + w[1] * point[1] + w[2]))
}

/// Points on a spiral, labelled by a line. Every twentieth lies far out, with the wrong label.
fn examples() -> (Vec<[f64; 2]>, Vec<f64>) {
    let example = |k: usize| {
        let (sin, cos) = (2.4 * k as f64).sin_cos();
        let radius = (k as f64 / 100.0).sqrt();
        let label = (radius * (cos - 0.5 * sin) + 0.2).signum();
        let (radius, label) = if k % 20 == 19 { (40.0, -cos.signum()) } else { (radius, label) };
        ([radius * cos, radius * sin], label)
    };
    (0..400).map(example).unzip()
}

/// The gradient by `w` for each example.
fn gradients(w: [f64; 3], points: &[[f64; 2]], labels: &[f64]) -> Vec<[f64; 3]> {
    vmap!(|point: [f64; 2], label: f64| dxir::grad!(|w: [f64; 3]| loss(w, point, label))(w))(
        points, labels,
    )
}

/// Descends, with each example's gradient cut to a length of at most `clip`.
fn train(points: &[[f64; 2]], labels: &[f64], clip: f64) -> [f64; 3] {
    let mut w = [0.0; 3];
    for _ in 0..300 {
        for gradient in gradients(w, points, labels) {
            let length = gradient.iter().map(|slope| slope * slope).sum::<f64>().sqrt();
            let rate = 0.2 * (clip / length).min(1.0) / labels.len() as f64;
            w.iter_mut().zip(gradient).for_each(|(w, slope)| *w -= rate * slope);
        }
    }
    w
}

fn main() {
    let (points, labels) = examples();
    let w = [0.3, -0.2, 0.1];
    for ((&point, &label), gradient) in
        points.iter().zip(&labels).zip(gradients(w, &points, &labels))
    {
        let plain = |w: &[f64]| (-label * (w[0] * point[0] + w[1] * point[1] + w[2])).exp().ln_1p();
        check_gradient(plain, &w, &gradient).expect("each gradient is right");
    }
    println!("All {} gradients agree with differences.", labels.len());

    let accuracy = |clip: f64| {
        let w = train(&points, &labels, clip);
        let right = points
            .iter()
            .zip(&labels)
            .filter(|&(&point, &label)| loss(w, point, label) < 2_f64.ln());
        100.0 * right.count() as f64 / labels.len() as f64
    };
    let (plain, clipped) = (accuracy(f64::INFINITY), accuracy(CLIP));
    println!("With 5% outliers: {plain:.1}% right without clipping, and {clipped:.1}% with it.");
    assert!(clipped > plain);
}
