//! The Lennard-Jones energy of a cluster of atoms, by their positions.

use crate::{Measure, Result, data};

pub fn run(size: usize, measure: Measure) -> Result {
    // A shaken cubic lattice, ten atoms to a side.
    let site = |at: usize| 1.1 * (at / 3 / 10_usize.pow(at as u32 % 3) % 10) as f64;
    let noise = data::uniform(1, 3 * size, 0.05);
    let positions = Vec::from_iter(noise.iter().enumerate().map(|(at, noise)| site(at) + noise));
    measure(over_slice!(
        &positions,
        |x: &[f64]| {
            let mut energy = 0.0;
            for i in 0..x.len() / 3 {
                for j in 0..i {
                    let square: f64 = (0..3).map(|k| (x[3 * i + k] - x[3 * j + k]).powi(2)).sum();
                    let sixth = (1.0 / square).powi(3);
                    energy += 4.0 * sixth * (sixth - 1.0);
                }
            }
            energy
        },
        by_hand,
    ))
}

#[inline(always)]
fn by_hand(x: &[f64], slopes: &mut [f64]) -> f64 {
    slopes.fill(0.0);
    let (atoms, slopes, mut energy) = (x.as_chunks::<3>().0, slopes.as_chunks_mut::<3>().0, 0.0);
    for (i, atom) in atoms.iter().enumerate() {
        let mut own = [0.0; 3];
        for (other, slope) in atoms[..i].iter().zip(&mut *slopes) {
            let apart: [f64; 3] = std::array::from_fn(|k| atom[k] - other[k]);
            let inverse = 1.0 / apart.iter().map(|d| d * d).sum::<f64>();
            let sixth = inverse.powi(3);
            energy += 4.0 * sixth * (sixth - 1.0);
            let factor = 24.0 * sixth * (1.0 - 2.0 * sixth) * inverse;
            for k in 0..3 {
                own[k] += factor * apart[k];
                slope[k] -= factor * apart[k];
            }
        }
        slopes[i] = own;
    }
    energy
}
