//! Which loops close, and what must stay as the program has it.

use crate::loops;
use dxir::{grad, hessian, source, value_and_grad};
use support::{agree, close, panic_of};

const ENDLESS: usize = 1 << 50;

#[test]
fn the_free_throw_is_a_short_formula() {
    let printed = source!(grad!(|angle: f32, speed: f32| {
        let (mut x, mut y) = (0.0, 2.0);
        let (mut vx, mut vy) = (speed * angle.cos(), speed * angle.sin());
        for _ in 0..38 {
            vx -= 0.24 * vx * 0.025;
            vy -= (9.81 + 0.24 * vy) * 0.025;
            x += vx * 0.025;
            y += vy * 0.025;
        }
        (x - 4.6).powi(2) + (y - 3.05).powi(2)
    }));
    assert!(loops(printed) == 0 && printed.matches("let ").count() <= 30, "{printed}");
}

#[test]
fn the_option_keeps_the_loop() {
    assert_eq!(loops(source!(grad!(|x: f64| (0..99).fold(x, |d, _| 0.9 * d + x)))), 0);
    assert_eq!(
        loops(source!(grad!(|x: f64| (0..99).fold(x, |d, _| 0.9 * d + x), coarsen = false))),
        1
    );
}

#[test]
fn a_small_loop_over_a_small_array_is_straight_code() {
    macro_rules! program {
        ($($outer:tt)*) => { $($outer)*(|p: &[f64; 3]| {
            let mut v = *p;
            for _ in 0..5 {
                for i in 0..3 {
                    v[i] += v[(i + 1) % 3] * v[i] * 0.1;
                }
            }
            v[0] * v[2]
        }) };
    }
    macro_rules! printed {
        ($closure:expr) => {
            source!(grad!($closure))
        };
    }
    assert_eq!(loops(program!(printed!)), 0);
    let (compiled, plain) = program!(both!);
    agree(compiled(&[0.3, -0.7, 1.1]), |at| plain(&[at[0], at[1], at[2]]), &[0.3, -0.7, 1.1]);
}

#[test]
fn a_tie_in_a_short_maximum_is_still_shared_evenly() {
    let slopes = grad!(|v: &[f64; 3]| v.iter().copied().fold(f64::NEG_INFINITY, f64::max));
    assert_eq!(slopes(&[2.0; 3]), [1.0 / 3.0; 3]);
}

#[test]
fn a_while_on_a_counter_closes_like_a_for() {
    let rising = value_and_grad!(|p: f64, n: usize| {
        let (mut d, mut i) = (p, 3);
        while i < n {
            d = 0.5 * d + p;
            i += 1;
        }
        d + i as f64
    });
    assert_eq!([0, 3, 4].map(|n| rising(1.0, n)), [(4.0, 1.0), (4.0, 1.0), (5.5, 1.5)]);
    assert_eq!(rising(1.0, ENDLESS), (2.0 + ENDLESS as f64, 2.0));

    let falling = value_and_grad!(|p: f64, n: i8| {
        let (mut sum, mut left) = (0.0, n);
        while left > -100 {
            left -= 1;
            sum += p * left as f64;
        }
        sum
    });
    assert_eq!([-128, -99, 127].map(|n| falling(1.0, n).1), [0.0, -100.0, 2951.0]);
}

#[test]
fn a_counter_still_overflows() {
    let (compiled, plain) = both!(|x: f64, n: u32| {
        let (mut up, mut down) = (5_u8, 100_i8);
        for _ in 0..n {
            up += 2;
            down -= 1;
        }
        x * (up as f64 + down as f64)
    });
    assert_eq!(compiled(1.0, 125).1, plain(1.0, 125));
    assert_eq!(panic_of(|| compiled(1.0, 126)), "attempt to add with overflow");
}

#[test]
fn a_break_stops_where_the_loop_does() {
    let (on, off) = on_and_off!(|at: &[f64]| {
        let (mut x, mut v) = (0.0, at[0]);
        for _ in 0..5000 {
            v -= at[1] * v;
            if x > at[2] {
                x *= v;
                break;
            }
            x += v * at[3];
        }
        x + v
    });
    // It stops in the first pass, an early one, a late one, and not at all.
    for far in [-1.0, 0.05, 15.0, 1e9] {
        let [closed, looped] = [on(&[2.0, 1e-3, far, 1e-2]), off(&[2.0, 1e-3, far, 1e-2])];
        assert_eq!(closed.0, looped.0);
        closed.1.iter().zip(looped.1).for_each(|(&found, slope)| close(found, slope, 1e-12));
    }

    // After k doublings, the slope is 2ᵏ.
    let doubling = grad!(|mut x: f64| {
        while x < 1.0 {
            x *= 2.0;
        }
        x
    });
    assert_eq!([3.0, 0.3, 2_f64.powi(-900)].map(doubling), [1.0, 4.0, 2_f64.powi(900)]);
}

#[test]
fn a_condition_sees_the_rounding_of_the_loop() {
    let (compiled, plain) = both!(|x: f64, n: usize| {
        let (mut t, mut sum) = (0.0, 0.0);
        for _ in 0..n {
            sum += if t < 1.0 { x } else { 0.0 };
            t += 0.1;
        }
        sum
    });
    assert_eq!((compiled(1.0, 20), plain(1.0, 20)), ((11.0, 11.0), 11.0));
}

#[test]
fn a_progression_has_no_slope_by_its_step_in_the_first_pass() {
    let roots = grad!(|h: f64, n: usize| {
        let (mut x, mut sum) = (0.0_f64, 0.0);
        for _ in 0..n {
            sum += x.sqrt();
            x += h;
        }
        sum
    });
    assert_eq!(roots(4.0, 2), 0.25);
}

#[test]
fn a_condition_from_outside_splits_the_loop() {
    let slope = grad!(|x: f64, is_driven: bool, n: usize| {
        let mut d = x + 1.0;
        for _ in 0..n {
            d = if is_driven { 0.5 * d + x.sqrt() } else { -d };
        }
        d
    });
    assert_eq!(slope(4.0, true, ENDLESS), 0.5);
    // The root has no part in it here, although its slope is infinite.
    assert_eq!(slope(0.0, false, ENDLESS + 1), -1.0);
}

#[test]
fn part_of_a_loop_closes() {
    check_counted!(|x: f64, n: usize| {
        let (mut decayed, mut turned, mut time) = (x, x, 0.0);
        for _ in 0..10 * n {
            decayed = 0.99 * decayed + x;
            turned += 0.01 * (turned + time).sin();
            time += 0.01 * x;
        }
        decayed * turned + time
    });
}

#[test]
fn coefficients_that_change_from_pass_to_pass() {
    let (a, b) = ([2.0, 3.0, 5.0].to_vec(), [7.0, 11.0, 13.0].to_vec());
    let both_change = value_and_grad!(|p: f64| (0..a.len()).fold(p, |d, i| a[i] * d + b[i]));
    assert_eq!(both_change(17.0), (683.0, 30.0));

    // 7x² + 11x + 13
    let horner = value_and_grad!(|x: f64| (0..b.len()).fold(0.0, |d, i| x * d + b[i]));
    assert_eq!(horner(2.0), (63.0, 39.0));
    assert_eq!(hessian!(|x: f64| (0..b.len()).fold(0.0, |d, i| x * d + b[i]))(2.0), 14.0);
    assert_eq!(loops(source!(grad!(|x: f64| (0..b.len()).fold(0.0, |d, i| x * d + b[i])))), 1);
}

#[test]
fn an_input_that_a_recurrence_drops_has_no_part_in_its_slopes() {
    let slopes = grad!(|x: f64, y: f64, n: usize| {
        let mut d = x.sqrt();
        for _ in 0..n {
            d = if d < 1.0 { y } else { d * d };
        }
        d
    });
    assert_eq!(slopes(0.0, 3.0, 2), (0.0, 6.0));
}

#[test]
fn each_path_through_a_branch_is_derived_once() {
    let printed = source!(value_and_grad!(|x: f64| (if x > 0.0 { x.exp() } else { x * x }).sin()));
    assert_eq!(printed.matches(".exp()").count(), 1, "{printed}");
}

#[test]
fn every_spelling_of_a_counted_while_closes() {
    macro_rules! check {
        (|$d:ident, $i:ident, $n:ident| $looped:expr) => {{
            let (compiled, plain) = both!(|p: f64, $n: i64| {
                let (mut $d, mut $i): (f64, i64) = (p, -1);
                $looped;
                $d * p + $i as f64
            });
            for n in [-1, 0, 1, 2, 300] {
                let (value, slope) = compiled(0.7, n);
                agree((value, [slope]), |at| plain(at[0], n), &[0.7]);
            }
            assert_eq!(compiled(0.7, ENDLESS as i64).1, 2.0);
            compiled
        }};
    }
    let inclusive = check!(|d, i, n| while i <= n {
        d = 0.5 * d + 1.0;
        i += 1;
    });
    let message = panic_of(|| inclusive(0.7, i64::MAX));
    assert_eq!(message, "attempt to add with overflow");
    _ = check!(|d, i, n| while -n <= i - 1 {
        d = 0.5 * d + 1.0;
        i -= 1;
    });
    _ = check!(|d, i, n| while i != n {
        d = 0.5 * d + 1.0;
        i += 1;
    });
    _ = check!(|d, i, n| loop {
        d *= 0.5;
        if i >= n {
            break d += 1.0;
        }
        d += 1.0;
        i += 1;
    });
    _ = check!(|d, i, n| loop {
        d = 0.5 * d + 1.0;
        i += 1;
        if i > n {
            break;
        }
    });
}

#[test]
fn a_kink_and_a_root_see_the_rounding_of_the_loop() {
    let hinge = grad!(|h: f64, n: usize| (0..n).fold(0.0, |t, _| t + h).max(1.0));
    assert_eq!(hinge(0.1, 10), 0.0);
    let (on, off) = on_and_off!(|h: f64, n: usize| (1.0 - (0..n).fold(0.0, |t, _| t + h)).sqrt());
    assert_eq!(on(0.1, 10).0, off(0.1, 10).0);
    close(on(0.1, 10).1, off(0.1, 10).1, 1e-14);
}

#[test]
fn a_sum_that_is_there_to_round_stays() {
    const WHOLE: f64 = 6_755_399_441_055_744.0;
    let (compiled, plain) = both!(|x: f64, big: f64, n: usize| {
        let (mut cents, mut other, mut short) = (x, x, x);
        for _ in 0..n {
            cents = (cents * 1.001 + WHOLE) - WHOLE;
            other = big + (other * 1.001 - big);
            let split = short * 1.001 * 281_474_976_710_657.0;
            short = split - (split - short * 1.001);
        }
        cents + other + short
    });
    assert_eq!((compiled(100.0, WHOLE, 1000).0, plain(100.0, WHOLE, 1000)), (300.0, 300.0));
}

#[test]
fn a_start_that_never_reaches_the_result_has_no_part_in_its_slopes() {
    let swaps = grad!(|x: f64, y: f64, n: usize| {
        (0..n).fold((x.sqrt(), y), |(a, b), _| (b * y, a * y)).0
    });
    assert_eq!(swaps(0.0, 1.0, 5001), (0.0, 5002.0));
    let delays = grad!(|x: f64, y: f64, n: usize| {
        (0..n).fold((y, y, x.sqrt(), y), |(_, b, c, d), _| (b, c, d, 0.5 * d + y)).0
    });
    assert_eq!(delays(0.0, 1.0, ENDLESS), (0.0, 2.0));
}

#[test]
fn a_costly_branch_on_a_condition_from_outside_splits_the_loop() {
    let value = value_and_grad!(|b: f64, is_power: bool, n: usize| {
        (0..n).fold(1.0_f64, |d, _| if is_power { 2.0 * d.powf(b) } else { b * d + 3.0 })
    });
    close(value(0.5, true, ENDLESS).0, 4.0, 1e-15);
    assert_eq!(value(0.5, false, ENDLESS), (6.0, 12.0));
}

#[test]
fn a_small_array_closes_whatever_is_done_with_it_before_and_after() {
    let slope = grad!(|x: f64, at: usize, n: usize| {
        let mut state = [0.0; 6];
        for (i, part) in state.iter_mut().enumerate() {
            *part = x * i as f64;
        }
        for _ in 0..n {
            state[0] = 0.5 * state[0] + state[5];
        }
        state[at]
    });
    assert_eq!([0, 3].map(|at| slope(1.0, at, ENDLESS)), [10.0, 3.0]);
}

#[test]
fn a_closed_loop_for_each_item_shares_its_power() {
    let starts: Vec<_> = (0..37).map(|i| f64::from(i) - 5.0).collect();
    let (on, off) = on_and_off!(|k: f64, dose: f64, n: usize| {
        (0..starts.len())
            .map(|i| (0..n).fold(starts[i], |c, _| c - k * c + dose).powi(2))
            .sum::<f64>()
    });
    for (k, n) in [(0.01, 0), (0.01, 1), (0.01, 9), (0.01, 301), (-0.5, 300), (f64::NAN, 0)] {
        let [closed, looped] = [on(k, 0.2, n), off(k, 0.2, n)].map(|(y, (k, dose))| [y, k, dose]);
        closed.into_iter().zip(looped).for_each(|(found, expected)| close(found, expected, 1e-12));
    }
}
