//! Checks that fail, on the host and in kernels.

use super::{Fetch, indices, noise, up};
use dxir::{grad, vmap};
use support::panic_of;

#[test]
fn an_index_out_of_bounds_touches_nothing() {
    dxir_mock_cuda::install();
    let f =
        grad!(|x: &[f32], at: &[usize]| at.iter().map(|&i| x[i] * x[i]).sum::<f32>(), target = gpu);
    let (x, mut at) = (up(&noise::<f32>(9, 0)), indices(700, 9));
    at[613] = 1 << 40;
    let message = panic_of(|| f(&x, &up(&at)).floats());
    assert_eq!(message, "index out of bounds: the len is 9 but the index is 1099511627776");
    assert_eq!(f(&up(&[3.0][..]), &up(&[0, 0][..])).floats(), [12.0]);
}

#[test]
fn one_lane_that_fails_stops_its_row() {
    dxir_mock_cuda::install();
    let f = dxir::compile!(
        |x: &[f64], at: &[usize], width: usize| {
            let mut y = vec![0.0; at.len()];
            for i in 0..at.len() / width {
                let sum: f64 = (0..width).map(|j| x[at[i * width + j]]).sum();
                for j in 0..width {
                    y[i * width + j] = x[at[i * width + width - 1 - j]] / sum;
                }
            }
            y
        },
        target = gpu
    );
    let mut at = indices(60, 2);
    at[33] = 5000;
    let message = panic_of(|| f(&up(&[1.0, 2.0][..]), &up(&at), 20).floats());
    assert_eq!(message, "index out of bounds: the len is 2 but the index is 5000");
}

#[test]
fn the_host_does_not_run_ahead_of_a_check_on_its_own_numbers() {
    dxir_mock_cuda::install();
    let order: Vec<usize> = vec![1, 1 << 40];
    let f = grad!(
        |rows: &[Vec<f64>]| {
            let first: f64 = order.iter().map(|&i| rows[i][0] * rows[i][0]).sum();
            order.iter().map(|&i| rows[i].iter().sum::<f64>() * first).sum::<f64>()
        },
        target = gpu
    );
    let message = panic_of(|| f(&up(&[vec![1.0], vec![2.0, 3.0]][..])));
    assert_eq!(message, "index out of bounds: the len is 2 but the index is 1099511627776");
}

#[test]
fn sizes_are_checked_before_any_launch() {
    dxir_mock_cuda::install();
    let f = vmap!(|a: f32, b: f32| a * b, target = gpu);
    let message = panic_of(|| f(&up(&[1.0; 3][..]), &up(&[1.0; 2][..])));
    assert_eq!(message, "the batch of `a` has 3 items, but `b` has 2");
}

#[test]
fn a_tape_that_outgrows_its_room_is_a_panic() {
    dxir_mock_cuda::install();
    let f = vmap!(
        grad!(|x: f32, count: usize| (0..count).fold(x, |y, _| y * y)),
        coarsen = false,
        target = gpu
    );
    let message = panic_of(|| f(&up(&[1.0][..]), &up(&[20_000][..])).floats());
    assert!(message.starts_with("a loop on the GPU needs more memory than the"), "{message}");
}

/// The other threads of its block go on, and sum with a lane that is gone.
#[test]
fn an_index_out_of_bounds_in_a_sum() {
    let (_, gpu) = both!(compile!(|w: &[f32], at: &[usize]| at.iter().map(|&i| w[i]).sum::<f32>()));
    let sum = gpu(&up(&vec![1.0, 2.0]), &up(&vec![0, 7, 1]));
    let expected = "index out of bounds: the len is 2 but the index is 7";
    assert_eq!(support::panic_of(|| sum.to_host()), expected);
}
