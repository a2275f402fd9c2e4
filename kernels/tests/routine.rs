//! Factorisations and solves, by multiplying their results out.

use dxir_kernels::Routine::{self, *};

fn matrix(order: usize) -> Vec<f64> {
    let entry = |at: usize| ((at * at) % 11) as f64 / 11.0 - 0.5;
    (0..order * order)
        .map(|at| entry(at) + if at % (order + 1) == 0 { order as f64 } else { 0.0 })
        .collect()
}

#[test]
fn each_solve_undoes_its_product() {
    type Entry = fn(usize, usize) -> Option<(usize, usize)>;
    let cases: [(Routine, Entry); 6] = [
        (Solve, |i, j| Some((i, j))),
        (SolveTransposed, |i, j| Some((j, i))),
        (SolveLower, |i, j| (i >= j).then_some((i, j))),
        (SolveLowerTransposed, |i, j| (j >= i).then_some((j, i))),
        (SolveUpper, |i, j| (i <= j).then_some((i, j))),
        (SolveUpperTransposed, |i, j| (j <= i).then_some((j, i))),
    ];
    for (routine, entry) in cases {
        for (n, m) in [(0, 2), (1, 1), (3, 0), (5, 1), (37, 3)] {
            let (a, x) = (matrix(n), Vec::from_iter((0..n * m).map(|at| at as f64)));
            let term = |i, j, k| entry(i, j).map_or(0.0, |(i, j)| a[i * n + j]) * x[j * m + k];
            let mut b: Vec<f64> =
                (0..n * m).map(|at| (0..n).map(|j| term(at / m, j, at % m)).sum()).collect();
            routine.run(n, &a, &mut b);
            assert!(
                b.iter().zip(&x).all(|(b, x)| (b - x).abs() < 1e-11),
                "{routine:?}, {n} by {m}"
            );
        }
    }
}

#[test]
fn cholesky_reads_the_lower_triangle() {
    let mut factor = [9.0_f32; 4];
    Cholesky.run(2, &[4.0, f32::NAN, 2.0, 10.0], &mut factor);
    assert_eq!(factor, [2.0, 0.0, 1.0, 3.0]);
    Cholesky.run(2, &[1.0, 0.0, 2.0, 1.0], &mut factor);
    assert!(factor.iter().all(|entry| entry.is_nan()));
}

#[test]
fn the_logarithm_of_a_determinant() {
    let of = |order, matrix: &[f64]| {
        let mut result = [0.0];
        LogDeterminant.run(order, matrix, &mut result);
        result[0]
    };
    assert!((of(2, &[0.0, 2.0, 3.0, 1.0]) - 6_f64.ln()).abs() < 1e-15);
    assert_eq!([of(0, &[]), of(2, &[0.0, 1.0, 0.0, 2.0])], [0.0, f64::NEG_INFINITY]);
}
