//! Learns a free throw by differentiating through its simulation.

mod court;
#[path = "../support/mod.rs"]
mod support;

use court::Throw;
use dxir::grad;
use support::{check_gradient, with_source};

const GRAVITY: f32 = 9.81;
const DRAG: f32 = 0.24;
const STEPS: usize = 38;
const DT: f32 = 0.025;
const RELEASE_HEIGHT: f32 = 2.0;
const HOOP_X: f32 = 4.6;
const HOOP_Y: f32 = 3.05;

fn main() {
    // The loss is the squared miss. Its gradient is compiled with the rest of this program.
    let (gradient, source) = with_source!(grad!(|angle: f32, speed: f32| {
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
    }));

    println!("The gradient, as DXIR derived it:\n\n{source}");
    check(gradient, court::HOOP, [0.62, 6.4], [-17.55632, -2.353585]);
    check(gradient, court::HOOP, [1.05, 6.5], [15.031733, -2.304254]);
    check(gradient, court::HOOP, [1.2, 9.0], [36.211536, 1.755917]);

    // Gradient descent. A radian moves the ball much further than a metre per second does, so the
    // angle takes smaller steps.
    let (mut angle, mut speed) = (0.62, 6.4);
    let first = Throw::new(angle, speed);
    for _ in 0..100 {
        let (d_angle, d_speed) = gradient(angle, speed);
        angle -= 0.01 * d_angle;
        speed -= 0.4 * d_speed;
    }
    let learned = Throw::new(angle, speed);

    println!("\n{}", court::draw(&[('.', &first), ('o', &learned)]));
    println!(". first throw:   {first}");
    println!("o learned throw: {learned}");
    assert_eq!(first.to_string(), "35.52° at 6.400 m/s, 2.13 m from the hoop's centre");
    assert_eq!(learned.to_string(), "48.91° at 8.266 m/s, 0.00 m from the hoop's centre");
    assert!(learned.scores() && !first.scores());
    println!("\nSWISH\n");

    println!("From the three-point line, with the hoop given at run time:");
    check(gradient_towards(6.75, 3.05), [6.75, 3.05], [0.62, 6.4], [-4.018332, -5.316582]);
}

/// The gradient for any hoop. The closure captures its position, which is not differentiated.
fn gradient_towards(hoop_x: f32, hoop_y: f32) -> impl Fn(f32, f32) -> (f32, f32) {
    grad!(move |angle: f32, speed: f32| {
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
        (x - hoop_x).powi(2) + (y - hoop_y).powi(2)
    })
}

/// Prints the gradient at one throw, and checks it against the plain simulator.
fn check(gradient: impl Fn(f32, f32) -> (f32, f32), hoop: [f64; 2], at: [f32; 2], known: [f64; 2]) {
    let [angle, speed] = at;
    let slopes = gradient(angle, speed);
    println!("gradient({angle}, {speed}) = {slopes:?}");
    let loss = |[angle, speed]: [f64; 2]| Throw { angle, speed }.miss(hoop).powi(2);
    check_gradient(loss, at, slopes.into(), known);
}
