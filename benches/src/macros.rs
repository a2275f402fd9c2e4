//! Each macro beside the plain function that it is given.

use crate::{Result, data};
use dxir::{compile, grad, grad_into, hessian, hvp, jacobian, jvp, value_and_grad, vjp, vmap};
use std::hint::black_box;

/// The sizes to time. Each is ten times the one before.
pub const SIZES: [usize; 3] = [1_000, 10_000, 100_000];

/// What is given a program's name, a macro's name, the plain function and the macro's.
pub type Measure<'m> = &'m mut dyn FnMut(&str, &str, &mut dyn FnMut(), &mut dyn FnMut()) -> Result;

/// Hands each pair at one size to `measure`.
pub fn run(size: usize, measure: Measure) -> Result {
    let (ts, ys) = &data::samples(size, |t| (3.0 * t).sin());
    let w = [0.9, 0.3, 2.8, 0.1, 0.05, -0.02];
    macro_rules! pair {
        ($program:literal, $name:expr, $plain:expr, $derived:expr) => {
            measure($program, $name, &mut || _ = black_box($plain), &mut || {
                _ = black_box($derived)
            })?
        };
    }
    macro_rules! of_loss {
        ($program:literal, $loss:expr, $at:expr) => {{
            let (plain, at, mut slopes) = ($loss, $at, $at.to_vec());
            pair!($program, "compile!", plain(black_box(at)), compile!($loss)(at));
            pair!($program, "grad!", plain(black_box(at)), grad!($loss)(at));
            pair!($program, "value_and_grad!", plain(black_box(at)), value_and_grad!($loss)(at));
            pair!($program, "grad_into!", plain(black_box(at)), grad_into!($loss)(at, &mut slopes));
            pair!($program, "jvp!", plain(black_box(at)), jvp!($loss)(at, at));
            pair!($program, "hvp!", plain(black_box(at)), hvp!($loss)(at, at));
        }};
    }

    // A smoother of `size` values with a state, which must be saved.
    of_loss!(
        "filter",
        |x: &[f64]| {
            let (mut level, mut loss) = (0.0, 0.0);
            for (x, y) in x.iter().zip(ys) {
                level += 0.3 * (x - level) / (1.0 + level * level);
                loss += (level - y).powi(2);
            }
            loss
        },
        &ts[..]
    );
    // The energy of a chain of `size` springs.
    of_loss!(
        "chain",
        |x: &[f64]| x
            .windows(2)
            .map(|pair| ((0.01 + (pair[1] - pair[0]).powi(2)).sqrt() - 0.5).powi(2))
            .sum::<f64>(),
        &ts[..]
    );

    // A damped wave with a trend: six parameters, and `size` points.
    macro_rules! of_model {
        ($model:expr) => {{
            let values = |w: [f64; 6]| ts.iter().map(|&t| $model(w, t)).collect::<Vec<f64>>();
            let loss = |w: [f64; 6]| {
                ts.iter().zip(ys).map(|(&t, y)| ($model(w, t) - y).powi(2)).sum::<f64>()
            };
            let pull = vjp!(|w: [f64; 6]| ts.iter().map(|&t| $model(w, t)).collect::<Vec<f64>>());
            let columns =
                jacobian!(|w: [f64; 6]| ts.iter().map(|&t| $model(w, t)).collect::<Vec<f64>>());
            let curvature = hessian!(|w: [f64; 6]| ts
                .iter()
                .zip(ys)
                .map(|(&t, y)| ($model(w, t) - y).powi(2))
                .sum::<f64>());
            let each = vmap!(grad!(|t: f64| $model(w, t)));
            pair!("wave", "vjp!", values(black_box(w)), pull(w, ys));
            pair!("wave", "jacobian!", values(black_box(w)), columns(w));
            pair!("wave", "hessian!", loss(black_box(w)), curvature(w));
            pair!("wave", "vmap!(grad!)", values(black_box(w)), each(ts));
        }};
    }
    of_model!(
        (|w: [f64; 6], t: f64| w[0] * (-w[1] * t).exp() * (w[2] * t + w[3]).sin()
            + w[4] * t
            + w[5])
    );
    Ok(())
}
