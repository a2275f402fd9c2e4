//! Each macro as users call it, against plain Rust, central differences and the other macros.

// An expansion must not trip the lints of the crate that it lands in.
#![deny(warnings)]
#![allow(clippy::needless_range_loop, reason = "these closures index on purpose")]

mod batches;
mod data;
mod directions;
mod matrices;
mod nesting;
mod printed;
mod programs;
mod ragged;
mod sparsity;
mod updates;

/// The Jacobian of `plain` by central differences, row after row.
fn jacobian_of(plain: impl Fn(&[f64]) -> Vec<f64>, point: &[f64]) -> Vec<f64> {
    let row = |output: usize| support::differences(|at| plain(at)[output], point);
    (0..plain(point).len()).flat_map(row).collect()
}
