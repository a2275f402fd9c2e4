//! A recurrent cell of one unit. Each step needs the one before, and the gradient needs them all.

use crate::{Measure, Result, data};

pub fn run(size: usize, measure: Measure) -> Result {
    let (xs, ys) = &data::samples(size, |x| 0.4 * x);
    let case = over_slice!(
        &[0.7, 0.5, 0.1],
        move |w: &[f64]| {
            let mut state = 0.0;
            let mut loss = 0.0;
            for t in 0..xs.len() {
                state = (w[0] * state + w[1] * xs[t] + w[2]).tanh();
                loss += (state - ys[t]).powi(2);
            }
            loss
        },
        {
            let mut states = vec![0.0; size + 1];
            move |w, dw| by_hand(w, xs, ys, &mut states, dw)
        },
    );
    measure(case.with(xs).with(ys))
}

/// `states` starts with the initial state, and has room for one more per step.
#[inline(always)]
fn by_hand(w: &[f64], xs: &[f64], ys: &[f64], states: &mut [f64], dw: &mut [f64]) -> f64 {
    let (mut state, mut loss) = (states[0], 0.0);
    for ((saved, x), y) in states[1..].iter_mut().zip(xs).zip(ys) {
        state = (w[0] * state + w[1] * x + w[2]).tanh();
        loss += (state - y).powi(2);
        *saved = state;
    }
    let (mut d_state, mut slopes) = (0.0, [0.0; 3]);
    for ((step, x), y) in states.windows(2).zip(xs).zip(ys).rev() {
        let (before, after) = (step[0], step[1]);
        let inner = (d_state + 2.0 * (after - y)) * (1.0 - after * after);
        slopes[0] += inner * before;
        slopes[1] += inner * x;
        slopes[2] += inner;
        d_state = inner * w[0];
    }
    dw.copy_from_slice(&slopes);
    loss
}
