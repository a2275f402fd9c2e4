//! Factorisations and solves.

use crate::checker::{assert_near, matrix};
use dxir::linalg::{cholesky, log_determinant, solve, solve_lower, solve_upper};
use dxir::{grad, hessian, value_and_grad};
use ndarray::{Array1, Array2, array};
use support::{close, panic_of};

const SQUARE_AND_NOT: [[(usize, usize); 2]; 7] = [
    [(0, 0), (0, 2)],
    [(1, 1), (1, 1)],
    [(3, 3), (3, 0)],
    [(3, 3), (3, 2)],
    [(9, 9), (9, 5)],
    [(3, 3), (2, 2)],
    [(3, 2), (3, 2)],
];

#[test]
fn every_routine_passes_the_checker() {
    check!(SQUARE_AND_NOT, |a, b|
        general: solve(&(&a + 5.0 * Array2::<f64>::eye(a.nrows())), &b),
        lower: solve_lower(&(&a + 5.0 * Array2::<f64>::eye(a.nrows())), &b),
        upper: solve_upper(&(&a + 5.0 * Array2::<f64>::eye(a.nrows())).t(), &b.sum_axis(ndarray::Axis(1))),
        factor: cholesky(&(&a + 9.0 * Array2::<f64>::eye(a.nrows()))),
        volume: log_determinant(&(&a - 3.0 * Array2::<f64>::eye(a.nrows()))),
    );
}

#[test]
fn a_factor_multiplies_out() {
    let root = matrix((7, 7), 0, 0);
    let a = root.dot(&root.t()) + Array2::<f64>::eye(7);
    let factor = cholesky(&a);
    assert_near(&factor.dot(&factor.t()), &a, 1e-14, "L·Lᵀ");
    assert_near(&a.dot(&solve(&a, &root)), &root, 1e-13, "A·A⁻¹·B");
    close(log_determinant(&a), 2.0 * factor.diag().ln().sum(), 1e-13);
}

#[test]
fn second_derivatives() {
    // For [[t, 1], [1, 2]], the determinant is 2t - 1, and x₀ of A·x = (1, 0) is 2 over that.
    let volume = hessian!(|t: f64| log_determinant(&array![[t, 1.0], [1.0, 2.0]]));
    close(volume(3.0), -4.0 / 25.0, 1e-14);
    let by_factor =
        hessian!(|t: f64| 2.0 * cholesky(&array![[t, 1.0], [1.0, 2.0]]).diag().ln().sum());
    close(by_factor(3.0), -4.0 / 25.0, 1e-14);
    let first = hessian!(|t: f32| solve(&array![[t, 1.0], [1.0, 2.0]], &array![1.0, 0.0])[0]);
    close(first(3.0), 16.0 / 125.0, 1e-6);
}

#[test]
fn a_solve_in_each_pass_of_a_loop() {
    // Implicit Euler steps of y' = -k·y divide by 1 + k each.
    let decay = value_and_grad!(|k: f64, steps: usize| {
        let mut y = Array1::<f64>::ones(2);
        for _ in 0..steps {
            y = solve(&((1.0 + k) * Array2::<f64>::eye(2)), &y);
        }
        y[1]
    });
    assert_eq!(
        [0, 1, 3].map(|steps| decay(1.0, steps)),
        [(1.0, 0.0), (0.5, -0.25), (0.125, -0.1875)]
    );
}

#[test]
fn a_failed_factor_shows_unless_it_is_dropped() {
    let slope = grad!(|t: f64, is_used: bool| {
        let factor = cholesky(&array![[t, 2.0], [2.0, 1.0]]);
        if is_used { factor[[1, 1]] } else { 3.0 * t }
    });
    assert!(slope(1.0, true).is_nan());
    assert_eq!(slope(1.0, false), 3.0);
}

#[test]
fn a_row_that_is_dropped_never_meets_its_missing_data() {
    let slopes = grad!(
        |w: &Array2<f64>, x: &Array2<f64>| {
            x.dot(w).mapv(|y| if y.is_nan() { 0.0 } else { y }).sum()
        },
        wrt = [w]
    );
    let mut x = Array2::ones((9, 3));
    x[[4, 1]] = f64::NAN;
    assert_eq!(slopes(&Array2::ones((3, 2)), &x), Array2::from_elem((3, 2), 8.0));
}

#[test]
fn shapes_that_do_not_fit_panic() {
    let slopes = grad!(|a: &Array2<f64>, b: &Array1<f64>| solve(a, b).sum());
    let message = |a, b| panic_of(|| slopes(&Array2::ones(a), &Array1::ones(b)));
    assert_eq!(message((2, 3), 2), "a matrix of 2 rows and 3 columns is not square");
    assert_eq!(message((2, 2), 3), "a matrix of 2 rows has right-hand sides of 3");
}
