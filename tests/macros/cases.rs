//! Programs that AD tools are known to get wrong. The values come from separate high-precision
//! calculations.

use dxir::grad;
use support::close;

#[test]
fn a_value_that_the_branch_drops() {
    let f = grad!(|x: f64| {
        let r = x.sqrt();
        if x > 1.0 { r } else { 3.0 * x }
    });
    assert_eq!([0.0, -1.0, 4.0].map(f), [3.0, 3.0, 0.25]);
}

#[test]
fn an_unused_nan() {
    let f = grad!(|x: f64, y: f64| {
        let _angle = (x / y).asin();
        x * y * y
    });
    assert_eq!(f(4.0, 2.0), (4.0, 16.0));
}

#[test]
fn one_infinite_partial_among_finite_ones() {
    assert_eq!(grad!(|x: f64, y: f64| x.sqrt() + y * y * y)(0.0, 2.0), (f64::INFINITY, 12.0));
}

#[test]
fn powf_at_a_zero_base() {
    let f = grad!(|b: f64, e: f64| b.powf(e));
    assert_eq!([f(0.0, 2.5), f(0.0, 1.0)], [(0.0, 0.0), (1.0, 0.0)]);
    assert_eq!(grad!(|x: f64| x.powf(3.0))(-2.0), 12.0);
}

#[test]
fn underflow_then_a_root() {
    let (da, dl) = grad!(|a: f64, l: f64| (a * (-l * l).exp()).sqrt() + a)(2.0, 30.0);
    for (found, expected) in [(da, 1.0), (dl, -1.56718185998251e-194)] {
        assert!(!found.is_finite() || (found / expected - 1.0).abs() < 1e-12, "{found}");
    }
}

#[test]
fn stable_softplus_at_its_kink() {
    assert_eq!(grad!(|x: f64| x.max(0.0) + (-x.abs()).exp().ln_1p())(0.0), 0.5);
}

#[test]
fn a_tied_maximum() {
    let f = grad!(|v: &[f64]| {
        let mut top = f64::NEG_INFINITY;
        for i in 0..v.len() {
            top = f64::max(top, v[i]);
        }
        top
    });
    assert_eq!(f(&[2.0, 2.0, 1.0]), [0.5, 0.5, 0.0]);
}

#[test]
fn a_quotient_whose_denominator_cannot_be_squared() {
    let f = grad!(|a: f64, b: f64| a / b);
    for (scale, expected) in [(1e-200, (5e199, -7.5e199)), (1e200, (5e-201, -7.5e-201))] {
        let (da, db) = f(3.0 * scale, 2.0 * scale);
        close(da, expected.0, 1e-14);
        close(db, expected.1, 1e-14);
    }
}

#[test]
fn a_loop_of_run_time_length() {
    let n: usize = 4;
    let f = grad!(|x: f64| {
        let mut s: f64 = 1.0;
        for _ in 0..n {
            s = s * x + 1.0;
        }
        x * s.ln()
    });
    close(f(0.5), 1.50010815966472, 1e-13);
}

#[test]
fn an_array_overwritten_after_it_was_read() {
    let f = grad!(|x: f64, y: f64| {
        let mut a = [x, y, x * y];
        let early = a[0] * a[1];
        a[0] = 7.0;
        for i in 1..3 {
            a[i] = a[i] * a[i - 1] + x;
        }
        early + a[2]
    });
    assert_eq!(f(2.0, 3.0), (79.0, 90.0));
}

#[test]
fn repeated_indices() {
    let f = grad!(|v: &[f64]| {
        let (indices, weights) = ([2, 0, 2, 2], [1.0, 2.0, 3.0, 4.0]);
        let mut sum = 0.0;
        for k in 0..4 {
            sum += weights[k] * v[indices[k]] * v[indices[k]];
        }
        sum
    });
    assert_eq!(f(&[1.0, 2.0, 3.0]), [4.0, 0.0, 48.0]);
}

#[test]
fn one_element_written_per_pass() {
    const N: usize = 1_000_000;
    let f = grad!(|r: f64| {
        let mut u = [1.0; N];
        for i in 1..N {
            u[i] = r * u[i - 1] + 1.0;
        }
        u[N - 1]
    });
    close(f(0.5), 4.0, 1e-13);
}

#[test]
fn a_large_constant_trip_count() {
    let f = grad!(|x: f64| {
        let mut y = x;
        for _ in 0..20_000 {
            y += 1e-4 * y.sin();
        }
        y
    });
    close(f(1.0), 0.554780954747761, 1e-11);
}
