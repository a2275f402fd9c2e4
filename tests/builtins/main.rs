//! The built-ins, as plain Rust and compiled, against a high-precision reference.

mod reference;

use dxir::{
    digamma, erf, erfc, gelu, grad, hessian, ln_gamma, log_add_exp, log_sum_exp, relu, sigmoid,
    silu, softplus, value_and_grad, vmap,
};

#[track_caller]
fn close(found: f64, expected: f64, tolerance: f64, at: f64) {
    assert!(
        (found - expected).abs() <= tolerance * expected.abs() + 1e-300,
        "at {at}: {found:e} is not {expected:e}"
    );
}

macro_rules! against_reference {
    ($($name:ident: $table:ident),*) => {$(
        #[test]
        fn $name() {
            let points: Vec<_> = reference::$table.iter().map(|row| row[0]).collect();
            let (values, slopes) = vmap!(value_and_grad!(|x: f64| dxir::$name(x)))(&points);
            let curvature = hessian!(|x: f64| dxir::$name(x));
            for (at, &[x, value, slope, second]) in reference::$table.iter().enumerate() {
                close(dxir::$name(x), value, 3e-14, x);
                close(values[at], value, 3e-14, x);
                close(slopes[at], slope, 1e-13, x);
                close(curvature(x), second, 1e-12, x);
            }
        }
    )*};
}

mod smooth {
    use super::{close, hessian, reference, value_and_grad, vmap};

    against_reference!(
        sigmoid: SIGMOID, softplus: SOFTPLUS, silu: SILU, gelu: GELU,
        erf: ERF, erfc: ERFC, ln_gamma: LN_GAMMA, digamma: DIGAMMA
    );
}

#[test]
fn single_precision_agrees_with_double() {
    macro_rules! all {
        ($ty:ty) => {
            value_and_grad!(|x: $ty| sigmoid(x)
                + softplus(x)
                + silu(x)
                + gelu(x)
                + erf(x) * erfc(x)
                + ln_gamma(x)
                + digamma(x))
        };
    }
    let (single, double) = (all!(f32), all!(f64));
    for x in [-2.5, 0.25, 3.0, 100.0] {
        close(single(x).0.into(), double(x.into()).0, 1e-6, x.into());
        close(single(x).1.into(), double(x.into()).1, 1e-6, x.into());
    }
}

#[test]
fn edges_are_visibly_not_finite() {
    assert_eq!([ln_gamma(0.0), ln_gamma(-3.0), ln_gamma(f64::INFINITY)], [f64::INFINITY; 3]);
    assert_eq!([erf(f64::INFINITY), erfc(f64::INFINITY), erfc(f64::NEG_INFINITY)], [1.0, 0.0, 2.0]);
    assert!(!digamma(-2.0_f64).is_finite() && !digamma(0.0_f64).is_finite());
    let all: [fn(f64) -> f64; 9] =
        [sigmoid, softplus, relu, silu, gelu, erf, erfc, ln_gamma, digamma];
    assert!(all.iter().all(|function| function(f64::NAN).is_nan()));
}

#[test]
fn relu_has_no_slope_at_zero() {
    assert_eq!([-1.0, 0.0, 2.0].map(grad!(|x: f64| relu(x))), [0.0, 0.0, 1.0]);
}

#[test]
fn sums_in_log_space_survive_extremes() {
    let add = value_and_grad!(|a: f64, b: f64| log_add_exp(a, b));
    assert_eq!(add(900.0, 900.0), (900.0 + 2_f64.ln(), (0.5, 0.5)));
    assert_eq!(add(f64::NEG_INFINITY, 3.0), (3.0, (0.0, 1.0)));
    let sum = value_and_grad!(|xs: &[f64]| log_sum_exp(xs));
    assert_eq!(sum(&[900.0, f64::NEG_INFINITY, 900.0]), (900.0 + 2_f64.ln(), vec![0.5, 0.0, 0.5]));
    assert_eq!(sum(&[]), (f64::NEG_INFINITY, vec![]));
}
