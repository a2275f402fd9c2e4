//! Programs that other tools get wrong. The values come from separate calculations.

use dxir::{grad, hessian};
use support::close;

#[test]
fn a_tied_maximum_splits_evenly() {
    let slope = grad!(|v: &[f64]| v.iter().copied().fold(f64::NEG_INFINITY, f64::max));
    assert_eq!(slope(&[2.0, 2.0, 1.0]), [0.5, 0.5, 0.0]);
}

#[test]
fn early_returns_and_a_loop_that_may_not_run() {
    macro_rules! of {
        ($mode:ident) => {
            $mode!(|x: f64| {
                if x < 0.0 {
                    return x * x * x;
                }
                let mut y = x;
                while y < 10.0 {
                    y *= x;
                    if y > 15.0 {
                        return 2.0 * y;
                    }
                }
                y
            })
        };
    }
    let points = [-2.0, 12.0, 3.0, 3.5];
    assert_eq!(points.map(of!(grad)), [12.0, 1.0, 54.0, 7.0]);
    assert_eq!(points.map(of!(hessian)), [-12.0, 0.0, 36.0, 2.0]);
}

#[test]
fn an_array_overwritten_after_it_was_read() {
    let slope = grad!(|x: f64, y: f64| {
        let head = |a: &[f64; 3]| a[0] * a[1];
        let mut a = [x, y, x * y];
        let early = head(&a);
        a[0] = 7.0;
        for i in 1..3 {
            a[i] = a[i] * a[i - 1] + x;
        }
        early + a[2]
    });
    assert_eq!(slope(2.0, 3.0), (79.0, 90.0));
}

#[test]
fn repeated_indices() {
    let slope = grad!(|v: &[f64]| [2, 0, 2, 2]
        .iter()
        .zip([1.0, 2.0, 3.0, 4.0])
        .map(|(&i, w)| w * v[i] * v[i])
        .sum::<f64>());
    assert_eq!(slope(&[1.0, 2.0, 3.0]), [4.0, 0.0, 48.0]);
}

#[test]
fn one_element_written_per_pass() {
    let n: usize = 1_000_000;
    let slope = grad!(|r: f64| {
        let mut u = vec![1.0; n];
        for i in 1..n {
            u[i] = r * u[i - 1] + 1.0;
        }
        u[n - 1]
    });
    close(slope(0.5), 4.0, 1e-12);
}

#[test]
fn what_an_exit_or_a_variant_drops_contributes_nothing() {
    let slope = grad!(|x: f64| {
        let root = x.sqrt();
        let maybe = if x > 1.0 { Some(root) } else { None };
        if x < -1.0 {
            return x;
        }
        maybe.unwrap_or(3.0 * x)
    });
    assert_eq!([-2.0, 0.0, 4.0].map(slope), [1.0, 3.0, 0.25]);
}
