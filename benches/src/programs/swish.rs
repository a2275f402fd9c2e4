//! The damped swish, x·σ(x) / √(1 + ln(1 + eˣ)), in two spellings.

use crate::{Case, Measure, Result, data};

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

/// Gives a macro the formula as it is usually written, with e⁻ˣ and eˣ.
macro_rules! with_textbook {
    ($($macro:ident)::+) => {
        $($macro)::+!(|x: f32| {
            let sigmoid = 1.0 / (1.0 + (-x).exp());
            let softplus = (1.0 + x.exp()).ln();
            x * sigmoid / (1.0 + softplus).sqrt()
        })
    };
}

pub fn textbook(_: usize, measure: Measure) -> Result {
    measure(with_textbook!(over_float))
}

/// Many points at once: by `vmap!(grad!(..))`, and as `grad_into!` of their sum.
pub fn batch(size: usize, measure: Measure) -> Result {
    macro_rules! over_batch {
        ($program:expr) => {
            (
                dxir::vmap!(dxir::grad!($program)),
                dxir::grad_into!(|xs: &[f32]| xs.iter().copied().map($program).sum::<f32>()),
            )
        };
    }
    let xs: Vec<_> = data::uniform(0, size, 6.0).iter().map(|&x| x as f32).collect();
    let each = |xs: &[f32], dxs: &mut [f32]| {
        xs.chunks(1).zip(dxs.chunks_mut(1)).map(|(x, dx)| f64::from(by_hand(x, dx))).sum::<f64>()
            as f32
    };
    let (slopes, of_sum) = with_textbook!(over_batch);
    measure(Case::new(&xs, move |xs, dxs| *dxs = slopes(xs), of_sum, each, each))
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
