use dxir::grad;

fn main() {
    let (pixels, labels, a, b, n) = (vec![0u8], vec![0u8], 1u8, 2u8, 3u8);
    grad!(|x: f64| x * pixels[0] as f64);
    grad!(|x: f64| if labels[0] == 1 { x } else { -x });
    grad!(|x: f64| x * (a * b) as f64);
    grad!(|x: f64| x * (n << 1) as f64);
}
