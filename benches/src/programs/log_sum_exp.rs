//! ln Σ exp(xᵢ), shifted by the maximum.

use crate::{Measure, Result, data};

pub fn run(size: usize, measure: Measure) -> Result {
    let x = data::uniform(0, size, 5.0);
    measure(over_slice!(
        &x,
        |x: &[f64]| {
            let mut top = f64::NEG_INFINITY;
            for i in 0..x.len() {
                top = top.max(x[i]);
            }
            let mut sum: f64 = 0.0;
            for i in 0..x.len() {
                sum += (x[i] - top).exp();
            }
            top + sum.ln()
        },
        by_hand,
    ))
}

#[inline(always)]
fn by_hand(x: &[f64], dx: &mut [f64]) -> f64 {
    let top = x.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let mut sum = 0.0;
    for (dx, x) in dx.iter_mut().zip(x) {
        *dx = (x - top).exp();
        sum += *dx;
    }
    let scale = sum.recip();
    dx.iter_mut().for_each(|dx| *dx *= scale);
    top + sum.ln()
}
