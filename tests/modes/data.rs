//! What crosses the boundary: `Vec`s, slices of tuples, `&mut` outputs, failures and callbacks.

use crate::jacobian_of;
use dxir::{compile, grad, grad_into, hessian, jacobian, jvp, opaque, value_and_grad, vjp, vmap};
use std::cell::RefCell;
use support::{near, numbers, panic_of};

#[test]
fn a_result_has_the_length_that_the_code_finds() {
    macro_rules! all {
        ($f:expr) => {
            (compile!($f), jacobian!($f), jacobian!($f, mode = forward), vjp!($f), $f)
        };
    }
    let (compiled, chosen, forward, reverse, plain) = all!(|v: &[f64]| {
        let mut kept = Vec::new();
        for &x in v {
            if x > 0.0 {
                kept.push(x * v[0]);
            }
        }
        kept
    });
    for point in [0, 1, 2, 40].map(|count| numbers(count, 0.0)) {
        let (value, expected) = (plain(&point), jacobian_of(plain, &point));
        assert_eq!(compiled(&point), value);
        for found in [chosen(&point), forward(&point)] {
            assert_eq!(found.dim(), (value.len(), point.len()));
            near(&found, &expected, 1e-8);
        }
        let sums = chosen(&point).sum_axis(dxir::ndarray::Axis(0));
        near(&reverse(&point, &vec![1.0; value.len()]).1, &sums, 1e-14);
    }
}

#[test]
fn gradients_have_the_shape_of_their_parameters() {
    macro_rules! all {
        ($f:expr) => {
            (grad!($f), grad_into!($f))
        };
    }
    let (owned, into) = all!(|v: Vec<f64>, pairs: &[(f64, u8)], rows: &Vec<Vec<f64>>| {
        pairs.iter().map(|&(x, at)| x * v[at as usize]).sum::<f64>() + rows[1][0] * rows[0][1]
    });
    let (pairs, rows) = ([(2.0, 1), (3.0, 1)], vec![vec![1.0, 2.0], vec![3.0, 4.0]]);
    let expected = (vec![0.0, 5.0], vec![(7.0, 0), (7.0, 0)], vec![vec![0.0, 3.0], vec![2.0, 0.0]]);
    assert_eq!(owned(vec![6.0, 7.0], &pairs, &rows), expected);
    let mut found = (vec![9.0; 2], vec![(9.0, 9); 2], rows.clone());
    assert_eq!(into(vec![6.0, 7.0], &pairs, &rows, &mut found.0, &mut found.1, &mut found.2), 41.0);
    assert_eq!(found, expected);

    found.2[1].pop();
    let message =
        panic_of(|| into(vec![6.0, 7.0], &pairs, &rows, &mut found.0, &mut found.1, &mut found.2));
    assert_eq!(message, "`rows` has length 2, but the buffer for its gradient has length 1");
}

#[test]
fn fields_are_read_in_place_or_from_behind_pointers() {
    let table: Vec<_> =
        (0..9).map(|at| (at as u8, at % 2 == 0, at as f32, vec![0.0; at])).collect();
    macro_rules! pick {
        ($table:ty) => {
            value_and_grad!(
                |k: f32, table: $table, at: usize| {
                    let (count, flag, x, _) = &table[at];
                    if *flag { k * x } else { k * f32::from(*count) * 10.0 }
                },
                wrt = [k]
            )
        };
    }
    let (inline, behind) =
        (pick!(&[(u8, bool, f32, Vec<f64>)]), pick!(&[&(u8, bool, f32, Vec<f64>)]));
    let references = Vec::from_iter(&table);
    for (at, expected) in [(0, (0.0, 0.0)), (3, (60.0, 30.0)), (8, (16.0, 8.0))] {
        assert_eq!([inline(2.0, &table, at), behind(2.0, &references, at)], [expected; 2]);
    }
    let message = panic_of(|| inline(2.0, &table, 9));
    assert_eq!(message, "index out of bounds: the len is 9 but the index is 9");
}

#[test]
fn mutable_parameters_are_written_once_and_only_on_success() {
    let f = value_and_grad!(|x: f64, out: &mut [f64], log: &mut Vec<f64>, calls: &mut usize| {
        *calls += 1;
        log.push(x.sqrt());
        out[0] += x;
        x * x * out[1]
    });
    let (mut out, mut log, mut calls) = ([1.0, 3.0], vec![7.0], 0);
    assert_eq!(f(0.0, &mut out, &mut log, &mut calls), (0.0, 0.0));
    assert_eq!(f(4.0, &mut out, &mut log, &mut calls), (48.0, 24.0));
    panic_of(|| f(9.0, &mut out[..1], &mut log, &mut calls));
    assert_eq!((out, log, calls), ([5.0, 3.0], vec![7.0, 0.0, 2.0], 2));
}

#[test]
fn none_reaches_the_caller() {
    macro_rules! all {
        ($f:expr) => {
            (grad!($f), grad_into!($f), jvp!($f), hessian!($f), vmap!(grad!($f)))
        };
    }
    let (slope, into, forward, second, batch) = all!(|x: f64| {
        if x < 0.0 {
            return None;
        }
        Some(x * x * x)
    });
    assert_eq!([2.0, -1.0].map(slope), [Some(12.0), None]);
    assert_eq!([2.0, -1.0].map(|x| forward(x, 1.0)), [Some((8.0, 12.0)), None]);
    assert_eq!([2.0, -1.0].map(second), [Some(12.0), None]);
    assert_eq!(batch(&[2.0, -1.0]), [Some(12.0), None]);
    let mut buffer = 0.0;
    assert_eq!((into(2.0, &mut buffer), buffer), (Some(8.0), 12.0));
    assert!(into(-1.0, &mut buffer).is_none() && buffer.is_nan());
}

#[test]
fn an_error_of_any_type_reaches_the_caller_as_it_is() {
    let f = value_and_grad!(|v: Vec<f64>| -> Result<f64, String> {
        if v[0] < 0.0 {
            return Err(format!("{} is negative", v[0]));
        }
        Ok(v[0] * v[1])
    });
    assert_eq!(f(vec![2.0, 3.0]), Ok((6.0, vec![3.0, 2.0])));
    assert_eq!(f(vec![-2.0]), Err("-2 is negative".into()));
    let g = grad!(|x: f64, n: usize| if n > 3 { Err((n, x)) } else { Ok(x * x) });
    assert_eq!([g(1.5, 3), g(1.5, 4)], [Ok(3.0), Err((4, 1.5))]);
}

#[test]
fn an_optional_parameter_has_an_optional_gradient() {
    let f = grad!(|x: f64, scale: Option<f64>| scale.map_or(x, |scale| scale * x));
    assert_eq!([f(2.0, Some(3.0)), f(2.0, None)], [(3.0, Some(2.0)), (1.0, None)]);
    let g = jvp!(|x: Option<f64>| x.unwrap_or(1.0));
    assert_eq!(
        panic_of(|| g(Some(1.0), None)),
        "the tangent is another variant than its parameter"
    );
}

#[test]
fn plain_rust_runs_once_and_in_order() {
    let seen = RefCell::new(Vec::new());
    let weight = |at: usize, flag: bool| {
        assert!(at < 5, "no weight for {at}");
        seen.borrow_mut().push(at);
        if flag { -1.0 } else { at as f64 }
    };
    macro_rules! all {
        ($f:expr) => {
            (grad_into!($f), dxir::hvp!($f), vmap!(grad!($f)))
        };
    }
    let (into, product, batch) = all!(|x: f64, n: usize| {
        let mut y = x;
        for i in 1..n {
            y *= x * opaque!(weight(i, i == 2));
        }
        y
    });
    let mut slope = 0.0;
    assert_eq!((into(2.0, 4, &mut slope), slope, seen.take()), (-48.0, -96.0, vec![1, 2, 3]));
    assert_eq!((product(2.0, 4, 1.0), seen.take()), (-144.0, vec![1, 2, 3]));
    assert_eq!((batch(&[2.0; 2], &[3, 2]), seen.take()), (vec![-12.0, 4.0], vec![1, 2, 1]));
    assert_eq!(panic_of(|| into(2.0, 9, &mut slope)), "no weight for 5");
    assert!(slope.is_nan());
}
