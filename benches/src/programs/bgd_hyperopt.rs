//! BGDHyperOpt: the error that batch gradient descent leaves, by its learning rate.

use crate::{Measure, Result, data};

/// The descent stops at a slope below this.
const FLAT: f64 = 0.001;

/// At this rate the slope is still above 0.3 after the last of the 200 passes.
pub(super) fn run(records: usize, measure: Measure) -> Result {
    let (xs, ys) = data::samples(records, |x| 2.0 * x);
    at(0.005, &xs, &ys, 200, measure)
}

/// Measures the descent of y = w·x from w = 0, for at most `passes` passes.
pub fn at(rate: f64, xs: &[f64], ys: &[f64], passes: usize, measure: Measure) -> Result {
    macro_rules! over_float {
        ($program:expr, $($option:tt)*) => {{
            let grad = dxir::grad!($program, $($option)*);
            let grad_into = dxir::grad_into!($program, $($option)*);
            (
                move |x: &[f64], dx: &mut Vec<f64>| dx[0] = grad(x[0]),
                move |x: &[f64], dx: &mut [f64]| grad_into(x[0], &mut dx[0]),
            )
        }};
    }
    let point = [rate];
    let case = on_and_off!(
        over_float,
        &point,
        move |rate: f64| {
            let count = xs.len() as f64;
            let mut w = 0.0;
            for _ in 0..passes {
                let mut d = 0.0;
                for i in 0..xs.len() {
                    d += xs[i] * (ys[i] - xs[i] * w);
                }
                d *= 2.0 / count;
                if d < FLAT {
                    break;
                }
                w += rate * d;
            }
            let mut error: f64 = 0.0;
            for i in 0..xs.len() {
                error += (ys[i] - xs[i] * w).powi(2);
            }
            error.sqrt() / count
        },
        |rate, slope| by_hand(rate[0], xs, ys, passes, &mut slope[0]),
    );
    measure(case.with(xs).with(ys).with_count(passes))
}

/// The same descent, carrying the slope of w by the rate.
#[inline(always)]
fn by_hand(rate: f64, xs: &[f64], ys: &[f64], passes: usize, slope: &mut f64) -> f64 {
    let count = xs.len() as f64;
    let curvature = 2.0 / count * xs.iter().map(|x| x * x).sum::<f64>();
    let (mut w, mut dw) = (0.0, 0.0);
    for _ in 0..passes {
        let d = 2.0 / count * xs.iter().zip(ys).map(|(x, y)| x * (y - x * w)).sum::<f64>();
        if d < FLAT {
            break;
        }
        w += rate * d;
        dw += d - rate * curvature * dw;
    }
    let (mut error, mut by_w) = (0.0, 0.0);
    for (x, y) in xs.iter().zip(ys) {
        let residual = y - x * w;
        error += residual * residual;
        by_w -= residual * x;
    }
    *slope = dw * by_w / (f64::sqrt(error) * count);
    f64::sqrt(error) / count
}
