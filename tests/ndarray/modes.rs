//! Arrays under the other macros.

use crate::checker::{assert_near, matrix};
use dxir::{compile, differentiable, grad, hessian, hvp, jacobian, jvp, vmap};
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, array};
use support::outcome;

#[differentiable]
fn energy(a: ArrayView2<f64>, v: ArrayView1<f64>) -> f64 {
    v.dot(&a.dot(&v)) + v.mapv(cube).sum()
}

#[differentiable]
fn cube(x: f64) -> f64 {
    x * x * x
}

#[test]
fn second_derivatives_are_arrays_too() {
    let (a, v, u) = (matrix((3, 3), 0, 1), array![0.5, -1.0, 2.0], array![1.0, 2.0, 3.0]);
    let expected = &a + &a.t() + Array2::from_diag(&(&v * 6.0));
    assert_near(&hessian!(energy, wrt = [v])(a.view(), v.view()), &expected, 1e-14, "hessian!");
    let product = hvp!(energy, wrt = [v])(a.view(), v.view(), u.view());
    assert_near(&product, &expected.dot(&u), 1e-14, "hvp!");

    let trace = compile!(|a: ArrayView2<f64>, v: ArrayView1<f64>| {
        jacobian!(|v: ArrayView1<f64>| a.dot(&v) * v)(v).diag().sum()
    });
    assert!((trace(a.view(), v.view()) - a.dot(&v).sum() - a.diag().dot(&v)).abs() < 1e-14);
}

#[test]
fn a_batch_of_arrays_has_one_more_axis() {
    let w = array![0.5, -1.0, 2.0];
    let slopes = vmap!(grad!(|x: ArrayView1<f64>, scale: f64| scale * x.dot(&w).sin(), wrt = [x]));
    for count in [0, 1, 11] {
        let (x, scales) =
            (matrix((count, 3), 0, count), Array1::linspace(1.0, 2.0, count).to_vec());
        let found = slopes(x.view(), &scales);
        assert_eq!(found.len(), count);
        for ((found, x), scale) in found.iter().zip(x.axis_iter(Axis(0))).zip(scales) {
            assert_near(found, &(&w * scale * x.dot(&w).cos()), 1e-14, "an item");
        }
    }
    let beside_rows =
        vmap!(|x: ArrayView1<f64>, v: &[f64]| x.sum_axis(Axis(0))[()] * v[v.len() - 1]);
    let x = array![[1.0, 2.0], [3.0, 4.0]];
    assert_eq!(beside_rows(x.view(), &[vec![1.0], vec![1.0, 2.0]]), [3.0, 14.0]);
}

#[test]
fn a_tangent_must_have_the_shape_of_its_array() {
    let (a, f) = (matrix((2, 3), 0, 0), jvp!(|a: ArrayView2<f64>| a.sum()));
    let panic = outcome(|| f(a.view(), a.t())).unwrap_err();
    assert_eq!(panic.message, "the tangent has length 3 where its parameter has length 2");
}

#[test]
fn a_chain_is_one_loop() {
    let text = dxir::source!(compile!(|x: ArrayView1<f64>, mean: ArrayView1<f64>| {
        (&x - &mean).mapv(|v| v * v).sum()
    }));
    assert!(text.matches(" for ").count() == 1 && !text.contains("vec!"), "{text}");
}

#[test]
fn a_printed_gradient_takes_entries_and_extents() {
    let text = dxir::source!(grad!(
        |w: ArrayView2<f64>, b: ArrayView1<f64>| {
            let rows = w.slice(ndarray::s![..;-1, ..]).dot(&w.t()) * b;
            rows.pow2().sum_axis(Axis(0))[0]
        },
        wrt = [b]
    ));
    // The first column of the product is 11 and 5.
    assert_eq!(run(text, "grad(&[1.0, 2.0, 3.0, 4.0], 2, 2, &[0.5, 1.0], 2)"), "([146.0, 0.0], 2)");
}

#[test]
fn a_solve_is_printed_and_batched() {
    use dxir::linalg::solve_lower;

    // The first unknown is b₀/a₀₀.
    let text = dxir::source!(grad!(
        |a: ArrayView2<f64>, b: ArrayView1<f64>| solve_lower(&a, &b)[0],
        wrt = [b]
    ));
    assert_eq!(run(text, "grad(&[2.0, 9.0, 3.0, 4.0], 2, 2, &[1.0, 1.0], 2)"), "([0.5, 0.0], 2)");
    let batch = dxir::vmap!(dxir::grad!(|t: f64| {
        solve_lower(&ndarray::array![[t, 0.0], [1.0, 1.0]], &ndarray::array![1.0, 0.0])[1]
    }));
    assert_eq!(batch(&[1.0, 2.0, 4.0]), [1.0, 0.25, 0.0625]);
}

/// What a call of a printed function gives.
fn run(text: &str, call: &str) -> String {
    let program = format!("{text}fn main() {{ print!(\"{{:?}}\", {call}); }}");
    support::rustc::output_of(&program, &support::rustc::flags())
}
