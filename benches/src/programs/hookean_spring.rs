//! HookeanSpring: the energy of springs between vertices in the plane, by their positions.

use crate::{Measure, Result, data};
use std::f64::consts::SQRT_2;

/// Keeps the slope of a length finite at zero.
const EPSILON: f64 = 1e-6;

/// A unit grid of two rows with one diagonal in each cell, perturbed.
pub fn run(vertices: usize, measure: Measure) -> Result {
    let grid = (0..vertices).flat_map(|v| [(v / 2) as f64, (v % 2) as f64]);
    let positions = grid.zip(data::uniform(0, 2 * vertices, 0.2)).map(|(at, shift)| at + shift);
    let rungs = (0..vertices).step_by(2).map(|v| ([v, v + 1], 1.0));
    let rails = (2..vertices).map(|v| ([v - 2, v], 1.0));
    let diagonals = (3..vertices).step_by(2).map(|v| ([v - 3, v], SQRT_2));
    let (springs, rests): (Vec<_>, Vec<_>) = rungs.chain(rails).chain(diagonals).unzip();
    let (positions, springs, rests) = (Vec::from_iter(positions), &springs[..], &rests[..]);

    macro_rules! over_pairs {
        ($program:expr, $($option:tt)*) => {{
            let grad = dxir::grad!($program, $($option)*);
            let grad_into = dxir::grad_into!($program, $($option)*);
            (
                move |x: &[f64], dx: &mut Vec<f64>| *dx = grad(x.as_chunks().0).into_flattened(),
                move |x: &[f64], dx: &mut [f64]| grad_into(x.as_chunks().0, dx.as_chunks_mut().0),
            )
        }};
    }
    let case = on_and_off!(
        over_pairs,
        &positions,
        move |points: &[[f64; 2]]| {
            let springs: &[[usize; 2]] = springs;
            let mut energy = 0.0;
            for (&[i, j], rest) in springs.iter().zip(rests) {
                let (dx, dy) = (points[i][0] - points[j][0], points[i][1] - points[j][1]);
                let length = (dx * dx + dy * dy + EPSILON).sqrt();
                energy += 0.5 * (length - rest).powi(2);
            }
            energy
        },
        |x, dx| by_hand(x.as_chunks().0, springs, rests, dx.as_chunks_mut().0),
    );
    measure(case.with(springs.as_flattened()).with(rests))
}

#[inline(always)]
fn by_hand(at: &[[f64; 2]], springs: &[[usize; 2]], rests: &[f64], slopes: &mut [[f64; 2]]) -> f64 {
    let mut energy = 0.0;
    slopes.fill([0.0; 2]);
    for (&[i, j], rest) in springs.iter().zip(rests) {
        let (dx, dy) = (at[i][0] - at[j][0], at[i][1] - at[j][1]);
        let length = (dx * dx + dy * dy + EPSILON).sqrt();
        let stretch = length - rest;
        energy += 0.5 * stretch * stretch;
        let pull = stretch / length;
        slopes[i] = [slopes[i][0] + pull * dx, slopes[i][1] + pull * dy];
        slopes[j] = [slopes[j][0] - pull * dx, slopes[j][1] - pull * dy];
    }
    energy
}
