//! CartPole: how near a cart and its pole come to their limits, by the push of each step.

use crate::{Measure, Result};

/// The cart's position and speed, and the pole's angle and spin.
const START: [f64; 4] = [0.0, 0.1, 0.05, 0.02];
const DT: f64 = 0.02;

/// Measures this many steps, pushed right and left in turn.
pub fn run(steps: usize, measure: Measure) -> Result {
    let actions: Vec<_> = [1.0, -1.0].into_iter().cycle().take(steps).collect();
    let start = std::hint::black_box(START);
    let case = on_and_off!(
        slice_calls,
        &actions,
        move |actions: &[f64]| {
            let [mut x, mut u, mut theta, mut omega]: [f64; 4] = start;
            let mut loss = 0.0;
            for action in actions {
                let (sin, cos) = theta.sin_cos();
                let r = 9.0 * action + 0.045 * omega * omega * sin;
                let q = (9.8 * sin - r * cos) / (0.65 - 0.4 * cos * cos);
                let p = r - 0.045 * q * cos;
                x += DT * u;
                u += DT * p;
                theta += DT * omega;
                omega += DT * q;
                let margin = (2.4 - x.abs()) * (0.21 - theta.abs());
                loss += (0.5 - margin.max(0.0)).powi(2);
            }
            loss
        },
        {
            let mut saved = vec![Step::default(); steps];
            move |actions, slopes| by_hand(actions, start, &mut saved, slopes)
        },
    );
    measure(case.with(&START))
}

/// What the return sweep needs of one step.
#[derive(Clone, Copy, Default)]
struct Step {
    sin: f64,
    cos: f64,
    omega: f64,
    r: f64,
    q: f64,
    /// The slopes of the step's own loss, by the new position and angle.
    by_x: f64,
    by_theta: f64,
}

#[inline(always)]
fn by_hand(actions: &[f64], start: [f64; 4], saved: &mut [Step], slopes: &mut [f64]) -> f64 {
    let [mut x, mut u, mut theta, mut omega] = start;
    let mut loss = 0.0;
    for (action, step) in actions.iter().zip(&mut *saved) {
        let (sin, cos) = theta.sin_cos();
        let r = 9.0 * action + 0.045 * omega * omega * sin;
        let q = (9.8 * sin - r * cos) / (0.65 - 0.4 * cos * cos);
        (x, u, theta) = (x + DT * u, u + DT * (r - 0.045 * q * cos), theta + DT * omega);
        let (room, lean) = (2.4 - x.abs(), 0.21 - theta.abs());
        let short = 0.5 - (room * lean).max(0.0);
        let pull = if room * lean > 0.0 { 2.0 * short } else { 0.0 };
        let (by_x, by_theta) = (pull * lean * x.signum(), pull * room * theta.signum());
        *step = Step { sin, cos, omega, r, q, by_x, by_theta };
        omega += DT * q;
        loss += short * short;
    }
    let [mut dx, mut du, mut dtheta, mut domega] = [0.0; 4];
    for (slope, step) in slopes.iter_mut().zip(&*saved).rev() {
        let &Step { sin, cos, omega, r, q, by_x, by_theta } = step;
        (dx, dtheta) = (dx + by_x, dtheta + by_theta);
        let dp = DT * du;
        let dtop = (DT * domega - 0.045 * cos * dp) / (0.65 - 0.4 * cos * cos);
        let dr = dp - cos * dtop;
        let dsin = 9.8 * dtop + 0.045 * omega * omega * dr;
        let dcos = (0.8 * q * cos - r) * dtop - 0.045 * q * dp;
        *slope = 9.0 * dr;
        du += DT * dx;
        domega += DT * dtheta + 0.09 * omega * sin * dr;
        dtheta += cos * dsin - sin * dcos;
    }
    loss
}
