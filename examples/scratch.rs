#![allow(missing_docs)]
use dxir::*;
use std::hint::black_box;
fn time<T>(name: &str, per: usize, mut f: impl FnMut() -> T) {
    let best = (0..200)
        .map(|_| {
            let t = std::time::Instant::now();
            black_box(f());
            t.elapsed().as_secs_f64()
        })
        .fold(1e9, f64::min);
    println!("{name}: {:.2} ns per item {:?}", best * 1e9 / per as f64, 0);
}
#[differentiable]
#[derive(Clone, Copy)]
pub struct Obs {
    pub group: usize,
    pub x: f64,
    pub hit: bool,
}
fn main() {
    let xs: Vec<f64> = (0..10000).map(|i| (i as f64).sin()).collect();
    let ps: Vec<(f64, f64)> = xs.iter().map(|&x| (x, x * x)).collect();
    let obs: Vec<Obs> =
        xs.iter().enumerate().map(|(i, &x)| Obs { group: i % 7, x, hit: x > 0.2 }).collect();
    let f = grad!(
        |w: [f64; 2], ps: &[(f64, f64)]| ps
            .iter()
            .map(|&(x, y)| (w[0] + w[1] * x - y).powi(2))
            .sum::<f64>(),
        wrt = [w]
    );
    time("pairs", xs.len(), || f([1.0, 2.0], &ps));
    println!("{:?}", f([1.0, 2.0], &ps));
    let g = grad!(
        |w: [f64; 2], a: &[f64], b: &[f64]| a
            .iter()
            .zip(b)
            .map(|(x, y)| (w[0] + w[1] * x - y).powi(2))
            .sum::<f64>(),
        wrt = [w]
    );
    time("slices", xs.len(), || g([1.0, 2.0], &xs, &xs));
    let f = grad!(
        |w: &[f64], obs: &[Obs]| {
            let mut s = 0.0;
            for o in obs {
                let e = w[o.group] + w[7] * o.x;
                s += (if o.hit { -e } else { e }).exp().ln_1p();
            }
            s
        },
        wrt = [w]
    );
    time("obs", xs.len(), || f(&[0.1; 8], &obs));
    println!("{:?}", f(&[0.1; 8], &obs));
    let refs: Vec<&(f64, f64)> = ps.iter().collect();
    println!(
        "{:?}",
        grad!(
            |w: [f64; 2], ps: &[&(f64, f64)]| ps
                .iter()
                .map(|&&(x, y)| (w[0] + w[1] * x - y).powi(2))
                .sum::<f64>(),
            wrt = [w]
        )([1.0, 2.0], &refs)
    );
}
