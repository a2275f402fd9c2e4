//! Inputs that are the same in each run.

use proptest::test_runner::{Config, RngSeed};

/// The settings of a property test.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..Config::default() }
}

/// `count` distinct numbers between -1 and 1.
pub fn numbers(count: usize, seed: f64) -> Vec<f64> {
    (0..count).map(|at| (1.0 + seed + 2.3 * at as f64).sin()).collect()
}
