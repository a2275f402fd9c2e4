//! A failed check panics as the closure itself would.

use dxir::grad;
use support::{outcome, panic_of};

#[test]
fn messages_and_positions_are_rusts() {
    // Positions inside a macro's input are the same for both copies.
    let (compiled, plain) = both!(|v: &[f64], i: usize, j: usize, k: i32| {
        let mut m = [[1.0; 2]; 3];
        m[i % 4][j] = v[i];
        let share = (100 / k) as f64;
        share * m[0][0] + v[v.len() - 1]
    });
    for (i, j, k) in [(9, 0, 1), (3, 0, 1), (0, 2, 1), (0, 0, 0)] {
        let v = [1.0; 4];
        assert_eq!(
            outcome(|| compiled(&v, i, j, k)).unwrap_err(),
            outcome(|| plain(&v, i, j, k)).unwrap_err()
        );
    }
    assert_eq!(compiled(&[2.0], 0, 0, 50), (6.0, vec![3.0]));
}

#[test]
fn an_index_in_a_loop_panics_with_its_line() {
    let data = vec![1.0; 20];
    let f = grad!(|w: &[f64]| {
        let mut sum = 0.0;
        for i in 0..w.len() {
            sum += w[i] * data[i];
        }
        sum
    });
    let (panic, line) = (outcome(|| f(&[1.0; 50])).unwrap_err(), line!() - 4);
    assert_eq!(panic.message, "index out of bounds: the len is 20 but the index is 20");
    assert_eq!((panic.file.as_str(), panic.line), (file!(), line));
    assert_eq!(f(&[1.0; 2]), [1.0; 2]);
}

#[test]
fn a_check_runs_even_if_the_gradient_does_not_need_it() {
    let f = grad!(|x: f64, table: [u8; 2], i: usize| x + table[i] as f64);
    assert!(outcome(|| f(1.0, [0; 2], 2)).is_err());
}

#[test]
fn clamp_and_step_by_check_their_arguments() {
    let f = grad!(|mut x: f64, high: f64, step: usize| {
        for _ in (0..3).step_by(step) {
            x = x.clamp(0.0, high);
        }
        x
    });
    let message = |high, step| panic_of(|| f(1.0, high, step));
    assert_eq!([message(-1.0, 1), message(f64::NAN, 1)], ["min > max, or either was NaN"; 2]);
    assert_eq!(message(2.0, 0), "assertion failed: step != 0");
}

/// Each lane has such an array, and the length of all together must not wrap round.
#[test]
fn an_array_that_no_memory_holds() {
    let compiled = dxir::compile!(|v: &[f64], count: usize| {
        let mut total = 0.0;
        for start in v {
            let (mut states, mut state) = (vec![1.0; count], *start);
            for it in states.iter_mut() {
                state = (state + *it).sin();
                *it = state;
            }
            total += states.iter().rev().fold(0.0, |sum, it| sum * it + 1.0);
        }
        total
    });
    for count in [1 << 60, 1 << 61, (1 << 61) + 1, 1 << 62, 1 << 63] {
        let message = support::panic_of(|| compiled(&[1.0, 2.0, 3.0], count));
        assert!(message.starts_with("capacity overflow"), "{message}");
    }
}
