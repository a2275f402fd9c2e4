#![allow(missing_docs)]
use dxir::*;
use std::hint::black_box;
fn time<T>(name: &str, per: usize, mut f: impl FnMut() -> T) {
    let best = (0..30)
        .map(|_| {
            let t = std::time::Instant::now();
            black_box(f());
            t.elapsed().as_secs_f64()
        })
        .fold(1e9, f64::min);
    println!("{name}: {:.2} ns per item", best * 1e9 / per as f64);
}
macro_rules! rosen {
    ($m:ident) => {
        $m!(|v: &[f64]| {
            let mut sum = 0.0;
            for i in 1..v.len() {
                sum += 100.0 * (v[i] - v[i - 1] * v[i - 1]).powi(2) + (1.0 - v[i - 1]).powi(2);
            }
            sum
        })
    };
}
fn main() {
    let xs: Vec<f64> = (0..10000).map(|i| (i as f64).sin()).collect();
    let f = vmap!(grad!(|x: f64| x / (1.0 + (-x).exp())));
    time("swish", xs.len(), || f(&xs));
    let f = rosen!(compile);
    time("f", xs.len(), || f(&xs));
    let f = rosen!(grad);
    time("grad", xs.len(), || f(&xs));
    let f = rosen!(jvp);
    time("jvp", xs.len(), || f(&xs, &xs));
    let f = rosen!(hvp);
    time("hvp", xs.len(), || f(&xs, &xs));
    let f = rosen!(hessian);
    time("hessian", 200 * 200, || f(&xs[..200]));
    let f = jacobian!(
        grad!(|v: &[f64]| {
            let mut s = 1.0;
            for i in 0..v.len() {
                s = (s * v[i]).sin() + 1.0;
            }
            s
        }),
        mode = forward
    );
    time("jac", 200 * 200, || f(&xs[..200]));
    println!("{}", source!(hessian!(|p: [f64; 2]| p[0] * p[0] * p[1])));
    println!("{}", source!(jacobian!(|p: &[f64]| [p[0] * p[1], p[1].sqrt()], mode = forward)));
}
