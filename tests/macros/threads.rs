//! Loops that are large enough to run as tasks. Small integers make their sums exact.

use dxir::{compile, grad, value_and_grad, vmap};
use support::{close, outcome};

const LENGTHS: [usize; 4] = [0, 63, 70_001, 300_007];

fn integers(count: usize) -> Vec<f64> {
    (0..count).map(|at| (at * at % 23) as f64 - 11.0).collect()
}

/// What `work` gives on a pool of four threads, once it has given the same on one.
fn on_any_pool<T: PartialEq + Send>(work: impl Fn() -> T + Sync) -> T {
    let on = |count| {
        rayon_core::ThreadPoolBuilder::new().num_threads(count).build().unwrap().install(&work)
    };
    let (alone, together) = (on(1), on(4));
    assert!(alone == together, "the number of threads has changed a result");
    together
}

#[test]
fn each_kind_of_reduction_meets_its_first_value_once() {
    let (compiled, plain) = {
        macro_rules! twice {
            ($closure:expr) => {
                (compile!($closure), $closure)
            };
        }
        twice!(|x: &[f64]| {
            let (mut sum, mut top, mut least, mut count, mut any) =
                (5.0, f64::NAN, -3.0_f64, 7_i64, false);
            for (at, &x) in x.iter().enumerate() {
                sum -= x * x;
                top = top.max(x + at as f64);
                least = least.min(x);
                count += i64::from(x > 0.0);
                any |= at == 70_000;
            }
            (sum, top.max(-1.0), least, count, any)
        })
    };
    for x in LENGTHS.map(integers) {
        assert_eq!(on_any_pool(|| compiled(&x)), plain(&x));
    }
}

#[test]
fn all_tasks_add_to_one_gradient() {
    for count in LENGTHS {
        let (x, groups) = (integers(count), Vec::from_iter((0..count).map(|at| at * 7 % 13)));
        let fit = value_and_grad!(|w: &[f64]| {
            (0..x.len()).map(|at| (w[groups[at]] - x[at]).powi(2)).sum::<f64>()
        });
        let (w, mut expected) = (integers(13), (0.0, vec![0.0; 13]));
        for (&group, x) in groups.iter().zip(&x) {
            expected.0 += (w[group] - x).powi(2);
            expected.1[group] += 2.0 * (w[group] - x);
        }
        assert_eq!(on_any_pool(|| fit(&w)), expected);
    }
}

#[test]
fn rows_are_divided_and_neighbours_are_not_lost() {
    let rows = grad!(|x: &[f64], width: usize| {
        let mut total = 0.0;
        for row in 0..x.len() / width {
            let sum: f64 = (0..width).map(|at| x[row * width + at]).sum();
            total += sum * sum;
        }
        total
    });
    let neighbours = grad!(|x: &[f64]| x.windows(2).map(|pair| pair[0] * pair[1]).sum::<f64>());
    let x = integers(37 * 9_001);
    let expected = x.chunks(37).flat_map(|row| [2.0 * row.iter().sum::<f64>(); 37]);
    assert_eq!(on_any_pool(|| rows(&x, 37)), Vec::from_iter(expected));
    let beside =
        |at: usize| [at.wrapping_sub(1), at + 1].iter().filter_map(|&it| x.get(it)).sum::<f64>();
    assert_eq!(on_any_pool(|| neighbours(&x)), Vec::from_iter((0..x.len()).map(beside)));
}

#[test]
fn each_task_has_tapes_of_its_own() {
    let slopes = vmap!(grad!(|x: f64, steps: usize| (0..steps).fold(x, |y, _| y.sin())));
    let (x, steps) = (integers(3_001), Vec::from_iter((0..3_001).map(|at| at % 90)));
    for ((found, &x), &steps) in on_any_pool(|| slopes(&x, &steps)).into_iter().zip(&x).zip(&steps)
    {
        let (_, slope) = (0..steps).fold((x, 1.0), |(y, slope), _| (y.sin(), slope * y.cos()));
        close(found, slope, 1e-9);
    }
}

#[test]
fn the_first_failed_check_is_the_one_reported() {
    let mut picks = vec![1; 300_000];
    (picks[123_456], picks[299_000]) = (77, 88);
    let slope = grad!(|w: &[f64]| picks.iter().map(|&at| w[at].exp()).sum::<f64>());
    let panic = on_any_pool(|| outcome(|| slope(&[1.0, 2.0])).unwrap_err());
    assert_eq!(panic.message, "index out of bounds: the len is 2 but the index is 77");
}

#[test]
fn windows_share_their_gradient_only_if_they_overlap() {
    let slopes = grad!(|x: &[f64], width: usize, step: usize| {
        let mut total = 0.0;
        for window in 0..(x.len() - width) / step {
            for at in 0..width {
                total += x[window * step + at].powi(3);
            }
        }
        total
    });
    let x = integers(4_000);
    for (width, step) in [(1_000, 1), (40, 39), (40, 40), (40, 41)] {
        let x = if step > 1 { x.repeat(60) } else { x.clone() };
        let mut expected = vec![0.0; x.len()];
        for at in (0..(x.len() - width) / step).flat_map(|it| it * step..it * step + width) {
            expected[at] += 3.0 * x[at] * x[at];
        }
        assert_eq!(on_any_pool(|| slopes(&x, width, step)), expected);
    }
}
