//! The squared miss of a simulated throw, by angle and speed.

use crate::{Case, Measure, Result};

const GRAVITY: f32 = 9.81;
const DRAG: f32 = 0.24;
pub const STEPS: usize = 38;
const DT: f32 = 0.025;
const RELEASE_HEIGHT: f32 = 2.0;
const HOOP_X: f32 = 4.6;
const HOOP_Y: f32 = 3.05;

macro_rules! over_two_floats {
    ($program:expr) => {{
        let (grad, grad_into) = (dxir::grad!($program), dxir::grad_into!($program));
        Case::new(
            &[0.62, 6.4],
            move |x, dx| (dx[0], dx[1]) = grad(x[0], x[1]),
            move |x, dx| {
                let (d_angle, d_speed) = dx.split_at_mut(1);
                grad_into(x[0], x[1], &mut d_angle[0], &mut d_speed[0])
            },
            by_hand,
            by_hand,
        )
    }};
}

pub fn run(_: usize, measure: Measure) -> Result {
    measure(over_two_floats!(|angle: f32, speed: f32| {
        let mut x = 0.0;
        let mut y = RELEASE_HEIGHT;
        let mut vx = speed * angle.cos();
        let mut vy = speed * angle.sin();
        for _ in 0..STEPS {
            vx -= DRAG * vx * DT;
            vy -= (GRAVITY + DRAG * vy) * DT;
            x += vx * DT;
            y += vy * DT;
        }
        (x - HOOP_X).powi(2) + (y - HOOP_Y).powi(2)
    }))
}

/// The same loop, carrying the slope of position by initial velocity, which both axes share.
#[inline(always)]
fn by_hand(throw: &[f32], gradient: &mut [f32]) -> f32 {
    let (angle, speed) = (throw[0], throw[1]);
    let (sin, cos) = angle.sin_cos();
    let (mut position, mut velocity) = ([0.0, RELEASE_HEIGHT], [speed * cos, speed * sin]);
    let (mut reach, mut kept) = (0.0, 1.0);
    for _ in 0..STEPS {
        velocity[0] -= DRAG * velocity[0] * DT;
        velocity[1] -= (GRAVITY + DRAG * velocity[1]) * DT;
        position = [position[0] + velocity[0] * DT, position[1] + velocity[1] * DT];
        kept -= DRAG * kept * DT;
        reach += kept * DT;
    }
    let (miss_x, miss_y) = (position[0] - HOOP_X, position[1] - HOOP_Y);
    gradient[0] = 2.0 * reach * speed * (miss_y * cos - miss_x * sin);
    gradient[1] = 2.0 * reach * (miss_x * cos + miss_y * sin);
    miss_x * miss_x + miss_y * miss_y
}
