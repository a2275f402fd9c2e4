//! A closed form is no less accurate than its loop.

use crate::exact::{self, constant, no_worse};
use dxir::{grad, hessian, jvp, value_and_grad, vmap};
use proptest::prelude::*;
use support::{close, seeded};

const FEW_ULPS: f64 = 8.0 * f64::EPSILON;

/// The value and the slopes by p, a and b of `d = a·d + b`, closed and as a loop.
fn affine([p, a, b]: [f64; 3], n: usize) -> [Vec<f64>; 2] {
    let (on, off) = on_and_off!(|p: f64, a: f64, b: f64, n: usize| {
        let mut d = p;
        for _ in 0..n {
            d = a * d + b;
        }
        d
    });
    [on(p, a, b, n), off(p, a, b, n)].map(|(value, (p, a, b))| vec![value, p, a, b])
}

#[track_caller]
fn check_affine(point: [f64; 3], n: usize) {
    let exact = exact::at(point, |[p, a, b]| (0..n).fold(p, |d, _| d * &a + &b));
    let [closed, looped] = affine(point, n);
    no_worse(&closed, &looped, &exact, FEW_ULPS, &format!("{point:?}, {n} passes"));
}

#[test]
fn an_affine_recurrence_at_its_hard_multipliers() {
    for a in [1.0, 1.0 + 1e-13, 1.0 - 1e-13, 0.0, -1.0, 0.7, 1.01] {
        for n in [0, 1, 2, 3, 300, 1001] {
            check_affine([1.7, a, 0.3], n);
        }
    }
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn an_affine_recurrence_anywhere(p in 0.1..9.0, a in 0.9..1.1, b in 0.1..9.0, n in 200..700_usize) {
        check_affine([p, a, b], n);
    }
}

#[test]
fn a_count_that_no_loop_would_finish() {
    let n = 1_usize << 50;
    let decay = value_and_grad!(|k: f64| {
        let mut y = 1.0;
        for _ in 0..n {
            y -= k * y / n as f64;
        }
        y
    });
    close(decay(2.0).0, (-2_f64).exp(), 1e-14);
    close(decay(2.0).1, -(-2_f64).exp(), 1e-14);
    assert_eq!(decay(1e6), (0.0, 0.0));
}

#[test]
fn powers_that_leave_the_range_where_the_loop_does_not() {
    // 0·∞, a huge start that shrinks, and a tiny one that grows.
    assert_eq!(affine([0.0, 1e10, 0.0], 1000)[0][0], 0.0);
    check_affine([1e300, 0.5, 0.0], 1500);
    assert_eq!(affine([2_f64.powi(-900), 2.0, 0.0], 1500)[0][0], 2_f64.powi(600));
    // The loop stays at this fixed point, and the terms of its closed form would cancel.
    assert_eq!(affine([1.0, 2.0, -1.0], 400)[0][0], 1.0);
    assert_eq!(affine([f64::INFINITY, 1.0, 1.0], 400)[0][0], f64::INFINITY);

    let scaled = value_and_grad!(|p: f64, tiny: f64, n: usize| {
        let (mut x, mut y) = (p, 0.0);
        for _ in 0..n {
            y += tiny * (tiny * x);
            x *= 0.999;
        }
        y
    });
    close(scaled(1e300, 1e-200, 1000).0, 1e-97 * (1.0 - 0.999_f64.powi(1000)), 1e-12);
}

#[test]
fn constant_powers_that_leave_the_range() {
    let shrinks = value_and_grad!(|p: f64| (0..1500).fold(p, |d, _| 0.5 * d));
    assert_eq!(shrinks(2_f64.powi(1000)).0, 2_f64.powi(-500));
    let single = value_and_grad!(|p: f32| (0..200).fold(p, |d, _| 0.5 * d));
    assert_eq!(single(2_f32.powi(120)).0, 2_f32.powi(-80));
    let repels = value_and_grad!(|p: f64| (0..400).fold(p, |d, _| 2.0 * d - 1.0));
    assert_eq!(repels(1.0), (1.0, 2_f64.powi(400)));
    let logarithm = value_and_grad!(|p: f64| (0..50).fold(p, |d, _| 0.999 * d + 1.0).exp());
    assert_eq!(logarithm(f64::NEG_INFINITY), (0.0, 0.0));
}

#[test]
fn a_small_increment_is_never_rounded_into_one() {
    let growth = grad!(|e: f32, n: u32| (0..n).fold(1.0, |d, _| d + e * d));
    let (e, n) = (1e-6_f32, 1_000_000);
    let exact = f64::from(n) * (f64::from(n - 1) * f64::from(e).ln_1p()).exp();
    close(growth(e, n), exact, 2e-7);

    // Nor by a closed loop inside one that is not.
    let nested = value_and_grad!(|p: f32| {
        let mut d = p;
        for _ in 0..100_000 {
            d = (0..20).fold(d, |d, _| d + 1e-6 * d).min(1e9);
        }
        d
    });
    close(nested(1.0).0, (2e6 * f64::from(1e-6_f32).ln_1p()).exp(), 1e-4);
}

#[test]
fn an_oscillator_keeps_its_phase() {
    let (on, off) = on_and_off!(|x: f64, k: f64, n: usize| {
        let mut state = [x, 0.0];
        for _ in 0..n {
            state[1] -= k * state[0] * 0.1;
            state[0] += state[1] * 0.1;
        }
        state[0]
    });
    for n in [0, 1, 50, 3001] {
        let dt = constant(0.1);
        let exact = exact::at([1.5, 2.0], |[x, k]| {
            let pass = |(x, v): (exact::Exact, exact::Exact), _| {
                let v = v - &(x.clone() * &k * &dt);
                (x + &(v.clone() * &dt), v)
            };
            (0..n).fold((x, constant(0.0)), pass).0
        });
        let [closed, looped] = [on(1.5, 2.0, n), off(1.5, 2.0, n)].map(|(y, (x, k))| [y, x, k]);
        no_worse(&closed, &looped, &exact, 2.0 * FEW_ULPS, &format!("{n} passes"));
    }
}

#[test]
fn a_power_recurrence() {
    let (on, off) =
        on_and_off!(|p: f64, a: f64, b: f64, n: usize| { (0..n).fold(p, |d, _| a * d.powf(b)) });
    assert_eq!(on(2.0, 3.0, 2.0, 3).0, 559_872.0);
    for (point, n) in [([2.0, 3.0, 0.98], 70), ([1e50, 1.5, 1.01], 65), ([0.3, 2.0, -0.9], 64)] {
        let exact = exact::at(point, |[p, a, b]| (0..n).fold(p, |d, _| d.powf(&b) * &a));
        let [p, a, b] = point;
        let [closed, looped] = [on(p, a, b, n), off(p, a, b, n)].map(|(y, (p, a, b))| [y, p, a, b]);
        no_worse(&closed, &looped, &exact, 8.0 * FEW_ULPS, &format!("{point:?}"));
    }
    // A negative start has no logarithm, so the loop runs.
    assert_eq!(on(-1.0, 1.0, 3.0, 101).0, -1.0);
    close(on(5.0, 2.0, 0.5, 1 << 40).0, 4.0, 1e-15);
}

#[test]
fn every_mode_takes_a_closed_form() {
    let (n, a) = (1000_usize, 1.001_f64);
    let power = |less: i32| a.powi(1000 - less);
    let second = hessian!(|a: f64| (0..n).fold(1.0, |d, _| a * d));
    close(second(a), 1000.0 * 999.0 * power(2), 1e-13);
    let forward = jvp!(|a: f64| (0..n).fold(1.0, |d, _| a * d));
    close(forward(a, 2.0).1, 2000.0 * power(1), 1e-13);

    // The lanes differ in their counts, and in whether their guards hold.
    let batch = vmap!(grad!(|a: f64, n: usize| (0..n).fold(1.0, |d, _| a * d)));
    let counts = [1000, 0, 3, 1000, 999, 1, 500, 1000, 1000];
    let rates = [a, a, a, 1e-280, a, a, a, -1.0, 0.0];
    for ((slope, n), a) in batch(&rates, &counts).into_iter().zip(counts).zip(rates) {
        close(slope, n as f64 * a.powi(n as i32 - 1), 1e-13);
    }
}
