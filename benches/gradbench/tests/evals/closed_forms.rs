//! The evals whose derivatives are known in closed form.

use crate::{determinant, near, numbers, output, random, rows};
use serde_json::json;

#[test]
fn the_gradient_of_lse_is_the_softmax() {
    for count in [1, 7, 100] {
        let x = random(count, 1);
        let (input, sum) = (json!({ "x": x }), x.iter().map(|x| x.exp()).sum::<f64>());
        near(&numbers(&output("lse", "primal", &input)), &[sum.ln()], 1e-13);
        let softmax = Vec::from_iter(x.iter().map(|x| x.exp() / sum));
        near(&numbers(&output("lse", "gradient", &input)), &softmax, 1e-13);
    }
}

#[test]
fn the_gradient_of_llsq_weighs_powers_by_residuals() {
    for (n, m) in [(2, 1), (5, 3), (101, 19)] {
        let x = random(m, 2);
        let (mut error, mut gradient) = (0.0, vec![0.0; m]);
        for i in 0..n {
            let t = f64::from(2 * i - (n - 1)) / f64::from(n - 1);
            let residual = x.iter().rev().fold(0.0, |sum, x| sum * t + x)
                - f64::from(i32::signum(2 * i - (n - 1)));
            error += 0.5 * residual * residual;
            (0..m).for_each(|j| gradient[j] += residual * t.powi(j as i32));
        }
        let input = json!({ "x": x, "n": n });
        near(&numbers(&output("llsq", "primal", &input)), &[error], 1e-12);
        near(&numbers(&output("llsq", "gradient", &input)), &gradient, 1e-12);
    }
}

#[test]
fn newtons_direction_for_kmeans_leads_to_the_means() {
    for (n, k, d) in [(1, 1, 1), (45, 3, 2), (203, 21, 11)] {
        let flat = random(n * d, 3);
        let points = rows(&flat, n);
        let moved = Vec::from_iter(flat[..k * d].iter().map(|x| x + 1e-3));
        let centroids = rows(&moved, k);
        let (mut cost, mut members) = (0.0, vec![Vec::new(); k]);
        for point in &points {
            let distance = |j: usize| (0..d).map(|l| (point[l] - centroids[j][l]).powi(2)).sum();
            let nearest =
                (0..k).min_by(|&a, &b| f64::total_cmp(&distance(a), &distance(b))).unwrap();
            cost += distance(nearest);
            members[nearest].push(point);
        }
        let from_mean = |at: usize| {
            let members = &members[at / d];
            moved[at]
                - members.iter().map(|point| point[at % d]).sum::<f64>() / members.len() as f64
        };
        let input = json!({ "points": points, "centroids": centroids });
        near(&numbers(&output("kmeans", "cost", &input)), &[cost], 1e-12);
        let direction = Vec::from_iter((0..k * d).map(from_mean));
        near(&numbers(&output("kmeans", "dir", &input)), &direction, 1e-11);
    }
}

#[test]
fn the_gradient_of_det_is_the_cofactors() {
    for n in [1, 2, 5, 8] {
        let a = random(n * n, 4);
        let without = |row: usize, column: usize| {
            let entries = |i| (0..n).filter(|&j| j != column).map(|j| a[i * n + j]).collect();
            determinant((0..n).filter(|&i| i != row).map(entries).collect())
        };
        let cofactor = |at: usize| [1.0, -1.0][(at / n + at % n) % 2] * without(at / n, at % n);
        let input = json!({ "A": a, "ell": n });
        near(&numbers(&output("det", "primal", &input)), &[without(n, n)], 1e-11);
        let cofactors = Vec::from_iter((0..n * n).map(cofactor));
        near(&numbers(&output("det", "gradient", &input)), &cofactors, 1e-11);
    }
}

/// The last y is the product of all x, times a number that depends on the steps alone: a step
/// multiplies the powers of a shift by the first five terms of the exponential series.
#[test]
fn the_ode_is_linear_in_each_rate() {
    for (n, steps) in [(1, 1), (4, 9), (12, 3), (45, 20)] {
        let x = Vec::from_iter(random(n, 5).iter().map(|x| 2.0 + x));
        let h = 2.0 / f64::from(steps);
        let terms = [1.0, h, h * h / 2.0, h.powi(3) / 6.0, h.powi(4) / 24.0];
        let mut series = vec![0.0; n + 1];
        series[0] = 1.0;
        for _ in 0..steps {
            let product = |i: usize| (0..=i.min(4)).map(|j| terms[j] * series[i - j]).sum();
            series = (0..=n).map(product).collect();
        }
        let y = Vec::from_iter((0..n).map(|i| series[i + 1] * x[..=i].iter().product::<f64>()));
        let input = json!({ "x": x, "s": steps });
        near(&numbers(&output("ode", "primal", &input)), &y, 1e-12);
        let gradient = Vec::from_iter(x.iter().map(|x| y[n - 1] / x));
        near(&numbers(&output("ode", "gradient", &input)), &gradient, 1e-12);
    }
}

const NESTINGS: [&str; 4] = ["ff", "fr", "rf", "rr"];

#[test]
fn the_particle_is_steered_through_the_origin() {
    for nesting in NESTINGS {
        let w = numbers(&output("particle", nesting, &json!({ "w": 0.0 })));
        // GradBench's answer. Where the descent stops depends on every slope along its way.
        near(&w, &[0.207_191_874_648_611_6], 1e-9);
    }
}

/// Both descents are on a squared length, so each step scales the start.
#[test]
fn the_saddle_is_approached_along_a_line() {
    for start in [[1.0, 1.0], [0.3, -2.0]] {
        let length = f64::hypot(start[0], start[1]);
        let (mut scale, mut rate, mut successes) = (1.0, 1e-5, 0);
        while 2.0 * (scale * length).abs() * f64::min(rate, 1.0) > 1e-5 {
            if rate < 1.0 {
                (scale, successes) = (scale * (1.0 - 2.0 * rate), successes + 1);
            } else {
                (rate, successes) = (rate / 2.0, 0);
            }
            if successes == 10 {
                (rate, successes) = (2.0 * rate, 0);
            }
        }
        let end = start.map(|x| x * scale).repeat(2);
        for nesting in NESTINGS {
            near(&numbers(&output("saddle", nesting, &json!({ "start": start }))), &end, 1e-9);
        }
    }
}
