//! Slopes that the user gives.

use dxir::{differentiable, grad, hessian, value_and_grad};
use support::close;

/// Rounds, and lets the slope through as if it did not.
#[differentiable(slopes = unit)]
fn straight_through(x: f64) -> f64 {
    x.round()
}

#[differentiable]
fn unit(_: f64) -> f64 {
    1.0
}

#[test]
fn slopes_replace_those_of_the_body() {
    assert_eq!(value_and_grad!(|x: f64| straight_through(x * x) * x)(1.5), (3.0, 6.5));
}

/// The `n`th root of `a / b`, by code that DXIR cannot compile.
#[differentiable(foreign, slopes = |a, b, n| {
    let part = root(a, b, n) / n as f64;
    (part / a, -part / b)
})]
fn root(a: f64, b: f64, n: u32) -> f64 {
    (a / b).to_string().parse::<f64>().unwrap().powf(1.0 / f64::from(n))
}

#[test]
fn a_foreign_body_runs_as_plain_rust() {
    assert_eq!(value_and_grad!(root)(8.0, 2.0, 2), (2.0, (0.125, -0.5)));
    check_slice!(|v: &[f64]| root(v[0] * v[1], v[1] + 1.0, 3).sin(), [0.5, 2.0]);
}

#[differentiable]
mod special {
    use dxir::differentiable;

    /// Solves `w e^w = x`.
    #[differentiable(slopes = lambert_slope)]
    pub fn lambert(x: f64) -> f64 {
        let (mut low, mut high) = (0.0f64, 10.0);
        for _ in 0..60 {
            let middle = 0.5 * (low + high);
            if middle * middle.exp() < x { low = middle } else { high = middle }
        }
        low
    }

    fn lambert_slope(x: f64) -> f64 {
        let w = lambert(x);
        w / (x * (1.0 + w))
    }

    #[differentiable(slopes = norm_slopes)]
    pub fn norm(v: &[f64]) -> f64 {
        v.iter().map(|x| x * x).sum::<f64>().sqrt()
    }

    fn norm_slopes(v: &[f64]) -> Vec<f64> {
        let length = norm(v);
        v.iter().map(|x| if length > 0.0 { x / length } else { 0.0 }).collect()
    }
}

#[test]
fn slopes_may_call_their_function() {
    let e = std::f64::consts::E;
    close(grad!(special::lambert)(e), 0.5 / e, 1e-14);
    close(hessian!(special::lambert)(e), -0.375 / (e * e), 1e-14);
}

#[test]
fn a_slice_has_a_slope_for_each_element() {
    let slopes = grad!(special::norm)(&[3.0, 4.0]);
    close(slopes[0], 0.6, 3e-16);
    close(slopes[1], 0.8, 3e-16);
    assert_eq!(grad!(special::norm)(&[0.0, 0.0]), [0.0, 0.0]);
}

#[differentiable(foreign, slopes = cosine)]
fn sine(x: f64) -> f64 {
    std::hint::black_box(x).sin()
}

#[differentiable(foreign)]
fn cosine(x: f64) -> f64 {
    std::hint::black_box(x).cos()
}

#[test]
fn slopes_may_be_foreign_too() {
    assert_eq!(value_and_grad!(sine)(0.5), 0.5f64.sin_cos());
}
