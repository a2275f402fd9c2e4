#![deny(warnings)]
use dxir::grad;

fn main() {
    let _ = grad!(|w: f64, q: f64| if w == 0.0 { 0.0 } else { w * q.ln() });
    let _ = grad!(|a: f64| {
        let (mut lo, mut hi) = (0.0, 10.0);
        for _ in 0..60 {
            let m = 0.5 * (lo + hi);
            if m * m * m < a { lo = m } else { hi = m }
        }
        lo
    });

    // None of these warns.
    let _ = grad!(|w: f64, q: f64| if w == 0.0 { 0.0 } else { w * q.ln() }, wrt = [q]);
    let _ = grad!(|x: f64, _unused: f64| if x != x || x < 0.0 { 0.0 } else { x });
    #[allow(deprecated)]
    let _ = grad!(|x: f64| if x == 0.0 { 1.0 } else { x.sin() / x });
}
