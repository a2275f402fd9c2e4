//! Closed forms, against their loops in high precision.

#![allow(clippy::int_plus_one, reason = "the loops are spelled in every way that users do")]

#[macro_use]
extern crate support;

/// The compiled value and gradient of a closure with coarsening on, and with it off.
macro_rules! on_and_off {
    ($closure:expr) => {
        (dxir::value_and_grad!($closure), dxir::value_and_grad!($closure, coarsen = false))
    };
}

mod accuracy;
mod exact;
mod shapes;
mod sums;

/// The loops in a readable derivative.
fn loops(source: &str) -> usize {
    let starts = ["for ", "while ", "loop "];
    source.lines().filter(|line| starts.iter().any(|it| line.trim_start().starts_with(it))).count()
}
