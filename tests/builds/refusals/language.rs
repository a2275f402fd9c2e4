use dxir::grad;

fn helper(x: f64) -> f64 {
    x * x
}

fn main() {
    let (mut total, data) = (0.0, vec![1.0..2.0]);
    grad!(|x: f64| { total += x * x; x });
    grad!(|x: f64| helper(x));
    grad!(|x: f64| x * dxir::opaque!(helper(x)));
    grad!(|x: f64| f64::from_bits(x.to_bits() >> 1));
    grad!(|mut x: f64| { #[cfg(any())] { x *= 2.0; } x });
    grad!(|x: f64, y: f64| if [x, y] < [y, x] { x } else { y });
    grad!(|x: f64| x * data[0].end);
    grad!(|a: dxir::ndarray::ArrayView1<f64>| a.as_slice().unwrap()[0]);
    grad!(|v: &[f64]| { let mut rest = v.iter(); rest.next(); rest.sum::<f64>() });
    grad!(|v: &[f64]| { let mut n = 0.0; v.iter().map(|x| { n += 1.0; x * n }).skip(1).sum::<f64>() });
    grad!(|mut x: f64, mut y: f64| { *(if x > y { &mut x } else { &mut y }) = 0.0; x + y });
    grad!(|mut x: f64| { let mut step = move || { x *= 2.0; x }; step() });
    grad!(|x: f64| { fn same<T: Default>(x: T) -> T { x } same(x) });
    grad!(|x: f64| { fn go(f: &dyn Fn(f64) -> f64, x: f64) -> f64 { if x > 1.0 { go(f, f(x)) } else { x } } go(&f64::ln, x) });
    grad!(|v: &[f64]| { let mut w = v.to_vec(); w.sort_unstable_by(f64::total_cmp); w[0] });
    grad!(|x: f64| { println!("{x}"); x });
}
