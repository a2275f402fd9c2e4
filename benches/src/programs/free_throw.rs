//! The squared miss of a simulated throw, by angle and speed.

use crate::{Measure, Result};
use std::hint::black_box;

pub const STEPS: usize = 38;

/// A throw in one precision, whose drag, step count and step are expressions or captures.
macro_rules! throw {
    ($float:ident, $drag:expr, $steps:expr, $dt:expr) => {{
        // The same loop, carrying the slope of position by initial velocity, which both axes share.
        let by_hand = move |throw: &[$float], gradient: &mut [$float]| {
            let (angle, speed) = (throw[0], throw[1]);
            let (sin, cos) = angle.sin_cos();
            let (mut position, mut velocity) = ([0.0, 2.0], [speed * cos, speed * sin]);
            let (mut reach, mut kept) = (0.0, 1.0);
            for _ in 0..$steps {
                velocity[0] -= $drag * velocity[0] * $dt;
                velocity[1] -= (9.81 + $drag * velocity[1]) * $dt;
                position = [position[0] + velocity[0] * $dt, position[1] + velocity[1] * $dt];
                kept -= $drag * kept * $dt;
                reach += kept * $dt;
            }
            let (miss_x, miss_y) = (position[0] - 4.6, position[1] - 3.05);
            gradient[0] = 2.0 * reach * speed * (miss_y * cos - miss_x * sin);
            gradient[1] = 2.0 * reach * (miss_x * cos + miss_y * sin);
            miss_x * miss_x + miss_y * miss_y
        };
        on_and_off!(
            over_two_floats,
            &[0.62, 6.4],
            move |angle: $float, speed: $float| {
                let mut x: $float = 0.0;
                let mut y: $float = 2.0;
                let mut vx = speed * angle.cos();
                let mut vy = speed * angle.sin();
                for _ in 0..$steps {
                    vx -= $drag * vx * $dt;
                    vy -= (9.81 + $drag * vy) * $dt;
                    x += vx * $dt;
                    y += vy * $dt;
                }
                (x - 4.6).powi(2) + (y - 3.05).powi(2)
            },
            by_hand,
        )
    }};
}

macro_rules! over_two_floats {
    ($program:expr, $($option:tt)*) => {{
        let grad = dxir::grad!($program, $($option)*);
        let grad_into = dxir::grad_into!($program, $($option)*);
        (
            move |x: &[_], dx: &mut Vec<_>| (dx[0], dx[1]) = grad(x[0], x[1]),
            move |x: &[_], dx: &mut [_]| {
                let (d_angle, d_speed) = dx.split_at_mut(1);
                grad_into(x[0], x[1], &mut d_angle[0], &mut d_speed[0])
            },
        )
    }};
}

/// The throw of the `differentiable_physics` example, where all but the parameters is constant.
pub fn constant(_: usize, measure: Measure) -> Result {
    measure(throw!(f32, 0.24, STEPS, 0.025))
}

/// The same flight, with a drag and a number of steps that only the running program knows.
pub fn run_time(steps: usize, measure: Measure) -> Result {
    let (drag, dt) = black_box((0.24, 0.95 / steps as f64));
    let flight = [drag, dt];
    measure(throw!(f64, drag, steps, dt).with(&flight).with_count(steps))
}
