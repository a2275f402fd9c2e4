//! Macros inside a closure.

use dxir::{compile, differentiable, grad, hessian, hvp, jacobian, jvp, value_and_grad, vjp, vmap};
use support::{near, numbers};

#[test]
fn an_inner_derivative_captures_the_outer_variable() {
    assert_eq!(grad!(|x: f64| x * grad!(|y: f64| x * y * y + x)(x))(3.0), 54.0);
    // Confusing the two perturbations would give 2.
    assert_eq!(grad!(|x: f64| x * grad!(|y: f64| x + y)(1.0))(5.0), 1.0);
    assert_eq!(jvp!(|x: f64| x * jvp!(|y: f64| x + y)(1.0, 1.0).1)(5.0, 1.0), (5.0, 1.0));
}

#[test]
fn an_optimiser_runs_inside_one_compile() {
    let (xs, ys) = (numbers(9, 0.0), numbers(12, 0.0).split_off(3));
    let step = value_and_grad!(|w: &[f64]| {
        (0..xs.len()).map(|i| (w[0] + w[1] * xs[i] - ys[i]).powi(2)).sum::<f64>()
    });
    let fit = compile!(|start: &[f64], steps: usize| {
        let slopes = value_and_grad!(|w: &[f64]| {
            (0..xs.len()).map(|i| (w[0] + w[1] * xs[i] - ys[i]).powi(2)).sum::<f64>()
        });
        let (mut w, mut last) = (start.to_vec(), 0.0);
        for _ in 0..steps {
            let (loss, dw) = slopes(&w);
            last = loss;
            for i in 0..w.len() {
                w[i] -= 0.05 * dw[i];
            }
        }
        (last, w)
    });
    for steps in [0, 1, 2, 30] {
        let (mut w, mut last) = (vec![0.5, -0.5], 0.0);
        for _ in 0..steps {
            let (loss, dw) = step(&w);
            (last, w) = (loss, vec![w[0] - 0.05 * dw[0], w[1] - 0.05 * dw[1]]);
        }
        let (loss, found) = fit(&[0.5, -0.5], steps);
        near(found.iter().chain([&loss]), w.iter().chain([&last]), 1e-12);
    }
}

#[test]
fn a_learning_rate_is_differentiated_through_the_steps() {
    let by_rate = value_and_grad!(|rate: f64, steps: usize| {
        let mut w = 3.0;
        for _ in 0..steps {
            w -= rate * grad!(|w: f64| 0.5 * w * w)(w);
        }
        w
    });
    assert_eq!(
        [0, 1, 3].map(|steps| by_rate(0.5, steps)),
        [(3.0, 0.0), (1.5, -3.0), (0.375, -2.25)]
    );
}

#[test]
fn each_example_has_its_own_gradient_by_shared_weights() {
    let w = vec![0.5, -1.0];
    let each = vmap!(|x: [f64; 2], y: f64| {
        grad!(|w: &[f64]| (w[0] * x[0] + w[1] * x[1] - y).powi(2))(&w)
    });
    assert_eq!(each(&[[2.0, 1.0], [4.0, 0.0]], &[1.0, 0.0]), [[-4.0, -2.0], [16.0, 0.0]]);
}

#[test]
fn every_macro_nests() {
    let f = grad!(|k: f64, v: &[f64]| {
        let batch = vmap!(grad!(|x: f64| k * x * x))(v);
        let (_, pulled) = vjp!(|p: [f64; 2]| [k * p[0], p[0] * p[1]])([v[0], v[1]], [1.0, k]);
        let product = hvp!(|u: &[f64]| k * u[0] * u[0] * u[1])(v, v);
        let curvature = hessian!(|x: f64| k * x * x * x)(v[0]);
        batch[1] + pulled[0] + product[1] + curvature + compile!(|x: f64| k * x)(v[1])
    });
    // The sum is k (4 v₁ + 1 + 2 v₀² + 6 v₀).
    assert_eq!(f(2.0, &[3.0, 5.0]), (57.0, vec![36.0, 8.0]));
}

#[test]
fn the_entries_of_a_matrix_can_be_read() {
    let f = value_and_grad!(|k: f64, p: [f64; 2]| {
        let j = jacobian!(|p: [f64; 2]| [k * p[0] * p[1], p[1] * p[1]])(p);
        let h = hessian!(|p: [f64; 2]| k * p[0] * p[0] * p[1])(p);
        j[[0, 0]] * j[[1, 1]] + h[(0, 1)]
    });
    // That is 2 k p₁² + 2 k p₀.
    assert_eq!(f(2.0, [3.0, 5.0]), (112.0, (56.0, [4.0, 40.0])));
}

#[differentiable]
fn potential(r: f64, depth: f64) -> f64 {
    depth * r * r * r
}

#[differentiable]
fn force(r: f64, depth: f64) -> f64 {
    -grad!(potential, wrt = [r])(r, depth)
}

#[test]
fn helpers_hold_macros_and_macros_take_helpers() {
    assert_eq!(force(2.0, 0.5), -6.0);
    assert_eq!(grad!(force)(2.0, 0.5), (-6.0, -12.0));
    assert_eq!(vmap!(grad!(potential, wrt = [depth]))(&[1.0, 2.0], &[0.0, 0.0]), [1.0, 8.0]);
}
