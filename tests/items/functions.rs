//! Finding a function by every kind of name, and what its body may hold.

use dxir::{differentiable, grad, grad_into, source, value_and_grad};
use std::cell::Cell;
use support::{close, outcome};

#[differentiable]
fn softplus(z: f64) -> f64 {
    z.max(0.0) + (-z.abs()).exp().ln_1p()
}

#[test]
fn a_helper_is_called_or_stands_for_the_closure() {
    let sigmoid = 1.0 / (1.0 + (-2.0f64).exp());
    close(grad!(|x: f64| x * softplus(x))(2.0), softplus(2.0) + 2.0 * sigmoid, 1e-14);
    close(grad!(softplus)(2.0), sigmoid, 1e-14);
    check_slice!(|v: &[f64]| v.iter().copied().map(softplus).sum::<f64>(), [0.5, -1.0, 2.0]);
}

mod shapes {
    use dxir::differentiable;

    #[differentiable]
    pub fn volume(side: f64) -> f64 {
        side * area(side)
    }

    #[differentiable]
    fn area(side: f64) -> f64 {
        side * side
    }

    #[differentiable]
    pub fn line(w: &[f64], x: f64, n: i32) -> f64 {
        w[0] + w[1] * x.powi(n)
    }
}

mod globbed {
    pub use super::shapes::*;
}

/// Not the `area` that `volume` calls.
fn area(side: f64) -> f64 {
    -side
}

#[test]
fn names_resolve_where_they_are_written() {
    use shapes::volume as cube;
    assert_eq!(grad!(|x: f64| shapes::volume(x) + cube(x) + globbed::volume(x))(2.0), 36.0);
    assert_eq!(grad!(|x: f64| crate::functions::shapes::volume(x) * area(2.0))(2.0), -24.0);
}

mod hiding {
    use super::shapes::*;

    #[dxir::differentiable]
    fn volume(side: f64) -> f64 {
        line(&[0.0, 2.0], side, 1)
    }

    #[dxir::differentiable]
    fn twice(side: f64) -> f64 {
        2.0 * volume(side)
    }

    #[test]
    fn a_marked_function_may_hide_one_from_a_glob() {
        assert_eq!((dxir::grad!(volume)(5.0), dxir::grad!(twice)(5.0)), (2.0, 4.0));
    }
}

#[test]
fn a_path_takes_options() {
    use shapes::line as straight;
    assert_eq!(grad!(shapes::line)(&[1.0, 2.0], 3.0, 2), (vec![1.0, 9.0], 12.0));
    let mut dw = [0.0; 2];
    assert_eq!(grad_into!(straight, wrt = [w])(&[1.0, 2.0], 3.0, 1, &mut dw), 7.0);
    assert_eq!(dw, [1.0, 3.0]);
    assert!(source!(grad!(shapes::volume)).contains("side: f64"));
}

#[test]
fn local_functions_call_one_another() {
    #[differentiable]
    fn outer(x: f64) -> f64 {
        later(x) * shapes::volume(x) + area(1.0)
    }
    #[differentiable]
    fn later(x: f64) -> f64 {
        2.0 * x
    }
    assert_eq!(value_and_grad!(outer)(2.0), (31.0, 64.0));
}

#[differentiable]
fn power(x: f64, n: u32) -> f64 {
    if n == 0 { 1.0 } else { x * power(x, n - 1) }
}

#[differentiable]
mod parity {
    pub fn even(x: f64, n: u32) -> f64 {
        if n == 0 { x } else { odd(x.sin(), n - 1) }
    }

    fn odd(x: f64, n: u32) -> f64 {
        if n == 0 { -x } else { self::even(x * x, n - 1) + nested::half(x) }
    }

    mod nested {
        pub fn half(x: f64) -> f64 {
            0.5 * super::same(x)
        }
    }

    fn same(x: f64) -> f64 {
        x
    }
}

#[test]
fn functions_recurse() {
    check_counted!(|x: f64, n: u32| power(x, n));
    check_counted!(|x: f64, n: u32| parity::even(x, n));
}

#[differentiable]
mod generic {
    pub fn twice(f: impl Fn(f64) -> f64, x: f64) -> f64 {
        f(f(x))
    }

    pub fn total<F, const N: usize>(f: &F, v: &[f64; N]) -> f64
    where
        F: Fn(f64) -> f64,
    {
        v.iter().map(|&x| f(x)).sum()
    }

    pub fn square<T: dxir::Float>(x: T) -> T {
        x * x
    }
}

#[test]
fn functions_are_generic() {
    assert_eq!(grad!(|x: f64| generic::twice(shapes::volume, x))(1.0), 9.0);
    assert_eq!(grad!(|x: f64| generic::twice(|y| x * y, 3.0))(2.0), 12.0);
    assert_eq!(grad!(|x: f64| generic::total(&generic::square, &[x, 2.0 * x]))(1.0), 10.0);
    assert_eq!(grad!(generic::square::<f32>)(1.5), 3.0);
}

macro_rules! monomials {
    ($($module:ident $factor:expr),*) => {$(
        mod $module {
            #[dxir::differentiable]
            pub fn term(x: f64) -> f64 {
                x * $factor
            }
        }
    )*};
}
monomials!(first 1.0 + 1.0, second 1.0 + 1.0, third 5.0);

#[test]
fn a_macro_may_write_the_items() {
    let sum = value_and_grad!(|x: f64| first::term(x) + second::term(x) + third::term(x));
    assert_eq!(sum(3.0), (27.0, 9.0));
    assert_eq!(first::term(3.0), 6.0);
}

thread_local!(static CALLS: Cell<usize> = const { Cell::new(0) });

fn next_weight(at: usize) -> f64 {
    CALLS.set(CALLS.get() + 1);
    (at + CALLS.get()) as f64
}

#[differentiable]
fn weighted(v: &[f64]) -> f64 {
    let mut sum = 0.0;
    for (at, x) in v.iter().enumerate() {
        sum += next_weight(at) * x * x;
    }
    sum
}

#[test]
fn a_call_with_no_differentiated_float_needs_no_mark() {
    assert_eq!(grad!(weighted)(&[1.0, 1.0, 1.0]), [2.0, 6.0, 10.0]);
    assert_eq!(CALLS.replace(0), 3);
    let direct = grad!(|v: &[f64]| (0..v.len()).map(|at| next_weight(at) * v[at]).sum::<f64>());
    assert_eq!(direct(&[1.0, 1.0]), [1.0, 3.0]);
}

const WIDTH: usize = 2;

#[differentiable]
fn turned(p: [f64; WIDTH]) -> f64 {
    use std::f64::consts::PI;
    let scaled = [p[0] * PI; WIDTH + 1];
    scaled[WIDTH] * p[1] + f64::EPSILON
}

#[test]
fn constants_fold_in_a_helper() {
    assert_eq!(grad!(turned)([1.0, 2.0]), [std::f64::consts::TAU, std::f64::consts::PI]);
}

#[differentiable]
fn share(x: f64, parts: usize) -> f64 {
    x * (12 / parts) as f64
}

#[test]
fn a_panic_has_the_helpers_line() {
    let compiled = outcome(|| grad!(|x: f64, n: usize| 2.0 * share(x, n))(1.0, 0));
    assert_eq!(compiled, outcome(|| share(1.0, std::hint::black_box(0))));
    assert!(compiled.is_err());
}
