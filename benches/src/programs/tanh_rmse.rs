//! The root-mean-square error of a tanh curve: a sum whose cotangent depends on its own result.

use crate::{Measure, Result, data};

pub fn run(size: usize, measure: Measure) -> Result {
    let (xs, ys) = &data::samples(size, |x| 1.5 * (2.0 * x - 0.5).tanh() + 0.2);
    let case = over_slice!(
        &[1.0, 1.2, 0.1, -0.3],
        move |w: &[f64]| {
            let mut sum = 0.0;
            for i in 0..xs.len() {
                let error = w[0] * (w[1] * xs[i] + w[2]).tanh() + w[3] - ys[i];
                sum += error * error;
            }
            (sum / xs.len() as f64).sqrt()
        },
        |w, dw| by_hand(w, xs, ys, dw),
    );
    measure(case.with(xs).with(ys))
}

/// One pass, with the root's slope applied at the end.
#[inline(always)]
fn by_hand(w: &[f64], xs: &[f64], ys: &[f64], dw: &mut [f64]) -> f64 {
    let (mut sum, mut slopes) = (0.0, [0.0; 4]);
    for (x, y) in xs.iter().zip(ys) {
        let tanh = (w[1] * x + w[2]).tanh();
        let error = w[0] * tanh + w[3] - y;
        let inner = error * w[0] * (1.0 - tanh * tanh);
        sum += error * error;
        slopes[0] += error * tanh;
        slopes[1] += inner * x;
        slopes[2] += inner;
        slopes[3] += error;
    }
    let count = xs.len() as f64;
    let rmse = (sum / count).sqrt();
    dw.copy_from_slice(&slopes.map(|slope| slope / (count * rmse)));
    rmse
}
