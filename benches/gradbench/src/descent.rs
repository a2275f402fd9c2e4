//! The gradient descent that `particle` and `saddle` prescribe.

use dxir::differentiable;
use std::array::from_fn;

/// Descends from `start` until the gradient or the step is tiny. The rate halves after a step that
/// does not go down, and doubles after ten that do.
#[differentiable]
pub fn argmin<const N: usize>(
    function: impl Fn([f64; N]) -> f64,
    gradient: impl Fn([f64; N]) -> [f64; N],
    start: [f64; N],
) -> [f64; N] {
    let is_tiny = |v: [f64; N]| v.iter().map(|v| v * v).sum::<f64>().sqrt() <= 1e-5;
    let (mut x, mut value, mut slopes) = (start, function(start), gradient(start));
    let (mut rate, mut successes) = (1e-5, 0);
    while !is_tiny(slopes) {
        if successes == 10 {
            (rate, successes) = (2.0 * rate, 0);
        }
        let next: [f64; N] = from_fn(|i| x[i] - rate * slopes[i]);
        if is_tiny(from_fn(|i| x[i] - next[i])) {
            break;
        }
        let lower = function(next);
        if lower < value {
            (x, value, slopes) = (next, lower, gradient(next));
            successes += 1;
        } else {
            (rate, successes) = (rate / 2.0, 0);
        }
    }
    x
}

/// Ascends in the same way.
#[differentiable]
pub fn argmax<const N: usize>(
    function: impl Fn([f64; N]) -> f64,
    gradient: impl Fn([f64; N]) -> [f64; N],
    start: [f64; N],
) -> [f64; N] {
    argmin(|x| -function(x), |x| gradient(x).map(|slope| -slope), start)
}
