//! The one check of every operation.

use dxir::tensor::Axes;
use dxir::{Flat, Tensor, check_gradient};
use std::fmt::Debug;

/// Odd extents, one longer than a vector, 1, and 0 on each axis.
pub const SHAPES: [[usize; 3]; 7] =
    [[3, 4, 5], [2, 1, 19], [1, 3, 1], [1, 1, 1], [0, 2, 3], [2, 0, 3], [2, 3, 0]];

/// Checks a closure from a tensor to three, at each of some shapes. `oracle` gives the same by indices.
/// The closure runs in `f32` too; a second parameter of it turns an `f64` into its own kind of float.
macro_rules! check {
    ($shapes:expr, |$x:ident: $ty:ty $(, $float:ident)?| $body:expr, $oracle:expr $(,)?) => {
        check!(
            @both $shapes,
            |$x: $ty| { $(let $float = |it: f64| it;)? $body },
            |wide: $ty| {
                $(let $float = |it: f64| it as f32;)?
                let $x = &wide.map(|it| it as f32);
                let (a, b, c) = $body;
                let widen = |it: f32| f64::from(it);
                (a.map(widen), b.map(widen), c.map(widen))
            },
            $oracle
        )
    };
    (@both $shapes:expr, $wide:expr, $narrow:expr, $oracle:expr) => {{
        use crate::checker::{check, near, sample, scrambled};
        let (reverse, forward) = (dxir::vjp!($wide), dxir::jvp!($wide));
        let (narrow_reverse, narrow_forward) = (dxir::vjp!($narrow), dxir::jvp!($narrow));
        for shape in $shapes {
            let x = sample(Default::default(), shape, 0.0);
            let pull = |x: &_, weights: &(_, _, _)| reverse(x, (&weights.0, &weights.1, &weights.2));
            check(&x, $wide, $oracle, pull, &forward);

            let ((a, b, c), direction) = (scrambled(&$wide(&x), 0.4), scrambled(&x, 0.9));
            near(&$narrow(&x), &$wide(&x), 1e-4);
            near(&narrow_reverse(&x, (&a, &b, &c)), &reverse(&x, (&a, &b, &c)), 1e-4);
            near(&narrow_forward(&x, &direction), &forward(&x, &direction), 1e-4);
        }
    }};
}

/// Distinct numbers between -1 and 1.
pub fn sample<A: Axes>(axes: A, shape: A::Shape, seed: f64) -> Tensor<f64, A> {
    scrambled(&Tensor::zeros(axes, shape), seed)
}

/// A value of the same shape, with other numbers.
pub fn scrambled<V: Flat + Clone>(value: &V, seed: f64) -> V {
    let numbers = (0..value.flat_len()).map(|at| (1.0 + seed + 2.3 * at as f64).sin());
    with_floats(value, &numbers.collect::<Vec<_>>())
}

pub fn with_floats<V: Flat + Clone>(value: &V, floats: &[f64]) -> V {
    let mut value = value.clone();
    value.copy_from_flat(floats);
    value
}

/// Asserts that two values have one shape, and agree to `tolerance` relative to their size or to 1.
#[track_caller]
pub fn near<V: Flat + Clone + Debug>(found: &V, expected: &V, tolerance: f64) {
    let shape = |value: &V| format!("{:?}", with_floats(value, &vec![0.0; value.flat_len()]));
    let is_near = |(a, b): (f64, f64)| {
        a == b
            || a.is_nan() && b.is_nan()
            || b.is_finite() && (a - b).abs() <= tolerance * b.abs().max(1.0)
    };
    assert!(
        shape(found) == shape(expected)
            && found.to_flat().into_iter().zip(expected.to_flat()).all(is_near),
        "{found:?} is not {expected:?}"
    );
}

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
