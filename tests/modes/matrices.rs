//! `jacobian!` and `hessian!`.

use crate::jacobian_of;
use dxir::ndarray::array;
use dxir::{grad, hessian, jacobian, jvp};
use support::{near, numbers};

/// The Jacobian in the mode that the shape chooses, then forward and in reverse, and the closure.
macro_rules! jacobians {
    ($f:expr) => {
        (jacobian!($f), jacobian!($f, mode = forward), jacobian!($f, mode = reverse), $f)
    };
}

#[test]
fn every_mode_gives_the_same_rows() {
    let (chosen, forward, reverse, plain) = jacobians!(|v: &[f64]| {
        let mut out = [0.5f64; 3];
        for i in 0..v.len() {
            out[i % 3] = (out[(i + 2) % 3] + v[i]).sin() * v[0];
        }
        out
    });
    for count in [0, 1, 2, 3, 13] {
        let point = numbers(count, 0.0);
        for found in [chosen(&point), forward(&point), reverse(&point)] {
            assert!(found.dim() == (3, count) && found.is_standard_layout());
            near(&found, &jacobian_of(|at| plain(at).into(), &point), 1e-8);
        }
    }
}

#[test]
fn an_infinite_partial_spoils_only_its_own_entry() {
    let (chosen, forward, reverse, _) = jacobians!(|v: &[f64]| v[0].sqrt() + v[1] * v[1] * v[1]);
    for found in [chosen(&[0.0, 2.0]), forward(&[0.0, 2.0]), reverse(&[0.0, 2.0])] {
        assert_eq!(found, array![[f64::INFINITY, 12.0]]);
    }
    let (chosen, forward, reverse, _) = jacobians!(|v: [f64; 2]| [v[0].sqrt(), v[0] * v[1]]);
    for found in [chosen([0.0, 2.0]), forward([0.0, 2.0]), reverse([0.0, 2.0])] {
        assert_eq!(found, array![[f64::INFINITY, 0.0], [2.0, 0.0]]);
    }
}

#[test]
fn the_floats_of_a_tuple_lie_end_to_end() {
    let f = jacobian!(|k: f32, p: (f32, &[f32], u8)| (k * p.0, [p.1[1], p.0 * p.1[0]]), wrt = [p]);
    let expected = array![[2.0, 0.0, 0.0], [0.0, 0.0, 1.0], [4.0, 3.0, 0.0]];
    assert_eq!(f(2.0, (3.0, &[4.0, 5.0], 1)), expected);
    assert_eq!(jacobian!(|x: f64| [x, x * x])(3.0), array![[1.0], [6.0]]);
}

#[test]
fn a_hessian_is_the_jacobian_of_the_gradient() {
    macro_rules! all {
        ($f:expr) => {
            (hessian!($f), jacobian!(grad!($f), mode = reverse), grad!($f))
        };
    }
    let (second, nested, gradient) = all!(|v: &[f64]| {
        let mut sum = 0.0;
        for i in 1..v.len() {
            sum += 100.0 * (v[i] - v[i - 1] * v[i - 1]).powi(2) + (1.0 - v[i - 1]).powi(2);
        }
        sum
    });
    for count in [0, 1, 2, 11] {
        let point = numbers(count, 0.0);
        assert_eq!(second(&point).dim(), (count, count));
        near(&second(&point), &jacobian_of(gradient, &point), 1e-6);
        near(&second(&point), &nested(&point), 1e-13);
    }
}

#[test]
fn a_matrix_can_be_differentiated_again() {
    let f = jvp!(jacobian!(|v: [f64; 2]| [v[0] * v[0] * v[1], v[1].powi(3)], mode = forward));
    let (value, tangent) = f([2.0, 3.0], [1.0, 10.0]);
    assert_eq!(value, array![[12.0, 4.0], [0.0, 27.0]]);
    assert_eq!(tangent, array![[46.0, 4.0], [0.0, 180.0]]);
}

/// Enough lines for them to share their elementary functions, which lie in two loops.
#[test]
fn the_lines_of_a_large_matrix_share_the_functions_value() {
    macro_rules! all {
        ($f:expr) => {
            (jacobian!($f, mode = forward), jacobian!($f, mode = reverse), $f)
        };
    }
    let (forward, reverse, plain) = all!(|v: &[f64]| {
        let mut out = vec![0.0; v.len()];
        let mut state: f64 = 0.3;
        for i in 0..v.len() {
            state = (state + v[i]).sin();
            for j in 1..v.len() {
                out[i] += state * (v[i] * v[j] - v[j - 1]).exp();
            }
        }
        out
    });
    for point in [0, 1, 16, 17, 41].map(|count| numbers(count, 0.0)) {
        let expected = jacobian_of(plain, &point);
        near(&forward(&point), &expected, 1e-7);
        near(&reverse(&point), &expected, 1e-7);
    }
}

/// Few parameters and many points, where the columns run through one copy of each loop.
#[test]
fn the_columns_of_a_curve_fit_share_its_loops() {
    for count in [0, 1, 2, 3, 4, 8, 37] {
        let (ts, point) = (numbers(count, 0.0), [0.7, -0.4, 1.3]);
        let (chosen, forward, _, plain) = jacobians!(|w: [f64; 3]| {
            let curve = |&t: &f64| if t < 0.0 { w[0] * t } else { (w[1] * t).exp() * w[2] };
            let values: Vec<f64> = ts.iter().map(curve).collect();
            let squares: f64 = values.iter().map(|value| value * value).sum();
            values.iter().rev().map(|value| value / squares.sqrt() + w[0]).collect::<Vec<f64>>()
        });
        let expected = jacobian_of(|w| plain([w[0], w[1], w[2]]), &point);
        near(&chosen(point), &expected, 1e-8);
        near(&forward(point), &expected, 1e-8);

        let second = hessian!(|w: [f64; 3]| {
            ts.iter().map(|t| (w[0] + w[1] * t + w[2] * t * t).exp()).sum::<f64>()
        });
        let entry = |at: i32| -> f64 {
            let term = |t: &f64| (point[0] + point[1] * t + point[2] * t * t).exp();
            ts.iter().map(|t| term(t) * t.powi(at / 3 + at % 3)).sum()
        };
        near(&second(point), &Vec::from_iter((0..9).map(entry)), 1e-13);
    }
    let ts = [4.0, 0.0, 1.0].as_slice();
    let roots = jacobian!(|w: [f64; 2]| {
        ts.iter().map(|t| (w[0] + t).sqrt() + w[1] * t).collect::<Vec<f64>>()
    });
    assert_eq!(roots([0.0, 1.0]), array![[0.25, 4.0], [f64::INFINITY, 0.0], [0.5, 1.0]]);
}
