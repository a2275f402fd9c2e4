//! `jvp!`, `vjp!`, `hvp!` and `compile!`, and outputs beside a loss.

use crate::jacobian_of;
use dxir::{compile, grad, grad_into, hvp, jvp, source, value_and_grad, vjp};
use support::values::inner;
use support::{near, numbers, panic_of};

#[test]
fn forward_and_reverse_are_each_others_transpose() {
    macro_rules! all {
        ($f:expr) => {
            (jvp!($f), vjp!($f), compile!($f), $f)
        };
    }
    let (forward, reverse, compiled, plain) = all!(|v: &[f64]| {
        let mut out = [1.0, 0.0, 0.5];
        for i in 0..v.len() {
            out[i % 3] = if v[i] > 0.0 { out[(i + 1) % 3] * v[i].sin() } else { v[i].exp() };
            out[1] += v[i] * v[i];
        }
        out
    });
    for count in [0, 1, 2, 11] {
        let (point, weights) = (numbers(count, 0.0), [0.3, -1.0, 2.0]);
        let direction: Vec<_> = numbers(2 * count, 0.0).split_off(count);
        let ((value, tangent), (same, gradient)) =
            (forward(&point, &direction), reverse(&point, weights));
        for found in [value, same, compiled(&point)] {
            near(&found, &plain(&point), 1e-14);
        }
        near(&[inner(&tangent, &weights)], &[inner(&gradient, &direction)], 1e-13);
        let jacobian = jacobian_of(|at| plain(at).into(), &point);
        let expected =
            [0, 1, 2].map(|row| inner(&jacobian[row * count..][..count].to_vec(), &direction));
        near(&tangent, &expected, 1e-8);
    }
}

#[test]
fn tangents_follow_the_order_of_wrt() {
    let f = jvp!(|a: f64, n: i32, b: f32| (a.powi(n), (b * b, n)), wrt = [b, a]);
    assert_eq!(f(2.0, 3, 5.0, 1.0, 0.5), ((8.0, (25.0, 3)), (6.0, (10.0, 0))));
    let g = vjp!(|a: f64, b: f64| (a * b, a > b, [a, b]), wrt = [b, a]);
    assert_eq!(g(2.0, 3.0, (1.0, true, [10.0, 100.0])), ((6.0, false, [2.0, 3.0]), (102.0, 13.0)));
}

#[test]
fn a_tangent_of_another_length_panics() {
    let f = jvp!(|v: &[f64]| v[0] * v[1]);
    let message = panic_of(|| f(&[1.0, 2.0], &[1.0]));
    assert_eq!(message, "the tangent has 1 numbers, but its parameter has 2");
}

#[test]
fn a_hessian_vector_product_is_the_slope_of_the_gradient() {
    macro_rules! all {
        ($f:expr) => {
            (hvp!($f), jvp!(grad!($f)), vjp!(grad!($f)), grad!($f))
        };
    }
    let (product, forward, reverse, gradient) = all!(|v: &[f64]| {
        let mut state = 0.5f64;
        for i in 0..v.len() {
            state = (state * v[i]).sin() + v[i] * v[0];
        }
        state * state
    });
    for count in [0, 1, 2, 9] {
        let (point, direction) = (numbers(count, 0.0), numbers(2 * count, 0.0).split_off(count));
        let hessian = jacobian_of(gradient, &point);
        let expected: Vec<_> = (0..count)
            .map(|row| inner(&hessian[row * count..][..count].to_vec(), &direction))
            .collect();
        near(&product(&point, &direction), &expected, 1e-7);
        near(&forward(&point, &direction).1, &expected, 1e-7);
        near(&reverse(&point, &direction).1, &expected, 1e-7);
    }
    let message = panic_of(|| reverse(&[1.0, 2.0], &[1.0]));
    assert_eq!(message, "the cotangent has 1 numbers, but its result has 2");
}

#[test]
fn outputs_beside_the_loss_pass_through_and_have_no_cotangent() {
    macro_rules! all {
        ($f:expr) => {
            (grad!($f), value_and_grad!($f), grad_into!($f))
        };
    }
    let (slope, both, into) = all!(|x: f64, n: u8| (3.0 * x, x.sqrt(), [n, n + 1]));
    assert_eq!(slope(0.0, 1), 3.0);
    assert_eq!(both(0.0, 1), ((0.0, 0.0, [1, 2]), 3.0));
    let mut buffer = 0.0;
    assert_eq!((into(4.0, 7, &mut buffer), buffer), ((12.0, 2.0, [7, 8]), 3.0));
    let outer = jvp!(value_and_grad!(|x: f64| (x * x, x * x * x)));
    assert_eq!(outer(2.0, 1.0), (((4.0, 8.0), 4.0), ((4.0, 12.0), 2.0)));
}

#[test]
fn derivatives_of_any_order() {
    assert_eq!(grad!(grad!(grad!(|x: f64| x.powi(5))))(2.0), 240.0);
    assert!(source!(grad!(grad!(|x: f64| x.sin()))).contains("x.sin()"));
}
