use dxir::ndarray::{Array1, Array2};
use dxir::{compile, grad, linalg};

fn main() {
    let table: Array1<f64> = Array1::zeros(3);
    compile!(|x: f64| x % 3.0, target = gpu);
    grad!(|x: &Array1<f64>| x.dot(&table), target = gpu);
    grad!(|a: &Array2<f64>| linalg::cholesky(a).sum(), target = gpu);
    grad!(|x: f64, n: usize| (0..n).map(|i| x * draw(i)).sum::<f64>(), target = gpu);
    compile!(|x: f64| grad!(|y: f64| y * y, target = gpu)(x));
}

fn draw(_: usize) -> f64 {
    0.5
}
