//! The squared error of a line through captured points.

use crate::{Measure, Result, data};

pub fn run(size: usize, measure: Measure) -> Result {
    let (xs, ys) = &data::samples(size, |x| 1.0 + 2.0 * x);
    let case = over_slice!(
        &[0.5, 1.5],
        move |w: &[f64]| {
            let mut loss = 0.0;
            for i in 0..xs.len() {
                loss += (w[0] + w[1] * xs[i] - ys[i]).powi(2);
            }
            loss
        },
        |w, dw| by_hand(w, xs, ys, dw),
    );
    measure(case.with(xs).with(ys))
}

#[inline(always)]
fn by_hand(w: &[f64], xs: &[f64], ys: &[f64], dw: &mut [f64]) -> f64 {
    let (mut loss, mut offset, mut slope) = (0.0, 0.0, 0.0);
    for (x, y) in xs.iter().zip(ys) {
        let error = w[0] + w[1] * x - y;
        loss += error * error;
        offset += error;
        slope += error * x;
    }
    dw.copy_from_slice(&[2.0 * offset, 2.0 * slope]);
    loss
}
