//! The price of an option on a stock's running total, over a tree of paths that do not meet again; by
//! the move of each period.

use crate::{Measure, Result, data};

/// The mean payoff of the paths that go on for `left` periods.
#[dxir::differentiable]
fn price(moves: &[f64], left: usize, spot: f64, total: f64) -> f64 {
    if left == 0 {
        return (total - moves.len() as f64).max(0.0);
    }
    let (up, down) = (spot * (1.0 + moves[left - 1]), spot * (1.0 - moves[left - 1]));
    0.5 * (price(moves, left - 1, up, total + up) + price(moves, left - 1, down, total + down))
}

pub fn run(size: usize, measure: Measure) -> Result {
    let moves = Vec::from_iter(data::uniform(1, size, 0.02).iter().map(|x| x + 0.05));
    measure(over_slice!(
        &moves,
        |moves: &[f64]| price(moves, moves.len(), 1.0, 0.0),
        |moves: &[f64], slopes: &mut [f64]| {
            slopes.fill(0.0);
            by_hand(moves, moves.len(), [1.0, 0.0], 1.0, slopes)[0]
        },
    ))
}

/// The part of the price that goes through a node with this `chance`, and its slopes by the node's
/// spot and total. It visits each node once, and saves nothing.
fn by_hand(
    moves: &[f64],
    left: usize,
    [spot, total]: [f64; 2],
    chance: f64,
    slopes: &mut [f64],
) -> [f64; 3] {
    let Some(left) = left.checked_sub(1) else {
        let gain = total - moves.len() as f64;
        return if gain > 0.0 { [chance * gain, 0.0, chance] } else { [0.0; 3] };
    };
    let mut sums = [0.0; 3];
    for sign in [1.0, -1.0] {
        let factor = 1.0 + sign * moves[left];
        let next = spot * factor;
        let [part, by_spot, by_total] =
            by_hand(moves, left, [next, total + next], 0.5 * chance, slopes);
        slopes[left] += (by_spot + by_total) * sign * spot;
        sums = [sums[0] + part, sums[1] + (by_spot + by_total) * factor, sums[2] + by_total];
    }
    sums
}
