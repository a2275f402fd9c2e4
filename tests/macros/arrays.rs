//! Arrays and slices.

use proptest::prelude::*;
use support::{agree, seeded};

#[test]
fn log_sum_exp_at_every_length() {
    let (compiled, plain) = both!(|v: &[f64]| {
        let mut top = f64::NEG_INFINITY;
        for i in 0..v.len() {
            top = top.max(v[i]);
        }
        let mut sum = 1.0f64;
        for i in 0..v.len() {
            sum += (v[i] - top).exp();
        }
        sum.ln() + top.max(0.0)
    });
    proptest!(seeded(100), |(v in proptest::collection::vec(-3.0..3.0, 0..70))| agree(compiled(&v), plain, &v));
}

#[test]
fn local_arrays_are_values() {
    check_slice!(
        |v: &[f64]| {
            let mut a = [v[0]; 4];
            let before = a;
            for i in 0..v.len() {
                a[i % 4] *= v[i];
                if v[i] > 0.0 {
                    a[(i + 1) % 4] += before[3];
                }
            }
            let [first, .., last] = if v.len() > 2 { a } else { [a[1], 1.0, 2.0, a[0]] };
            first * last + a[2] * before[0]
        },
        [0.5],
        [0.5, -1.5],
        [0.5, -1.5, 0.7, 1.1, -0.2, 0.9, 1.3],
    );
}

#[test]
fn nested_arrays() {
    check_slice!(
        |v: &[f64]| {
            let mut m = [[0.0; 3]; 2];
            let row = [v[0], v[1], 1.0];
            let mut copies = [row; 2];
            m[1] = [v[2], v[0] * v[1], 2.0];
            for k in 0..v.len() {
                let (i, old) = (k % m.len(), m[1]);
                m[i] = copies[1 - i];
                for j in 0..m[i].len() {
                    copies[i][j] += v[k] * old[j];
                }
            }
            let [[a, b, _], second] = [m[0], copies[1]];
            a * b + second[0] * second[2] + [[1.0, 2.0], [3.0, 4.0]][v.len() % 2][1] * m[1][1]
        },
        [0.3, -0.8, 1.1],
        [0.3, -0.8, 1.1, 0.6, -0.4, 0.2],
    );
}

#[test]
fn slices_of_arrays() {
    let (compiled, plain) = both!(|points: &[[f64; 2]]| {
        let mut length = 0.0;
        for i in 1..points.len() {
            let (from, [x, y]) = (&points[i - 1], points[i]);
            length += (x - from[0]).hypot(y - from[1]);
        }
        length
    });
    let flat = [0.0, 0.1, 1.0, 2.0, -1.0, 2.5, 0.3, 0.4];
    for count in 0..=4 {
        let point = &flat[..2 * count];
        let (value, gradient) = compiled(point.as_chunks().0);
        agree((value, gradient.concat()), |at| plain(at.as_chunks().0), point);
    }
}

#[test]
fn a_mut_parameter_is_a_copy() {
    let f = dxir::value_and_grad!(|mut m: [[f32; 2]; 2], k: usize| {
        m[k][k] *= m[0][1];
        m[0][0] * m[1][1] - m[0][1] * m[1][0]
    });
    let m = [[1.0, 2.0], [3.0, 4.0]];
    assert_eq!(f(m, 1), (2.0, [[8.0, 1.0], [-2.0, 2.0]]));
    assert_eq!(f(m, 0), (2.0, [[8.0, 1.0], [-2.0, 2.0]]));
}

#[test]
fn slices_of_integers_and_bools() {
    let f = dxir::grad!(|v: &[f64], at: &[u16], keep: &[bool], sign: [i8; 2]| {
        let (mut sum, mut seen) = (0.0, [false; 3]);
        for i in 0..at.len() {
            if keep[i] && !seen[at[i] as usize] {
                sum += v[at[i] as usize] * sign[i % 2] as f64;
                seen[at[i] as usize] = true;
            }
        }
        sum
    });
    assert_eq!(f(&[1.0; 3], &[2, 0, 2, 1], &[true, true, true, false], [3, -5]), [-5.0, 0.0, 3.0]);
}

#[test]
fn a_choice_between_slices() {
    let f = dxir::grad!(|a: &[f64], b: &[f64]| {
        let longer = if a.len() > b.len() { a } else { b };
        longer[longer.len() - 1].powi(2) + a[0]
    });
    assert_eq!(f(&[1.0, 2.0], &[3.0]), (vec![1.0, 4.0], vec![0.0]));
    assert_eq!(f(&[1.0], &[2.0, 3.0, 4.0]), (vec![1.0], vec![0.0, 0.0, 8.0]));
}
