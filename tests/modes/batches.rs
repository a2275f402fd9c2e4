//! `vmap!`.

use dxir::ndarray::array;
use dxir::{grad, hessian, value_and_grad, vmap};
use support::{near, numbers, panic_of};

#[test]
fn items_take_their_own_branches_and_their_own_number_of_passes() {
    macro_rules! all {
        ($f:expr) => {
            (vmap!($f), vmap!(value_and_grad!($f)), grad!($f), $f)
        };
    }
    let rate = 0.75;
    let (values, both, slope, plain) = all!(|x: f64, passes: usize, flip: bool| {
        let (mut y, root) = (x, x.sqrt());
        for _ in 0..passes {
            y = if y > 0.3 { y * rate } else { (y + x).sin() };
        }
        if x > 0.0 && flip { y * root } else { -y }
    });
    for count in [0, 1, 2, 4, 37] {
        let xs = numbers(count, 0.0);
        let passes: Vec<_> = (0..count).map(|at| at * 7 % 5).collect();
        let flips: Vec<_> = (0..count).map(|at| at % 3 != 0).collect();
        let each = |f: &dyn Fn(f64, usize, bool) -> f64| {
            Vec::from_iter((0..count).map(|at| f(xs[at], passes[at], flips[at])))
        };
        let (same, slopes) = both(&xs, &passes, &flips);
        near(&values(&xs, &passes, &flips), &each(&plain), 1e-14);
        near(&same, &each(&plain), 1e-14);
        near(&slopes, &each(&slope), 1e-14);
    }
}

#[test]
fn each_result_gets_the_batch_axis() {
    let f = vmap!(|p: &[f64; 2], (k, n): (f32, u8)| ([p[1], p[0]], (k > 1.0, n + 1)));
    let found = f(&[[1.0, 2.0], [3.0, 4.0]], &[(0.5, 1), (1.5, 2)]);
    assert_eq!(found, (vec![[2.0, 1.0], [4.0, 3.0]], (vec![false, true], vec![2, 3])));
}

#[test]
fn slices_are_batched_as_rows() {
    let f = vmap!(grad!(|v: &[f64]| v[0] * v[v.len() - 1]));
    let rows = [vec![1.0, 2.0, 3.0], vec![4.0, 5.0, 6.0]];
    assert_eq!(f(&rows), [[3.0, 0.0, 1.0], [6.0, 0.0, 4.0]]);
    assert!(f(&[]).is_empty());

    assert_eq!(vmap!(vmap!(|x: f64| 2.0 * x))(&rows), [[2.0, 4.0, 6.0], [8.0, 10.0, 12.0]]);
    let second = vmap!(hessian!(|p: [f64; 2]| p[0] * p[0] * p[1]))(&[[1.0, 2.0], [3.0, 4.0]]);
    assert_eq!(second, [array![[4.0, 2.0], [2.0, 0.0]], array![[8.0, 6.0], [6.0, 0.0]]]);
}

#[test]
fn a_batch_can_be_differentiated() {
    let f = dxir::vjp!(vmap!(|x: f64, y: f64| x * y));
    let found = f(&[1.0, 2.0], &[3.0, 4.0], &[1.0, 10.0]);
    assert_eq!(found, (vec![3.0, 8.0], (vec![3.0, 40.0], vec![1.0, 20.0])));
}

#[test]
fn batches_of_two_lengths_panic_and_so_does_any_item() {
    let table = [1.0, 2.0];
    let f = vmap!(|x: f64, at: usize| x * table[at]);
    assert_eq!(panic_of(|| f(&[1.0], &[0, 1])), "the batch of `x` has 1 items, but `at` has 2");
    let message = panic_of(|| f(&[1.0; 9], &[0, 1, 0, 1, 0, 5, 1, 0, 1]));
    assert_eq!(message, "index out of bounds: the len is 2 but the index is 5");
}
