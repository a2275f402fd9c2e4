//! Loops whose ends, strides or rows need care to run on vectors, at every length around a few
//! registers.

use dxir::grad;
use support::{agree, numbers, outcome, panic_of};

/// Checks a closure of one slice at each of these lengths.
macro_rules! check {
    ($lengths:expr, $closure:expr) => {{
        let (compiled, plain) = both!($closure);
        for point in $lengths.map(|length| numbers(length, 0.3)) {
            agree(compiled(&point), plain, &point);
        }
    }};
}

#[test]
fn tests_for_the_first_and_last_passes() {
    check!(0..80, |x: &[f64]| {
        let (n, mut sum) = (x.len(), 0.0);
        for i in 0..n {
            let left = if i >= 2 { x[i - 2] } else { 0.5 };
            let right = if n > i + 3 { x[i + 3] } else { x[0] };
            let weight = if i == n - 1 || 1 == i { 3.0 } else { 1.0 };
            sum += weight * left * x[i] * right;
        }
        sum
    });
}

#[test]
fn each_comparison_changes_at_its_own_pass() {
    macro_rules! each {
        ($i:ident, $n:ident: $($test:expr),*) => {$(
            check!(0..12, |x: &[f64]| {
                let ($n, mut sum) = (x.len(), 0.0);
                for $i in 0..$n {
                    sum += if $test { x[$i] } else { 0.0 };
                }
                sum
            });
        )*};
    }
    each!(i, n: i <= 2, 3 > i + 1, i + 2 <= n, n <= i + 2, i.wrapping_sub(2) < n, i + 3 != n);
}

#[test]
fn a_count_that_wrapped_keeps_its_checks() {
    let slope = grad!(|x: &[f64]| {
        let mut sum = 0.0;
        for i in 0..x.len().wrapping_sub(1) {
            sum += if i < x.len() { x[i] } else { x[i + 1] };
        }
        sum
    });
    assert_eq!(slope(&[1.0, 2.0, 3.0]), [1.0, 1.0, 0.0]);
    assert!(panic_of(|| slope(&[])).starts_with("index out of bounds"));
}

#[test]
fn rows_of_three_with_a_gap_and_a_neighbour() {
    check!(0..130, |x: &[f64]| {
        let mut sum = 0.0;
        for i in 0..x.len().saturating_sub(2) / 3 {
            sum += (x[3 * i] * x[3 * i + 2] + x[3 * i + 4]).sin();
        }
        sum
    });
}

#[test]
fn rows_whose_last_elements_are_missing() {
    check!(0..150, |x: &[f64]| {
        let mut sum = 0.0;
        for i in 0..(x.len() + 2) / 4 {
            sum += (x[4 * i] * x[4 * i + 1]).exp();
        }
        sum
    });
}

#[test]
fn strides_that_are_long_or_go_down() {
    let data = &numbers(600, 1.0);
    check!(0..80, |x: &[f64]| {
        let (n, mut sum) = (x.len(), 0.0);
        for i in 0..n {
            sum += (x[n - 1 - i] * data[7 * i] + x[i] * data[599 - 3 * i]).exp();
        }
        sum
    });
}

#[test]
fn rows_that_a_table_picks_again_and_again() {
    for count in 0..40 {
        let ends: &Vec<usize> = &(0..2 * count).map(|at| at * at / 3 % 5).collect();
        let scales: &Vec<u32> = &(0..count as u32).map(|at| at * 7 % 15).collect();
        check!([15].into_iter(), |x: &[f64]| {
            let scales: &[u32] = scales;
            let mut sum = 0.0;
            for k in 0..count {
                let (i, j) = (3 * ends[2 * k], 3 * ends[2 * k + 1]);
                let square = x[i] * x[j + 1] + x[i + 1] * x[j] + x[i + 2] * x[scales[k] as usize];
                sum += (4.0 + square).sqrt() / (2.0 + x[i]);
            }
            sum
        });
    }
}

#[test]
fn a_table_that_points_outside_panics_in_any_lane() {
    for bad in [0, 5, 16, 18] {
        let picks: Vec<usize> =
            (0..19).map(|at| if at == bad { 1 << 40 } else { at % 2 }).collect();
        let slopes = grad!(|x: &[[f64; 2]]| {
            picks.iter().map(|&at| (x[at][0] / x[at][1]).sqrt()).sum::<f64>()
        });
        let panic = outcome(|| slopes(&[[1.0, 2.0]; 2])).unwrap_err();
        assert_eq!(
            panic.message,
            "index out of bounds: the len is 2 but the index is 1099511627776"
        );
    }
}

#[test]
fn rows_of_any_width() {
    for rows in [0, 1, 7, 8, 9, 37] {
        let data = &numbers(rows * 12, 1.0);
        check!(0..12, |w: &[f64]| {
            let mut sum = 0.0;
            for i in 0..rows {
                let mut z = 0.0;
                for j in 0..w.len() {
                    z += w[j] * data[i * w.len() + j];
                }
                sum += f64::exp(z);
            }
            sum
        });
    }
}

#[test]
fn a_tape_outgrows_its_first_room() {
    check!(28..70, |x: &[f64]| {
        let mut state: f64 = 0.1;
        for x in x {
            state = if *x > -0.9 { (state + x).tanh() } else { state * state };
        }
        state
    });
}

#[test]
fn short_strides_are_read_and_written_under_a_mask() {
    check!(0..140, |x: &[f64]| {
        let (count, mut sum) = (x.len() / 3, 0.0);
        let mut y = vec![1.0; x.len()];
        for i in 0..count {
            if x[3 * i + 1] > -0.5 {
                y[3 * (count - 1 - i)] = x[3 * i].exp() * x[2 * i];
            }
        }
        for i in 0..x.len() / 4 {
            sum += (y[4 * i] * x[4 * i + 3]).sin() + y[2 * i + 1];
        }
        sum
    });
}

/// Each mark is where a ray is after some steps, to the bit.
#[test]
fn a_lane_steps_to_the_same_place_as_plain_rust() {
    let (speeds, steps) = (&numbers(64, 0.2)[..], std::hint::black_box(20_usize));
    let marks = &Vec::from_iter(speeds.iter().map(|v| (0..9).fold(0.0, |x, _| x + v * 0.1)))[..];
    check_slice!(
        |w: &[f64]| {
            let mut sum = 0.0;
            for i in 0..speeds.len() {
                let mut x = 0.0;
                for _ in 0..steps {
                    if x == marks[i] {
                        sum += w[0];
                    }
                    x += speeds[i] * 0.1;
                }
            }
            sum
        },
        [0.5],
    );
}
