//! The programs of the coarsening paper are the ones meant: each gives figures that were worked out
//! apart from this code.

use dxir_benches::programs::{bgd_hyperopt, brachistochrone, cart_pole, hmc};
use dxir_benches::{Case, Outcome, Result};

/// Checks every contender of a case against figures of about seven digits.
fn expect(value: f64, gradient: &[f64]) -> impl FnMut(Case) -> Result {
    let expected = Outcome { value, gradient: gradient.into() };
    move |case| {
        case.check()?;
        let [_, both] = &case.rows;
        both.dxir.outcome.check("DXIR", &expected, 1e-6)
    }
}

#[test]
fn three_passes_of_descent() -> Result {
    let (xs, ys) = ([1.0, 2.0, 3.0, 4.0, 5.0], [2.1, 3.9, 6.1, 8.0, 10.2]);
    bgd_hyperopt::at(0.01, &xs, &ys, 3, &mut expect(1.423722, &[-120.3646]))
}

#[test]
fn a_descent_that_stops_early() -> Result {
    let (xs, ys) = ([1.0, 2.0], [1.0, 3.0]);
    // The first step overshoots to w = 7·rate, where the slope is negative.
    let error = f64::hypot(1.0 - 2.1, 3.0 - 4.2);
    let slope = 7.0 * (1.1 + 2.0 * 1.2) / (2.0 * error);
    bgd_hyperopt::at(0.3, &xs, &ys, 200, &mut expect(error / 2.0, &[slope]))
}

#[test]
fn a_straight_slide_in_four_segments() -> Result {
    brachistochrone::run(4, &mut expect(1.862629, &[2.053841, 0.337908, 0.174914]))
}

#[test]
fn six_pushes_of_the_cart() -> Result {
    let slopes = [-0.06736127, -0.04237123, -0.02370746, -0.01125562, -0.00320603, 0.0];
    cart_pole::run(6, &mut expect(0.04150933, &slopes))
}

#[test]
fn a_posterior_of_four_records() -> Result {
    let (xs, ys) = ([[1.0, 0.5], [0.5, 1.0], [-0.5, 1.5], [1.5, -0.5]], [1.0, 0.0, 1.0, 0.0]);
    hmc::at_2(&[0.5, 0.3], &xs, &ys, &mut expect(-3.06134464, &[-1.16814572, 0.53513633]))
}
