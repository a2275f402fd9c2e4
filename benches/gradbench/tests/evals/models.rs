//! The statistical models, against differences of their definitions.

use crate::{determinant, differences, near, numbers, output, random, rows};
use dxir::ndarray::{Array1, Array2, aview1};
use serde_json::json;
use std::f64::consts::{LN_2, PI};

/// Splits the parameters of `k` components into alpha, mu, q and l.
fn parts(all: &[f64], k: usize, d: usize) -> [&[f64]; 4] {
    [&all[..k], &all[k..][..k * d], &all[k + k * d..][..k * d], &all[k + 2 * k * d..]]
}

/// The gamma function's logarithm at half of `twice`.
fn log_gamma(twice: usize) -> f64 {
    match twice {
        1 => 0.5 * PI.ln(),
        2 => 0.0,
        _ => log_gamma(twice - 2) + ((twice - 2) as f64 / 2.0).ln(),
    }
}

/// From the densities themselves, with whole precision matrices.
fn log_posterior(all: &[f64], k: usize, points: &[&[f64]], m: usize, gamma: f64) -> f64 {
    let d = points[0].len();
    let [alpha, mu, q, l] = parts(all, k, d);
    let (mut densities, mut prior) = (vec![0.0; points.len()], 0.0);
    for c in 0..k {
        let mut factor = Array2::from_diag(&aview1(rows(q, k)[c]).mapv(f64::exp));
        let below = (0..d).flat_map(|j| (j + 1..d).map(move |i| [i, j]));
        below.zip(rows(l, k)[c]).for_each(|(at, &entry)| factor[at] = entry);
        let precision = factor.t().dot(&factor);
        let det = determinant(precision.rows().into_iter().map(|row| row.to_vec()).collect());
        let weight = alpha[c].exp() / alpha.iter().map(|a| a.exp()).sum::<f64>();
        for (density, point) in densities.iter_mut().zip(points) {
            let v = &aview1(point) - &aview1(rows(mu, k)[c]);
            let scale = (det / (2.0 * PI).powi(d as i32)).sqrt();
            *density += weight * scale * (-0.5 * v.dot(&precision.dot(&v))).exp();
        }
        let freedom = d + m + 1;
        prior += 0.5 * (m as f64 * det.ln() - gamma * gamma * precision.diag().sum())
            + (freedom * d) as f64 * (gamma.ln() - 0.5 * LN_2)
            - (d * (d - 1)) as f64 / 4.0 * PI.ln()
            - (0..d).map(|j| log_gamma(freedom - j)).sum::<f64>();
    }
    prior + densities.iter().map(|density| density.ln()).sum::<f64>()
}

#[test]
fn gmm_agrees_with_the_densities() {
    for (d, k, n) in [(1, 1, 1), (2, 3, 5), (9, 2, 35)] {
        let all = Vec::from_iter(random(k * (1 + d * (d + 3) / 2), 6).iter().map(|x| 0.4 * x));
        let (x, [alpha, mu, q, l]) = (random(n * d, 7), parts(&all, k, d));
        let input = json!({
            "d": d, "k": k, "n": n, "x": rows(&x, n), "m": 2, "gamma": 1.5,
            "alpha": alpha, "mu": rows(mu, k), "q": rows(q, k), "l": rows(l, k),
        });
        let oracle = |all: &[f64]| vec![log_posterior(all, k, &rows(&x, n), 2, 1.5)];
        near(&numbers(&output("gmm", "objective", &input)), &oracle(&all), 1e-11);
        let found = output("gmm", "jacobian", &input);
        let gradient = ["alpha", "mu", "q", "l"].map(|name| numbers(&found[name])).concat();
        near(&gradient, &differences(oracle, &all).concat(), 1e-8);
    }
}

/// With a vector for each gate. `all` holds the main and then the extra parameters.
fn lstm(all: &[f64], state: &[&[f64]], text: &[&[f64]]) -> f64 {
    let vectors = |rows: &[&[f64]]| Vec::from_iter(rows.iter().map(|row| aview1(row).to_owned()));
    let weights = vectors(&rows(all, 4 * state.len() + 3));
    let (main, extra) = weights.split_at(4 * state.len());
    let (mut state, text) = (vectors(state), vectors(text));
    let sigmoid = |v: Array1<f64>| v.mapv(|v| 1.0 / (1.0 + (-v).exp()));
    let mut total = 0.0;
    for pair in text.windows(2) {
        let mut x = &pair[0] * &extra[0];
        for (w, state) in main.chunks(8).zip(state.chunks_mut(2)) {
            let change = (&state[0] * &w[3] + &w[7]).mapv(f64::tanh);
            state[1] = &state[1] * sigmoid(&x * &w[0] + &w[4])
                + sigmoid(&state[0] * &w[1] + &w[5]) * change;
            x = sigmoid(&x * &w[2] + &w[6]) * state[1].mapv(f64::tanh);
            state[0] = x.clone();
        }
        let odds = (x * &extra[1] + &extra[2]).mapv(f64::exp);
        total -= pair[1].dot(&(&odds / (odds.sum() + 2.0)).mapv(f64::ln));
    }
    total / ((text.len() - 1) * text[0].len()) as f64
}

#[test]
fn lstm_agrees_with_a_spelling_on_vectors() {
    for (layers, length, bits) in [(1, 2, 1), (2, 11, 7), (1, 4, 10)] {
        let all = random((8 * layers + 3) * bits, 8);
        let (main, extra) = all.split_at(8 * layers * bits);
        let state = random(2 * layers * bits, 9);
        let text = Vec::from_iter(random(length * bits, 10).iter().map(|x| x + 1.0));
        let (state, text) = (rows(&state, 2 * layers), rows(&text, length));
        let input = json!({
            "main_params": rows(main, 2 * layers), "extra_params": rows(extra, 3),
            "state": state, "sequence": text,
        });
        let oracle = |all: &[f64]| vec![lstm(all, &state, &text)];
        near(&numbers(&output("lstm", "objective", &input)), &oracle(&all), 1e-12);
        near(
            &numbers(&output("lstm", "jacobian", &input)),
            &differences(oracle, &all).concat(),
            1e-8,
        );
    }
}
