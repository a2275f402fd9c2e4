//! Sums over data, pulled out of the loop around them.

use dxir::value_and_grad;
use support::{agree, close, panic_of};

/// The error that batch gradient descent leaves, and its slope by the rate, closed and as written.
fn descent(xs: &[f64], ys: &[f64], rate: f64, start: f64, passes: usize) -> [(f64, f64); 2] {
    let (on, off) = on_and_off!(|rate: f64| {
        let (count, mut w): (f64, f64) = (xs.len() as f64, start);
        for _ in 0..passes {
            let d = 2.0 / count * (0..xs.len()).map(|i| xs[i] * (ys[i] - xs[i] * w)).sum::<f64>();
            if d.abs() < 1e-300 {
                break;
            }
            w += rate * d;
        }
        (0..xs.len()).map(|i| (ys[i] - xs[i] * w).powi(2)).sum::<f64>().sqrt() / count
    });
    [on(rate), off(rate)]
}

#[test]
fn gradient_descent_has_the_slope_of_its_loop() {
    let (xs, ys) = ([1.0, 2.0, 3.0, 4.0, 5.0], [2.1, 3.9, 6.1, 8.0, 10.2]);
    let [(value, slope), _] = descent(&xs, &ys, 0.01, 0.0, 3);
    close(value, 1.423722, 1e-6);
    close(slope, -120.3646, 1e-6);
    for passes in [0, 1, 2, 20] {
        let [closed, looped] = descent(&xs, &ys, 0.01, 0.0, passes);
        close(closed.0, looped.0, 1e-13);
        close(closed.1, looped.1, 1e-12);
    }
}

#[test]
fn a_perfect_fit_stays_perfect() {
    let xs: Vec<_> = (1..200).map(|i| f64::from(i) / 77.0).collect();
    let ys: Vec<_> = xs.iter().map(|x| x * 3.3).collect();
    assert_eq!(descent(&xs, &ys, 0.1, 3.3, 50)[0].0, 0.0);
    assert!(descent(&xs, &ys, 0.1, 0.0, 500)[0].0 < 1e-16);
}

#[test]
fn squares_of_the_data_may_leave_the_range() {
    for scale in [1e-170, 1e170] {
        let (xs, ys) = ([scale, 2.0 * scale], [1.0, 3.0]);
        let sums = value_and_grad!(|w: f64, n: usize| {
            (0..n).fold(w, |w, _| {
                let d: f64 = (0..xs.len()).map(|i| xs[i] * (ys[i] - xs[i] * w)).sum();
                w + 0.1 * d / scale / scale
            })
        });
        close(sums(1.0 / scale, 2).0, 1.3 / scale, 1e-14);
    }
}

#[test]
fn data_that_is_differentiated_skipped_and_gathered() {
    let order: Vec<usize> = vec![2, 0, 1, 2, 4];
    check_slice!(
        |data: &[f64]| {
            let (mut slope, mut level) = (0.1, data[0]);
            for _ in 0..order.len() {
                let (mut by_slope, mut by_level) = (0.0, level);
                for i in 0..order.len() {
                    let residual = data[order[i]] - slope * data[i] - level;
                    by_level += residual / 3.0;
                    if data[i] > 0.0 {
                        by_slope += residual * data[i];
                    }
                }
                slope += 0.1 * by_slope.tanh();
                level += 0.1 * by_level;
            }
            slope * level
        },
        [0.5, -1.0, 2.0, 0.3, -0.2]
    );
}

#[test]
fn a_sum_that_is_never_reached_reads_nothing_and_one_that_is_panics() {
    let (xs, ys) = (vec![1.0; 1 << 16], vec![1.0, 2.0]);
    let (compiled, plain) = both!(|w: f64, runs: bool| {
        (0..9).fold(w, |w, _| match runs {
            true => (0..xs.len()).map(|i| xs[i] * w + ys[i]).sum(),
            false => w.sin(),
        })
    });
    let (value, slope) = compiled(0.5, false);
    agree((value, [slope]), |at| plain(at[0], false), &[0.5]);
    let message = "index out of bounds: the len is 2 but the index is 2";
    assert_eq!(panic_of(|| compiled(0.5, true)), message);
}

#[test]
fn coefficients_that_cancel_among_themselves() {
    // Σ x·y is far below its terms, and each y - w is exact.
    let xs: Vec<_> = (-50..=50).map(|i| f64::from(i) * 0.1).collect();
    let ys: Vec<_> = xs.iter().map(|x| 1e15 + (2.0 * x).round()).collect();
    let (compiled, plain) = both!(|w: f64, n: usize| {
        (0..n).fold(0.0, |total, k| {
            let level = w + k as f64;
            total + (0..xs.len()).map(|i| xs[i] * (ys[i] - level)).sum::<f64>()
        })
    });
    close(compiled(1e15, 3).0, plain(1e15, 3), 1e-14);
}

#[test]
fn exact_differences_stay_exact() {
    let times: Vec<_> = (0..100).map(|i| 1e6 + f64::from(i) / 7.0).collect();
    let (compiled, plain) = both!(|start: f64, n: usize| {
        (0..n).fold(0.0, |total, k| {
            let origin = start + k as f64;
            total + (0..times.len()).map(|i| times[i] - origin).sum::<f64>()
        })
    });
    close(compiled(1e6, 3).0, plain(1e6, 3), 1e-15);
}
