use dxir::{grad, grad_into, source, value_and_grad};

fn square(x: f64) -> f64 {
    x * x
}

fn generic<const N: usize>() {
    grad!(|v: [f64; N]| v[0]);
}

fn main() {
    grad!(square);
    grad!(|x| x * x);
    grad!(|x: f64| x, wrt [x]);
    grad!(|x: f64| x, target = tpu);
    grad!(|x: f64| x, wrt = [y]);
    grad!(|x: f64| x, wrt = [x, x]);
    grad!(|x: f64, n: i32| x.powi(n), wrt = [n]);
    grad!(|n: usize| n as f64);
    grad!(|v: &mut [f64]| v[0]);
    grad!(|x: f64, n: u128| x * n as f64);
    source!(|x: f64| x);

    // Nothing that is done with a refused derivative gives another error.
    let slopes = grad!(|v: &[f64]| v);
    let _: Vec<f64> = slopes(&[square(1.0)]);
    let (_, _) = value_and_grad!(|x: f64| [x, x * x])(1.0);
    grad_into!(|x: f64| x > 0.0)(1.0, &mut 0.0);
    generic::<2>();
}
