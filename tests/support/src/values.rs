//! Tensors, models and all else that is [`Flat`].

use crate::numbers;
use dxir::tensor::Axes;
use dxir::{Flat, Tensor, check_gradient};
use std::fmt::Debug;

/// Distinct numbers between -1 and 1.
pub fn sample<A: Axes>(axes: A, shape: A::Shape, seed: f64) -> Tensor<f64, A> {
    scrambled(&Tensor::zeros(axes, shape), seed)
}

/// A value of the same shape, with other numbers.
pub fn scrambled<V: Flat + Clone>(value: &V, seed: f64) -> V {
    with_floats(value, &numbers(value.flat_len(), seed))
}

/// A value of the same shape, with these numbers.
pub fn with_floats<V: Flat + Clone>(value: &V, floats: &[f64]) -> V {
    let mut value = value.clone();
    value.copy_from_flat(floats);
    value
}

/// Asserts that two values have one shape, and agree to `tolerance` relative to their size or to 1.
#[track_caller]
pub fn near<V: Flat + Clone + Debug>(found: &V, expected: &V, tolerance: f64) {
    let shape = |value: &V| format!("{:?}", with_floats(value, &vec![0.0; value.flat_len()]));
    assert!(shape(found) == shape(expected), "{found:?} is not {expected:?}");
    crate::alike(&found.to_flat(), &expected.to_flat(), tolerance);
}

/// The inner product.
pub fn inner(a: &impl Flat, b: &impl Flat) -> f64 {
    a.to_flat().iter().zip(b.to_flat()).map(|(a, b)| a * b).sum()
}

/// Asserts that `gradient` is that of `function` at `at`, by differences.
#[track_caller]
pub fn is_gradient<V: Flat + Clone>(function: impl Fn(&V) -> f64, at: &V, gradient: &V) {
    let moved = |floats: &[f64]| function(&with_floats(at, floats));
    assert_eq!(check_gradient(moved, &at.to_flat(), &gradient.to_flat()), Ok(()));
}

/// Checks all values against the oracle, reverse mode against its differences, and forward mode
/// against reverse mode: ⟨Jv, u⟩ = ⟨v, Jᵀu⟩.
#[track_caller]
pub fn check<X: Flat + Clone + Debug, Y: Flat + Clone + Debug>(
    x: &X,
    plain: impl Fn(&X) -> Y,
    oracle: impl Fn(&X) -> Y,
    reverse: impl Fn(&X, &Y) -> (Y, X),
    forward: impl Fn(&X, &X) -> (Y, Y),
) {
    let expected = oracle(x);
    let (weights, direction) = (scrambled(&expected, 0.4), scrambled(x, 0.9));
    let ((pulled, gradient), (pushed, tangent)) = (reverse(x, &weights), forward(x, &direction));
    [plain(x), pulled, pushed].iter().for_each(|value| near(value, &expected, 1e-13));
    near(&scrambled(&gradient, 0.0), &scrambled(x, 0.0), 0.0);
    if x.flat_len() > 0 {
        is_gradient(|x| inner(&oracle(x), &weights), x, &gradient);
        near(&inner(&tangent, &weights), &inner(&direction, &gradient), 1e-11);
    }
}
