//! Solvers find the entries of a Jacobian by a tangent or a cotangent that is NaN in one place.

use dxir::{jvp, relu, vjp};
use support::numbers;

/// The row and the column of each entry that a probe finds, row after row. Both modes must agree.
macro_rules! probed {
    ($f:expr) => {
        |x: &[f64]| {
            let (forward, reverse, n) = (jvp!($f), vjp!($f), x.len());
            let probe = |at| Vec::from_iter((0..n).map(|i| if i == at { f64::NAN } else { 0.0 }));
            let found = entries(n, |i, j| forward(x, &probe(j)).1[i].is_nan());
            assert_eq!(found, entries(n, |i, j| reverse(x, &probe(i)).1[j].is_nan()));
            found
        }
    };
}

fn entries(n: usize, holds: impl Fn(usize, usize) -> bool) -> Vec<(usize, usize)> {
    (0..n * n).map(|at| (at / n, at % n)).filter(|&(i, j)| holds(i, j)).collect()
}

#[test]
fn a_stencil_has_its_diagonals_and_no_more_even_where_slopes_are_zero() {
    let probed = probed!(|u: &[f64]| {
        let mut out = vec![0.0; u.len()];
        for i in 1..u.len() {
            out[i] += u[i - 1].powi(3) * u[i].cos();
            out[i - 1] -= u[i].abs() * u[i - 1].exp();
        }
        out
    });
    for n in [2, 3, 8, 19] {
        for point in [numbers(n, 0.0), vec![0.0; n]] {
            assert_eq!(probed(&point), entries(n, |i, j| i.abs_diff(j) <= 1));
        }
    }
}

#[test]
fn a_recurrence_has_a_triangle() {
    let probed = probed!(|u: &[f64]| {
        let mut out = u.to_vec();
        for i in 1..u.len() {
            out[i] += 0.5 * out[i - 1];
        }
        out
    });
    assert_eq!(probed(&numbers(19, 0.0)), entries(19, |i, j| j <= i));
}

#[test]
fn what_is_not_chosen_is_not_found() {
    let probed = probed!(|u: &[f64]| {
        vec![if u[0] > 0.0 { u[1] } else { u[2] }, u[0].max(u[1]), relu(u[2]), u[3].clamp(0.0, 1.0)]
    });
    assert_eq!(probed(&[1.0, 2.0, 3.0, 0.5]), [(0, 1), (1, 1), (2, 2), (3, 3)]);
    assert_eq!(probed(&[-1.0, -2.0, -3.0, 2.0]), [(0, 2), (1, 0)]);
}
