//! A bank of saturating low-pass filters, each of several stages: its output's energy, by the gains.

use crate::{Measure, Result, data};

const STAGES: usize = 4;
const CHANNELS: usize = 16;

pub fn run(size: usize, measure: Measure) -> Result {
    let gains = Vec::from_iter(data::uniform(1, STAGES * CHANNELS, 0.2).iter().map(|g| g + 0.5));
    let (signal, channels) = (&data::uniform(2, size, 2.0), std::hint::black_box(CHANNELS));
    measure(over_slice!(
        &gains,
        move |gains: &[f64]| {
            let (mut state, mut energy) = (vec![0.0; gains.len()], 0.0);
            for t in 0..signal.len() {
                let mut x: Vec<f64> = vec![signal[t]; channels];
                for stage in 0..gains.len() / channels {
                    for c in 0..channels {
                        let at = stage * channels + c;
                        state[at] += gains[at] * f64::tanh(x[c] - state[at]);
                        x[c] = state[at];
                    }
                }
                energy += x.iter().map(|x| x * x).sum::<f64>();
            }
            energy
        },
        {
            let mut saved = vec![[[0.0; CHANNELS]; STAGES + 1]; size];
            move |gains, slopes| by_hand(gains, signal, &mut saved, slopes)
        },
    ))
}

/// For each sample, the saturated input of each stage and then the output.
type Saved = [[f64; CHANNELS]; STAGES + 1];

#[inline(always)]
fn by_hand(gains: &[f64], signal: &[f64], saved: &mut [Saved], slopes: &mut [f64]) -> f64 {
    let (mut state, mut energy) = ([0.0; STAGES * CHANNELS], 0.0);
    for (&sample, saved) in signal.iter().zip(&mut *saved) {
        let mut x = [sample; CHANNELS];
        for (at, (state, gain)) in state.iter_mut().zip(gains).enumerate() {
            let (stage, c) = (at / CHANNELS, at % CHANNELS);
            saved[stage][c] = (x[c] - *state).tanh();
            *state += gain * saved[stage][c];
            x[c] = *state;
        }
        saved[STAGES] = x;
        energy += x.iter().map(|x| x * x).sum::<f64>();
    }
    let mut d_state = [0.0; STAGES * CHANNELS];
    slopes.fill(0.0);
    for saved in saved.iter().rev() {
        let mut d_x = saved[STAGES].map(|x| 2.0 * x);
        for stage in (0..STAGES).rev() {
            for c in 0..CHANNELS {
                let (at, bent) = (stage * CHANNELS + c, saved[stage][c]);
                let after = d_state[at] + d_x[c];
                slopes[at] += after * bent;
                d_x[c] = after * gains[at] * (1.0 - bent * bent);
                d_state[at] = after - d_x[c];
            }
        }
    }
    energy
}
