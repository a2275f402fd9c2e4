//! `grad_into!`.

use dxir::grad_into;
use support::allocations::ALLOCATIONS;
use support::outcome;

/// The slope of a product by each factor needs the partial products, so this keeps a tape.
fn product() -> impl Fn(f64, &[f64], usize, &mut f64, &mut [f64]) -> f64 {
    grad_into!(|start: f64, v: &[f64], count: usize| {
        let mut product = start;
        for i in 0..count {
            product *= v[i];
        }
        product
    })
}

#[test]
fn buffers_are_overwritten() {
    let (mut d_start, mut d_v) = (9.0, vec![f64::NAN; 3]);
    assert_eq!(product()(2.0, &[3.0, 4.0, 5.0], 2, &mut d_start, &mut d_v), 24.0);
    assert_eq!((d_start, d_v), (12.0, vec![8.0, 6.0, 0.0]));
}

#[test]
fn a_warm_call_allocates_nothing() {
    let (f, v) = (product(), vec![1.0; 5000]);
    let (mut d_start, mut d_v) = (0.0, vec![0.0; 5000]);
    f(1.0, &v, 5000, &mut d_start, &mut d_v);
    let before = ALLOCATIONS.get();
    assert_eq!(f(2.0, &v, 5000, &mut d_start, &mut d_v), 2.0);
    assert_eq!((ALLOCATIONS.get(), d_v[4999]), (before, 2.0));
}

#[test]
fn a_warm_call_that_copies_allocates_nothing() {
    let f = grad_into!(|pairs: &[(f64, f32)], rows: &[Vec<f64>], log: &mut Vec<f64>| {
        log[0] = rows[1][0];
        pairs.iter().map(|&(a, b)| a * f64::from(b) * rows[0][0]).sum::<f64>()
    });
    let (pairs, rows, mut log) = (vec![(2.0, 3.0); 500], vec![vec![1.0; 70]; 2], vec![0.0]);
    let (mut d_pairs, mut d_rows) = (pairs.clone(), rows.clone());
    f(&pairs, &rows, &mut log, &mut d_pairs, &mut d_rows);
    let before = ALLOCATIONS.get();
    assert_eq!(f(&pairs, &rows, &mut log, &mut d_pairs, &mut d_rows), 3000.0);
    assert_eq!((ALLOCATIONS.get(), d_pairs[499], d_rows[0][0]), (before, (3.0, 2.0), 3000.0));
}

#[test]
fn a_warm_call_on_ragged_rows_allocates_nothing() {
    let f = grad_into!(|rows: &[Vec<f64>]| {
        let mut squares = Vec::new();
        for row in rows {
            squares.push(row.iter().map(|x| x * x).collect::<Vec<_>>());
        }
        squares.iter().flatten().sum::<f64>()
    });
    let rows = Vec::from_iter((0..100).map(|length| vec![3.0; length]));
    let mut d_rows = rows.clone();
    f(&rows, &mut d_rows);
    let before = ALLOCATIONS.get();
    assert_eq!(f(&rows, &mut d_rows), 9.0 * 4950.0);
    assert_eq!((ALLOCATIONS.get(), d_rows[99][98]), (before, 6.0));
}

#[test]
fn a_buffer_of_the_wrong_length_panics_untouched() {
    let (mut d_start, mut d_v) = (9.0, [9.0; 3]);
    let panic = outcome(|| product()(1.0, &[1.0; 2], 2, &mut d_start, &mut d_v)).unwrap_err();
    assert_eq!(panic.message, "`v` has length 2, but the buffer for its gradient has length 3");
    assert_eq!((panic.file.as_str(), d_start, d_v), (file!(), 9.0, [9.0; 3]));
}

#[test]
fn a_failed_check_leaves_only_nan() {
    let (mut d_start, mut d_v) = (9.0, [9.0; 2]);
    outcome(|| product()(1.0, &[1.0; 2], 3, &mut d_start, &mut d_v)).unwrap_err();
    assert!(d_start.is_nan() && d_v.iter().all(|slope| slope.is_nan()));
}

#[test]
fn buffers_have_the_shapes_of_their_parameters() {
    let f = grad_into!(
        |m: &[[f32; 2]; 2], p: (f32, &[f32]), rows: &[[f32; 2]]| m[1][0] * p.0
            + p.1[1] * rows[0][1],
        wrt = [rows, m, p]
    );
    let (mut d_rows, mut d_m, mut d_p) = ([[9.0; 2]], [[9.0; 2]; 2], (9.0, vec![9.0; 2]));
    let value = f(
        &[[1.0, 2.0], [3.0, 4.0]],
        (5.0, &[6.0, 7.0]),
        &[[8.0, 9.0]],
        &mut d_rows,
        &mut d_m,
        &mut d_p,
    );
    assert_eq!(
        (value, d_rows, d_m, d_p),
        (78.0, [[0.0, 7.0]], [[0.0; 2], [5.0, 0.0]], (3.0, vec![0.0, 9.0]))
    );
}
