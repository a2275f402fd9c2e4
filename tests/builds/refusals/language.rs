use dxir::grad;

fn helper(x: f64) -> f64 {
    x * x
}

fn main() {
    let (mut total, data) = (0.0, vec![(1.0, 2.0)]);
    grad!(|x: f64| { total += x * x; x });
    grad!(|x: f64| helper(x));
    grad!(|x: f64| if x > 0.0 { x * helper(2.0) } else { x });
    grad!(|v: &[f64]| v[0] * helper(2.0));
    grad!(|x: f64| f64::from_bits(x.to_bits() >> 1));
    grad!(|x: f32| x.clone());
    grad!(|mut x: f64| { while x < 1.0 { x *= 2.0 } x });
    grad!(|mut x: f64| { for _ in 0..9 { x *= 2.0; if x > 1.0 { break } } x });
    grad!(|x: f64| { if x < 0.0 { return 0.0 } x });
    grad!(|x: f64, n: u8| match n { 0 => x, _ => -x });
    grad!(|x: f64| { let twice = |y: f64| 2.0 * y; twice(x) });
    grad!(|v: &[f64]| v.iter().map(|x| x * x).sum::<f64>());
    grad!(|v: &[f64]| { let mut sum = 0.0; for x in v { sum += x } sum });
    grad!(|v: &[f64]| v[1..][0]);
    grad!(|x: f64| vec![x; 2][0]);
    grad!(|x: f64| { assert!(x > 0.0); x });
    grad!(|mut x: f64| { let y = &mut x; *y += 1.0; x });
    grad!(|x: f64| { const HALF: f64 = 0.5; x * HALF });
    grad!(|mut x: f64| { #[cfg(any())] { x *= 2.0; } x });
    grad!(|x: f64, y: f64| if (x, y) < (y, x) { x } else { y });
    grad!(|x: f64| x * data[0].0);
    grad!(|a: &[f64], b: &[f64]| [a, b][0][0]);
    grad!(|v: &[f64]| { let w: &[f64] = if v.is_empty() { &[0.0] } else { v }; w[0] });
}
