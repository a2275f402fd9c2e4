//! Long straight code, which the compiler lowers in ways of its own to keep its time in bounds.

use support::{agree, outcome};

/// Checks a closure of `v` in which some statements stand once for each of 35 values of `c`.
macro_rules! check_repeated {
    (|$v:ident, $c:ident| { $($before:tt)* } $repeated:tt { $($after:tt)* }) => {
        check_repeated!(@ $v $c { $($before)* } $repeated { $($after)* }
            0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32 33 34)
    };
    (@ $v:ident $c:ident { $($before:tt)* } $repeated:tt { $($after:tt)* } $($value:literal)*) => {
        check_slice!(
            |$v: &[f64]| { $($before)* $({ let $c: usize = $value; $repeated })* $($after)* },
            [0.3, -0.7, 1.1, 0.5],
            [-1.2, 0.4, -0.9, 0.8, 0.1, -0.2, 0.6, 1.3, -0.5, 0.7, 0.2],
        )
    };
}

#[test]
fn updates_of_one_array_go_through_branches_and_loops() {
    check_repeated!(|v, c| { let mut a = [v[0]; 5]; } {
        let at = (v.len() + c) % 5;
        if v[c % 4] > a[c % 5] { a[at] += 0.3 * v[1]; } else { a[4 - at] *= v[2].sin(); }
        if c % 16 == 1 {
            for i in 0..v.len() {
                if a[at] > 0.9 { break; }
                a[i % 5] -= 0.2 * a[at] * v[i];
            }
        }
    } { a[0] * a[1] + a[v.len() % 5] });
}

#[test]
fn an_array_that_is_still_needed_keeps_its_elements() {
    check_repeated!(|v, c| { let mut old = [v[0]; 5]; old[v.len() % 5] = v[1]; let mut a = old; } {
        a[(v.len() + c) % 5] = a[c % 5].sin() * v[c % 4] + old[(v.len() + 2 * c) % 5];
    } { a[0] * old[1] + a[v.len() % 5] * old[4] });
}

#[test]
fn one_captured_index_is_read_at_very_often() {
    let at: usize = std::hint::black_box(2);
    check_repeated!(|v, c| { let mut sum = 0.0; } {
        let (mut a, mut b) = (v.to_vec(), v.to_vec());
        a[c % v.len()] = sum;
        b[(c + 1) % v.len()] = sum;
        sum = 0.3 * a[at] - 0.2 * b[at] + v[0];
    } { sum });
}

#[test]
fn a_loop_holds_very_many_elementary_functions() {
    macro_rules! layers {
        ($($bias:literal)*) => {
            check_slice!(
                |v: &[f64]| {
                    let mut sum = 0.0;
                    for i in 0..v.len() {
                        let mut t = v[i];
                        $(t = (t + $bias).tanh() + 0.1 * (t * v[i]).sin() + 0.1 * (-t * t).exp();)*
                        sum += t;
                    }
                    sum
                },
                [0.3],
                [-1.2, 0.4, -0.9, 0.8, 0.1, -0.2, 0.6, 1.3, -0.5, 0.7, 0.2],
            )
        };
    }
    layers!(0.1 -0.2 0.0 -0.1 0.2 -0.3 -0.4 0.1 -0.2 0.0 -0.1 0.2 -0.3 -0.1 0.1 -0.2 0.0 -0.1 0.2 -0.3);
}

/// Functions that each call the one before four times.
macro_rules! fourfold {
    ($state:ty: $inner:ident $outer:ident $($rest:ident)*) => {
        #[dxir::differentiable]
        fn $outer(state: &mut $state, v: &[f64]) {
            $inner(state, v);
            $inner(state, v);
            $inner(state, v);
            $inner(state, v);
        }
        fourfold!($state: $outer $($rest)*);
    };
    ($state:ty: $last:ident) => {};
}

/// Its counter is a float, so that nothing folds.
#[dxir::differentiable]
fn step(s: &mut [f64; 3], v: &[f64]) {
    s[2] += 1.0;
    let at = s[2] as usize % v.len();
    if s[0] > v[at] {
        s[0] -= 0.01 * (s[0] * s[1]).sin().powi(2);
    } else {
        s[1] += 0.01 * (s[0] - s[1]) * v[at];
    }
    assert!(s[2] * v[0] < 300.0, "too far");
}
fourfold!([f64; 3]: step steps_4 steps_16 steps_64);

#[test]
fn a_very_long_pass_of_a_loop_is_compiled_in_parts() {
    let (compiled, plain) = both!(|v: &[f64]| {
        let mut s = [v[1], v[2], 0.0];
        for _ in 0..v.len() {
            steps_64(&mut s, v);
            steps_64(&mut s, v);
            steps_64(&mut s, v);
        }
        s[0] * s[1]
    });
    for point in [&[0.3, 0.9, -0.4][..], &[0.1, 0.7, 0.5, -0.2, 1.3]] {
        agree(compiled(point), plain, point);
    }
    let far = [1.0, 0.9, -0.4];
    assert_eq!(outcome(|| compiled(&far)).unwrap_err(), outcome(|| plain(&far)).unwrap_err());
}

#[dxir::differentiable]
fn sweep(a: &mut Vec<f64>, v: &[f64]) {
    let norm: f64 = a.iter().map(|a| a * a).sum();
    let mut carry = 0.0;
    for i in 0..a.len() {
        carry = 0.5 * carry + a[i] * v[i];
        a[i] += 0.01 * (carry - a[i]) / (1.0 + norm);
    }
    *a = a.iter().zip(v).map(|(a, v)| 0.99 * a + 0.01 * (-a * a * v * v).exp()).collect();
}
fourfold!(Vec<f64>: sweep sweeps_4 sweeps_16 sweeps_64);

#[test]
fn very_many_loops_over_arrays_get_fewer_versions() {
    let long: Vec<_> = (0..37).map(|i| (i as f64).cos()).collect();
    check_slice!(
        |v: &[f64]| {
            let mut a = v.to_vec();
            sweeps_64(&mut a, v);
            a.iter().sum::<f64>()
        },
        [0.3],
        long[..],
    );
}
