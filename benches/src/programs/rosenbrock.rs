//! Rosenbrock's chain, where each term reads two neighbours.

use crate::{Measure, Result, data};

pub fn run(size: usize, measure: Measure) -> Result {
    let x = data::uniform(0, size, 2.0);
    measure(over_slice!(
        &x,
        |x: &[f64]| {
            let mut sum = 0.0;
            for i in 0..x.len() - 1 {
                sum += 100.0 * (x[i + 1] - x[i] * x[i]).powi(2) + (1.0 - x[i]).powi(2);
            }
            sum
        },
        by_hand,
    ))
}

#[inline(always)]
fn by_hand(x: &[f64], dx: &mut [f64]) -> f64 {
    let (mut sum, mut from_left) = (0.0, 0.0);
    for ((dx, x), next) in dx.iter_mut().zip(x).zip(&x[1..]) {
        let (valley, offset) = (next - x * x, 1.0 - x);
        sum += 100.0 * valley * valley + offset * offset;
        *dx = from_left - 400.0 * valley * x - 2.0 * offset;
        from_left = 200.0 * valley;
    }
    dx[x.len() - 1] = from_left;
    sum
}
