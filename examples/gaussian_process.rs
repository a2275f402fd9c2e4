//! Fits the kernel of a Gaussian process, by the gradient of its marginal likelihood through a
//! Cholesky factor.

use dxir::{check_gradient, differentiable, value_and_grad};
use ndarray::Array1;

#[differentiable]
mod process {
    use dxir::linalg::{cholesky, solve_lower};
    use ndarray::{Array1, Array2};

    /// The covariance of the observations at `xs`. `logs` are the logarithms of the length scale, the
    /// signal's size and the noise's size.
    pub fn covariance(logs: &[f64; 3], xs: &Array1<f64>) -> Array2<f64> {
        let [length, signal, noise] = logs.map(f64::exp);
        Array2::from_shape_fn((xs.len(), xs.len()), |(i, j)| {
            let shared = signal * signal * (-0.5 * ((xs[i] - xs[j]) / length).powi(2)).exp();
            if i == j { shared + noise * noise } else { shared }
        })
    }

    /// The negative logarithm of the marginal likelihood, but for a constant.
    pub fn surprise(logs: &[f64; 3], xs: &Array1<f64>, ys: &Array1<f64>) -> f64 {
        let factor = cholesky(&covariance(logs, xs));
        let whitened = solve_lower(&factor, ys);
        0.5 * whitened.dot(&whitened) + factor.diag().ln().sum()
    }
}

const POINTS: usize = 60;
const NOISE: f64 = 0.1;

fn main() {
    // A sine, and noise of a known size that a fast chirp stands in for.
    let xs = Array1::linspace(0.0, 10.0, POINTS);
    let chirp = Array1::from_shape_fn(POINTS, |i| ((i * i) as f64).sin() * 2_f64.sqrt());
    let ys = xs.sin() + NOISE * chirp;

    let objective = value_and_grad!(process::surprise, wrt = [logs]);
    let mut logs = [0.0; 3];
    let plain = |at: &[f64]| process::surprise(&[at[0], at[1], at[2]], &xs, &ys);
    check_gradient(plain, &logs, &objective(&logs, &xs, &ys).1).expect("the gradient is right");

    for step in 0..=400 {
        let (surprise, slopes) = objective(&logs, &xs, &ys);
        if step % 100 == 0 {
            let [length, signal, noise] = logs.map(f64::exp);
            println!(
                "step {step:3}: {surprise:8.3}  length {length:.3}  signal {signal:.3}  noise {noise:.3}"
            );
        }
        logs.iter_mut().zip(slopes).for_each(|(log, slope)| *log -= 0.01 * slope);
    }
    let noise = logs[2].exp();
    assert!((noise / NOISE - 1.0).abs() < 0.25, "the noise is {NOISE}, and the fit found {noise}");
    println!("The fit has found the noise, which is {NOISE}.");
}
