//! Brachistochrone: the time to slide from (0, 1) to (4, 0), by the heights of the points between.

use crate::{Measure, Result};

const GRAVITY: f64 = 9.8;
const WIDTH: f64 = 4.0;
const TOP: f64 = 1.0;

/// Measures the slide down the straight line, in this many segments.
pub fn run(segments: usize, measure: Measure) -> Result {
    let line: Vec<_> = (1..segments).map(|i| TOP - TOP * i as f64 / segments as f64).collect();
    measure(on_and_off!(
        slice_calls,
        &line,
        |inner: &[f64]| {
            let n = inner.len() + 1;
            let dx = WIDTH / n as f64;
            let height = |i: usize| {
                if i == 0 {
                    TOP
                } else if i == n {
                    0.0
                } else {
                    inner[i - 1]
                }
            };
            let speed = |y: f64| (2.0 * GRAVITY * (TOP - y)).sqrt();
            let mut time = 0.0;
            for i in 0..n {
                let (from, to) = (height(i), height(i + 1));
                let length = (dx * dx + (to - from).powi(2)).sqrt();
                time += 2.0 * length / (speed(from) + speed(to));
            }
            time
        },
        by_hand,
    ))
}

/// One pass, which hands each point's speed and half of its slope to the next segment.
#[inline(always)]
fn by_hand(inner: &[f64], slopes: &mut [f64]) -> f64 {
    let dx = WIDTH / (inner.len() + 1) as f64;
    // The time of a segment, and its slopes by the rise and by either speed.
    let segment = |rise: f64, speeds: f64| {
        let (length, pace) = ((dx * dx + rise * rise).sqrt(), 2.0 / speeds);
        (length * pace, rise / length * pace, -0.5 * length * pace * pace)
    };
    let speed = |y: f64| (2.0 * GRAVITY * (TOP - y)).sqrt();
    let (mut y, mut v) = (inner[0], speed(inner[0]));
    let (mut time, mut by_rise, mut by_speed) = segment(y - TOP, v);
    for (i, slope) in slopes.iter_mut().enumerate() {
        let next_y = inner.get(i + 1).copied().unwrap_or(0.0);
        let next_v = speed(next_y);
        let next = segment(next_y - y, v + next_v);
        *slope = by_rise - next.1 - (by_speed + next.2) * GRAVITY / v;
        (time, by_rise, by_speed, y, v) = (time + next.0, next.1, next.2, next_y, next_v);
    }
    time
}
