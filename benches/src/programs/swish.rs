//! The damped swish, x·σ(x) / √(1 + ln(1 + eˣ)), in two spellings.

use crate::{Case, Measure, Result};

macro_rules! over_float {
    ($program:expr) => {{
        let (grad, grad_into) = (dxir::grad!($program), dxir::grad_into!($program));
        Case::new(
            &[1.75],
            move |x, dx| dx[0] = grad(x[0]),
            move |x, dx| grad_into(x[0], &mut dx[0]),
            by_hand,
            by_hand,
        )
    }};
}

/// As the formula is usually written, with e⁻ˣ and eˣ.
pub fn textbook(_: usize, measure: Measure) -> Result {
    measure(over_float!(|x: f32| {
        let sigmoid = 1.0 / (1.0 + (-x).exp());
        let softplus = (1.0 + x.exp()).ln();
        x * sigmoid / (1.0 + softplus).sqrt()
    }))
}

/// As the hand-written code has it, with eˣ alone.
pub fn one_exp(_: usize, measure: Measure) -> Result {
    measure(over_float!(|x: f32| {
        let e = x.exp();
        x * (e / (1.0 + e)) / (1.0 + (1.0 + e).ln()).sqrt()
    }))
}

#[inline(always)]
fn by_hand(x: &[f32], dx: &mut [f32]) -> f32 {
    let x = x[0];
    let e = x.exp();
    let sigmoid = e / (1.0 + e);
    let damping = (1.0 + (1.0 + e).ln()).sqrt().recip();
    dx[0] = sigmoid * damping * (1.0 + x * (1.0 - sigmoid - 0.5 * sigmoid * damping * damping));
    x * sigmoid * damping
}
