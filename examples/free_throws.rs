//! Differentiates a million free throws at once, one in each thread of the GPU. With no GPU, the same
//! source runs in the lanes of the CPU.

#[path = "support/both.rs"]
mod both;
#[path = "support/targets.rs"]
mod targets;

use both::for_both;
use dxir::gpu::{self, Device};
use dxir::{differentiable, nn::Random, vmap};
use std::time::Instant;
use targets::{count_option, has_gpu};

/// The squared distance from the hoop at which a ball ends, after 38 steps with gravity and drag.
#[differentiable]
fn miss(angle: f32, speed: f32) -> f32 {
    let (gravity, drag, dt) = (9.81, 0.24, 0.025);
    let (mut x, mut y) = (0.0, 2.0);
    let (mut vx, mut vy) = (speed * angle.cos(), speed * angle.sin());
    for _ in 0..38 {
        vx -= drag * vx * dt;
        vy -= (gravity + drag * vy) * dt;
        x += vx * dt;
        y += vy * dt;
    }
    (x - 4.6).powi(2) + (y - 3.05).powi(2)
}

/// How often the work is repeated, to time it.
const ROUNDS: u32 = 100;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let count = count_option("--throws", 1_000_000)?;
    let mut random = Random::new(1);
    let mut uniform =
        |low, high| Vec::from_iter((0..count).map(|_| random.uniform(low, high) as f32));
    let (mut angles, mut speeds) = (uniform(0.3, 1.3), uniform(5.0, 10.0));
    (angles[0], speeds[0]) = (0.62, 6.4);

    let (on_cpu, on_gpu) = for_both!(vmap!(dxir::grad!(miss)));
    let expected = on_cpu(&angles, &speeds);
    let (slopes, time) = if has_gpu() {
        let (angles, speeds) = (Device::new(&angles)?, Device::new(&speeds)?);
        let (by_angle, by_speed) = on_gpu(&angles, &speeds);
        let slopes = (by_angle.to_host()?, by_speed.to_host()?);
        drop((by_angle, by_speed));
        let start = Instant::now();
        (0..ROUNDS).for_each(|_| drop(on_gpu(&angles, &speeds)));
        gpu::synchronize()?;
        (slopes, start.elapsed())
    } else {
        let start = Instant::now();
        (0..ROUNDS).for_each(|_| drop(on_cpu(&angles, &speeds)));
        (expected.clone(), start.elapsed())
    };
    println!("{count} gradients in {:.4} ms", 1e3 * (time / ROUNDS).as_secs_f64());

    let is_near =
        |found: f32, expected: f32| (found - expected).abs() <= 1e-4 * (1.0 + expected.abs());
    for (found, expected) in [(&slopes.0, &expected.0), (&slopes.1, &expected.1)] {
        assert_eq!(found.len(), count);
        assert!(found.iter().zip(expected).all(|(found, expected)| is_near(*found, *expected)));
    }
    println!("gradient(0.62, 6.4) = ({}, {})", slopes.0[0], slopes.1[0]);
    assert!(is_near(slopes.0[0], -17.55632) && is_near(slopes.1[0], -2.353585));

    let steepness = |&at: &usize| slopes.0[at].hypot(slopes.1[at]);
    let best = (0..count).min_by(|a, b| steepness(a).total_cmp(&steepness(b))).unwrap_or(0);
    let (angle, speed) = (angles[best], speeds[best]);
    println!(
        "the flattest gradient: {:.2}° at {speed:.3} m/s, {:.3} m from the hoop's centre",
        angle.to_degrees(),
        miss(angle, speed).sqrt()
    );
    Ok(())
}
