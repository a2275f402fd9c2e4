//! Programs at the edges of what the optimisations may do.

use dxir::{grad, hessian, value_and_grad};
use support::close;

/// Sixteen numbers with no ties, different for each seed.
fn points() -> impl Iterator<Item = [f64; 16]> {
    (0..40).map(|seed| std::array::from_fn(|at| (1.7 * (16 * seed + at) as f64 + 0.3).sin()))
}

/// Checks a closure of sixteen numbers at all the points.
macro_rules! check {
    ($closure:expr) => {{
        let (compiled, plain) = both!($closure);
        for point in points() {
            support::agree(compiled(&point), |at| plain(at.try_into().unwrap()), &point);
        }
    }};
}

#[test]
fn a_stencil_over_a_local_array_marks_every_element() {
    check!(|x: &[f64; 16]| {
        let (mut y, mut sum) = ([0.0; 16], 0.0);
        for i in 0..16 {
            y[i] = x[i] * x[i];
        }
        for i in 0..8 {
            sum += y[i] * y[i + 1] + y[i] * y[i + 8];
        }
        sum
    });
}

#[test]
fn a_maximum_finds_its_candidate_after_fusion() {
    check!(|x: &[f64; 16]| {
        let (mut a, mut top) = (*x, 0.0_f64);
        for i in 0..16 {
            a[i] *= 1.1;
        }
        for i in 0..16 {
            top = top.max(a[i] + x[i] * x[i]);
        }
        top
    });
}

#[test]
fn a_copy_sees_what_earlier_passes_wrote() {
    check!(|x: &[f64; 16]| {
        let mut a = *x;
        for i in 0..16 {
            let (mut others, mut sum) = (a, 0.0);
            others[i] = 0.0;
            for j in 0..4 {
                sum += others[j];
            }
            a[i] = 0.1 * sum + x[i];
        }
        2.0 + a[15] * a[3]
    });
}

#[test]
fn loops_agree_on_an_elementary_function() {
    let chosen = value_and_grad!(|x: &[f64]| {
        let (mut top, mut found) = (-1.0_f64, 0.0);
        for i in 0..x.len() {
            top = top.max(x[i].tanh());
        }
        for i in 0..x.len() {
            found = if x[i].tanh() >= top { x[i] } else { found };
        }
        found
    });
    for point in points() {
        assert_eq!(chosen(&point).0, point.into_iter().fold(-1.0, f64::max));
    }
}

#[test]
fn a_long_run_of_updates_leaves_its_source_alone() {
    check!(|x: &[f64; 16]| {
        let (mut a, k) = (*x, (x[0] * 3.0 + 3.0) as usize);
        a[k] = a[1] * a[2];
        a[k + 1] += a[k] * a[3];
        a[k + 2] = a[4].sin();
        a[3] *= a[k + 2];
        a[k + 3] -= a[5];
        let before = a;
        a[k + 4] = a[6] * a[k];
        a[7] = a[k + 4] + a[8];
        a[k + 5] *= a[7];
        a[k + 6] += a[9];
        a[k] = a[k + 5] * a[2];
        a[k + 7] += a[k];
        a[2] = a[k + 7] * a[4];
        a[k + 8] -= a[2];
        a[k + 9] *= a[k + 8];
        (0..16).map(|i| (i as f64 + a[i]) * (2.0 + before[i]) + x[i]).sum::<f64>()
    });
}

#[test]
fn a_slice_may_be_chosen_in_each_pass() {
    let slopes = grad!(|x: &[f64], y: &[f64]| {
        let mut sum = 0.0;
        for i in 0..x.len() {
            let chosen = if i % 2 == 0 { x } else { y };
            sum += chosen[i] * chosen[i];
        }
        sum
    });
    assert_eq!(slopes(&[1.0, 2.0, 3.0], &[4.0, 5.0]), (vec![2.0, 0.0, 6.0], vec![0.0, 10.0]));
}

#[test]
fn a_narrowing_cast_of_an_index_is_kept() {
    let slopes = grad!(|x: &[f64], i: usize| x[i as u8 as usize] + 2.0 * x[i as u32 as usize % 3]);
    assert_eq!(slopes(&[0.0; 3], (1 << 32) + 257), [0.0, 1.0, 2.0]);
}

#[test]
fn a_large_cotangent_of_a_sum_keeps_tiny_slopes() {
    let slopes = grad!(|w: f32, x: &[f32]| {
        let mut sum = 0.0_f32;
        for i in 0..x.len() {
            sum += (1e-9 * w * x[i] - 85.0).exp();
        }
        sum.ln()
    });
    let (by_w, by_x) = slopes(1.0, &[1.0, 2.0]);
    close(by_w, 1.5e-9, 1e-5);
    close(by_x[1], 0.5e-9, 1e-5);
}

#[test]
fn rules_hold_when_differentiated_again() {
    assert_eq!(hessian!(grad!(|x: f64| x.tanh()))(0.0), -2.0);
    let mixed = hessian!(|v: [f64; 2]| v[0].powf(v[1]))([2.0, 0.0]);
    assert_eq!((mixed[[0, 1]], mixed[[1, 0]]), (0.5, 0.5));
}

#[test]
fn a_maximum_of_nothing_but_nan_has_no_slope() {
    assert!(grad!(|x: f64| x.sqrt().max(x.ln()))(-1.0).is_nan());
}

#[test]
fn a_short_running_maximum_sees_its_last_element() {
    let (compiled, plain) = both!(|v: &[f64], p: [f64; 3]| {
        let pairs = (0..v.len()).flat_map(|row| (0..3).map(move |column| (v[row], p[column])));
        let terms = pairs.map(|(a, b)| a * b.sin() + a.sin().exp() * b.sin().exp() / 6.5);
        terms.fold(v[0], |best, term| best.max(term))
    });
    let (v, p) = ([1.0], [0.1, 0.2, 0.9]);
    close(compiled(&v, p).0, plain(&v, p), 1e-12);
}
