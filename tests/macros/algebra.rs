//! What simplifying gains, and what it must leave alone. The values come from separate
//! high-precision calculations, or from plain Rust.

use dxir::{grad, hessian, jvp, source};
use support::close;

/// The statements of a printed function, without those of the functions that it defines.
fn operations(source: &str) -> usize {
    source.lines().filter(|line| line.starts_with("    let ")).count()
}

#[test]
fn the_swish_gradient_is_short_and_stays_finite() {
    macro_rules! of_swish {
        ($($macro:tt)*) => {{
            macro_rules! apply { ($closure:expr) => { $($macro)*!(grad!($closure)) } }
            apply!(|x: f32| {
                let sigmoid = 1.0 / (1.0 + (-x).exp());
                let softplus = (1.0 + x.exp()).ln();
                x * sigmoid / (1.0 + softplus).sqrt()
            })
        }};
    }
    macro_rules! itself {
        ($value:expr) => {
            $value
        };
    }
    assert!((1..=18).contains(&operations(of_swish!(source))));
    let slope = of_swish!(itself);
    close(slope(89.0), 0.05329023, 3e-7);
    close(slope(100.0), 0.05024445, 3e-7);
    close(slope(-30.0), -2.71371066e-12, 1e-6);

    let as_a_quotient =
        grad!(|x: f32| x / (1.0 + (-x).exp()) / (1.0 + (1.0 + x.exp()).ln()).sqrt());
    close(as_a_quotient(100.0), 0.05024445, 1e-6);
}

#[test]
fn a_squared_length_at_the_origin() {
    #[dxir::differentiable]
    fn f(v: &[f64]) -> f64 {
        let len = v.iter().map(|a| a * a).sum::<f64>().sqrt();
        len * len + v[0]
    }
    assert_eq!(grad!(|v: &[f64]| f(v))(&[0.0, 0.0]), [1.0, 0.0]);
    let second = hessian!(|v: &[f64]| f(v))(&[0.0, 0.0]);
    assert_eq!(second, ndarray::arr2(&[[2.0, 0.0], [0.0, 2.0]]));

    let spring = grad!(|x: f64, y: f64, k: f64| {
        let len = (x * x + y * y).sqrt();
        0.5 * k * len * len + x.hypot(y).powi(2)
    });
    assert_eq!(
        [spring(0.0, 0.0, 3.0), spring(3.0, 4.0, 2.0)],
        [(0.0, 0.0, 0.0), (12.0, 16.0, 12.5)]
    );
    assert_eq!(grad!(|x: f64| grad!(|x: f64| x.abs() * x.abs())(x))(0.0), 2.0);

    let kernel =
        grad!(|x: f64, y: f64, width: f64| (-((x * x + y * y).sqrt() / width).powi(2)).exp());
    assert_eq!(kernel(0.0, 0.0, 2.0), (0.0, 0.0, 0.0));
    close(kernel(3.0, 4.0, 5.0).2, 0.4 / std::f64::consts::E, 1e-15);
}

#[test]
fn the_squared_root_of_a_negative_number_has_no_slope() {
    assert!(grad!(|x: f64| x.sqrt() * x.sqrt())(-1.0).is_nan());
    let falls = grad!(|x: f64, n: usize| {
        let mut sum = 1.0_f64;
        for _ in 0..n {
            sum -= x * x;
        }
        sum.sqrt() * sum.sqrt()
    });
    assert!(falls(1.0, 2).is_nan());
}

#[test]
fn softplus_as_textbooks_write_it() {
    assert_eq!(grad!(|x: f64| (1.0 + x.exp()).ln())(800.0), 1.0);
    assert_eq!(grad!(|x: f32| (1.0 + x.exp()).ln())(100.0), 1.0);
}

#[test]
fn stable_softplus_has_no_kink() {
    let second = grad!(|x: f64| grad!(|x: f64| x.max(0.0) + (-x.abs()).exp().ln_1p())(x));
    assert_eq!(second(0.0), 0.25);
    let mirrored = grad!(|x: f64| grad!(|x: f64| (-x).max(0.0) + (1.0 + (-x.abs()).exp()).ln())(x));
    assert_eq!(mirrored(0.0), 0.25);
}

#[test]
fn an_impossible_path_in_log_space() {
    #[dxir::differentiable]
    fn f(x: f64) -> f64 {
        let lse = |a: f64, b: f64| (a.exp() + b.exp()).ln();
        let never = lse(f64::NEG_INFINITY + x, f64::NEG_INFINITY);
        lse(never, 2.0 * x)
    }
    assert_eq!(grad!(|x: f64| f(x))(0.5), 2.0);
    assert_eq!(jvp!(|x: f64| f(x))(0.5, 1.0), (1.0, 2.0));
}

#[test]
fn log_add_exp_is_smooth_and_does_not_overflow() {
    let f = dxir::value_and_grad!(|a: f64, b: f64| (a.exp() + b.exp()).ln());
    assert_eq!(f(1000.0, 1000.0), (1000.0 + 2f64.ln(), (0.5, 0.5)));
    assert_eq!(f(-1000.0, f64::NEG_INFINITY), (-1000.0, (1.0, 0.0)));
    assert!(f(f64::NAN, 0.0).0.is_nan() && f(0.0, f64::NAN).1.0.is_nan());
    let second = grad!(|a: f64, b: f64| grad!(|a: f64| (a.exp() + b.exp()).ln())(a));
    assert_eq!(second(3.0, 3.0), (0.25, -0.25));
    // The slope is 1. That of the logarithm is infinite, so 0 would be a lie.
    let slope = grad!(|p: f64, b: f64| (p.ln().exp() + b.exp()).ln())(0.0, 0.0).0;
    assert!(slope == 1.0 || !slope.is_finite());
}

#[test]
fn the_gradient_of_a_logistic_density_has_no_logarithm() {
    #[dxir::differentiable]
    fn energy(beta: &[f64], x: &[f64], y: &[f64]) -> f64 {
        let mut sum = 0.0;
        for (row, y) in x.chunks(beta.len()).zip(y) {
            let z: f64 = row.iter().zip(beta).map(|(x, b)| x * b).sum();
            sum += (y - 1.0) * z - (1.0 + (-z).exp()).ln();
        }
        sum - beta.iter().map(|b| b * b).sum::<f64>() / 2000.0
    }
    let x: &[f64] = &[1.0, 0.5, 0.5, 1.0, -0.5, 1.5, 1.5, -0.5];
    let y: &[f64] = &[1.0, 0.0, 1.0, 0.0];
    let slopes = grad!(|beta: &[f64]| energy(beta, x, y))(&[0.5, 0.3]);
    close(slopes[0], -1.16814572, 1e-8);
    close(slopes[1], 0.53513633, 1e-8);
    let text = source!(grad!(|beta: &[f64]| energy(beta, x, y)));
    assert!(text.contains("sigmoid") && !text.contains(".ln") && !text.contains("softplus"));
}

#[test]
fn roundings_that_are_the_point_stay() {
    let (compiled, plain) = both!(|x: f64| {
        let nearest = (x * 1.1 + 6755399441055744.0) - 6755399441055744.0;
        let spread = x * 134217729.0;
        let high = spread - (spread - x);
        nearest + (x - high) * 1e6
    });
    for x in [0.1, 2.7, -1234.56789] {
        assert_eq!(compiled(x).0, plain(x));
    }
}

#[test]
fn what_reaches_a_jump_or_an_edge_keeps_its_bits() {
    let (compiled, plain) = both!(|x: f64, n: usize| {
        let mut cells = [0.0_f64; 2];
        for i in 0..n {
            cells[i % 2] = x * 0.1 * 0.7;
        }
        cells[1].floor()
    });
    let (root, plain_root) = both!(|x: f64| (7.0 - x * 0.1 * 0.7).sqrt());
    let mut x = 100.0_f64.next_down().next_down();
    for _ in 0..5 {
        assert_eq!(compiled(x, 2).0, plain(x, 2));
        close(root(x).0, plain_root(x), 0.0);
        x = x.next_up();
    }
}

#[test]
fn a_denormal_divisor_is_not_inverted() {
    let f = dxir::value_and_grad!(|a: f64, b: f64, c: f64| (a / c) * (b / c));
    assert_eq!(f(4e-310, 2e-310, 2e-310).0, 4e-310 / 2e-310);

    let (compiled, plain) = both!(|v: &[f64], by: f64| v.iter().map(|x| x / by).sum::<f64>());
    for by in [5e-324, 3e-310, 1e-30, 7.0, 1e300, 0.0, f64::INFINITY, f64::NAN] {
        let size = if by.is_finite() && by > 0.0 { by } else { 1.0 };
        let v = [3.0 * size; 21];
        close(compiled(&v, by).0, plain(&v, by), 1e-15);
    }
}
