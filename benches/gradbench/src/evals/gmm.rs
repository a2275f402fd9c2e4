//! The log posterior of a mixture of Gaussians, with a Wishart prior on their precisions.

use super::lse::log_sum_exp;
use crate::timing::{Call, Result};
use dxir::{compile, differentiable, grad};
use serde::{Deserialize, Serialize};
use std::f64::consts::{PI, SQRT_2};

/// The components, one after the other in each field. A component's precision is QᵀQ, for a lower
/// triangular Q.
#[differentiable]
struct Mixture {
    /// The logarithms of the weights, up to a constant.
    alpha: Vec<f64>,
    /// The means.
    mu: Vec<f64>,
    /// The logarithms of Q's diagonal.
    q: Vec<f64>,
    /// The rest of Q, column by column.
    l: Vec<f64>,
}

/// The log posterior given the rows of `x`, without the terms that `constant` gives.
#[differentiable]
fn log_posterior(mixture: &Mixture, x: &[f64], d: usize, m: f64, gamma: f64) -> f64 {
    let Mixture { alpha, mu, q, l } = mixture;
    let (components, below) = (alpha.len(), d * (d - 1) / 2);
    let squares = |v: &[f64]| v.iter().map(|v| v * v).sum::<f64>();
    let diagonals: Vec<f64> = q.iter().map(|q| q.exp()).collect();
    let log_dets: Vec<f64> = q.chunks_exact(d).map(|q| q.iter().sum()).collect();

    let mut likelihood = 0.0;
    for point in x.chunks_exact(d) {
        let log_density = |k: usize| {
            let centered: Vec<f64> = (0..d).map(|i| point[i] - mu[k * d + i]).collect();
            let mut whitened: Vec<f64> =
                (0..d).map(|i| diagonals[k * d + i] * centered[i]).collect();
            let mut start = k * below;
            for column in 0..d {
                let entries = &l[start..start + (d - column - 1)];
                for (sum, entry) in whitened[column + 1..].iter_mut().zip(entries) {
                    *sum += entry * centered[column];
                }
                start += entries.len();
            }
            alpha[k] + log_dets[k] - 0.5 * squares(&whitened)
        };
        let terms: Vec<f64> = (0..components).map(log_density).collect();
        likelihood += log_sum_exp(&terms);
    }
    let prior =
        m * log_dets.iter().sum::<f64>() - 0.5 * gamma * gamma * (squares(&diagonals) + squares(l));
    likelihood - (x.len() / d) as f64 * log_sum_exp(alpha) + prior
}

/// The terms of the log posterior that no parameter changes.
fn constant(&Input { d, k, n, m, gamma, .. }: &Input) -> f64 {
    let (dimension, freedom) = (d as f64, d as f64 + m + 1.0);
    let log_gamma = 0.25 * dimension * (dimension - 1.0) * PI.ln()
        + (0..d).map(|j| dxir::ln_gamma(0.5 * (freedom - j as f64))).sum::<f64>();
    k as f64 * (freedom * dimension * (gamma / SQRT_2).ln() - log_gamma)
        - 0.5 * n as f64 * dimension * (2.0 * PI).ln()
}

/// A [`struct@Mixture`] with a row for each component.
#[derive(Deserialize, Serialize)]
struct Rows {
    alpha: Vec<f64>,
    mu: Vec<Vec<f64>>,
    q: Vec<Vec<f64>>,
    l: Vec<Vec<f64>>,
}

impl Rows {
    fn of(Mixture { alpha, mu, q, l }: Mixture) -> Self {
        let [mu, q, l] = [mu, q, l].map(|flat| {
            let width = flat.len() / alpha.len();
            (0..alpha.len()).map(|k| flat[k * width..][..width].to_vec()).collect()
        });
        Self { alpha, mu, q, l }
    }
}

#[derive(Deserialize)]
struct Input {
    d: usize,
    k: usize,
    n: usize,
    x: Vec<Vec<f64>>,
    m: f64,
    gamma: f64,
}

pub fn evaluate(call: Call) -> Result {
    let (input, Rows { alpha, mu, q, l }): (Input, _) = (call.input()?, call.input()?);
    let mixture = Mixture { alpha, mu: mu.concat(), q: q.concat(), l: l.concat() };
    let (x, Input { d, m, gamma, .. }) = (input.x.concat(), &input);
    match call.function {
        "objective" => {
            call.time(|| compile!(log_posterior)(&mixture, &x, *d, *m, *gamma) + constant(&input))
        }
        "jacobian" => call.time_as(
            || grad!(log_posterior, wrt = [mixture])(&mixture, &x, *d, *m, *gamma),
            Rows::of,
        ),
        _ => call.unknown(),
    }
}
