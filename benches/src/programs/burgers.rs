//! The energy that is left after some steps of the viscous Burgers equation, by the first profile.

use crate::{Measure, Result, data};

const STEPS: usize = 50;
const ADVECTION: f64 = 0.05;
const DIFFUSION: f64 = 0.2;

pub fn run(size: usize, measure: Measure) -> Result {
    let (start, steps) = (data::uniform(1, size, 1.0), std::hint::black_box(STEPS));
    measure(over_slice!(
        &start,
        move |start: &[f64]| {
            let (n, mut u) = (start.len(), start.to_vec());
            for _ in 0..steps {
                let change = |i: usize| {
                    DIFFUSION * (u[i + 1] - 2.0 * u[i] + u[i - 1])
                        - ADVECTION * u[i] * (u[i + 1] - u[i - 1])
                };
                let changes: Vec<f64> =
                    (0..n).map(|i| if i == 0 || i + 1 == n { 0.0 } else { change(i) }).collect();
                for i in 0..n {
                    u[i] += changes[i];
                }
            }
            u.iter().map(|u| u * u).sum::<f64>()
        },
        {
            let (mut history, mut spare) = (vec![0.0; (STEPS + 1) * size], vec![0.0; size]);
            move |start, slopes| by_hand(start, &mut history, &mut spare, slopes)
        },
    ))
}

/// `history` has room for the first profile and one after each step. There are at least 3 cells.
#[inline(always)]
fn by_hand(start: &[f64], history: &mut [f64], spare: &mut [f64], slopes: &mut [f64]) -> f64 {
    let n = start.len();
    history[..n].copy_from_slice(start);
    for step in 0..STEPS {
        let (u, next) = history[step * n..][..2 * n].split_at_mut(n);
        (next[0], next[n - 1]) = (u[0], u[n - 1]);
        for (next, u) in next[1..].iter_mut().zip(u.windows(3)) {
            *next =
                u[1] + DIFFUSION * (u[2] - 2.0 * u[1] + u[0]) - ADVECTION * u[1] * (u[2] - u[0]);
        }
    }
    let (earlier, last) = history.split_at(STEPS * n);
    // The steps are even in number, so the last one writes to `slopes`.
    let (mut later, mut now) = (slopes, spare);
    later.iter_mut().zip(last).for_each(|(slope, u)| *slope = 2.0 * u);
    for u in earlier.chunks_exact(n).rev() {
        now[0] = later[0] + later[1] * (DIFFUSION + ADVECTION * u[1]);
        now[n - 1] = later[n - 1] + later[n - 2] * (DIFFUSION - ADVECTION * u[n - 2]);
        (later[0], later[n - 1]) = (0.0, 0.0);
        for ((now, d), u) in now[1..].iter_mut().zip(later.windows(3)).zip(u.windows(3)) {
            *now = d[0] * (DIFFUSION - ADVECTION * u[0])
                + d[1] * (1.0 - 2.0 * DIFFUSION - ADVECTION * (u[2] - u[0]))
                + d[2] * (DIFFUSION + ADVECTION * u[2]);
        }
        (later, now) = (now, later);
    }
    last.iter().map(|u| u * u).sum()
}
