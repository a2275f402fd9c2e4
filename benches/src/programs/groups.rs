//! The squared error of one mean per group: a gather, whose gradient scatters.

use crate::{Measure, Result, data};

pub fn run(size: usize, measure: Measure) -> Result {
    let means = data::uniform(0, size.isqrt(), 1.0);
    let ys = &data::uniform(1, size, 2.0);
    let mut random = fastrand::Rng::with_seed(2);
    let group: &Vec<usize> = &(0..size).map(|_| random.usize(..means.len())).collect();
    let case = over_slice!(
        &means,
        move |means: &[f64]| {
            let mut loss = 0.0;
            for i in 0..ys.len() {
                loss += (means[group[i]] - ys[i]).powi(2);
            }
            loss
        },
        |means, d_means| by_hand(means, group, ys, d_means),
    );
    measure(case.with(group).with(ys))
}

#[inline(always)]
fn by_hand(means: &[f64], group: &[usize], ys: &[f64], d_means: &mut [f64]) -> f64 {
    let mut loss = 0.0;
    d_means.fill(0.0);
    for (&group, y) in group.iter().zip(ys) {
        let error = means[group] - y;
        loss += error * error;
        d_means[group] += 2.0 * error;
    }
    loss
}
