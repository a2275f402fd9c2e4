//! Ordinary Rust under the macros, against the same code run as it is and its differences.

#![allow(clippy::all, reason = "the programs spell things in every way that users do")]

#[macro_use]
extern crate support;

/// Checks closures of one slice, at points of several lengths and signs.
macro_rules! check {
    ($($closure:expr),+ $(,)?) => {$(
        check_slice!($closure, [0.3, -1.2, 0.8, 2.1, -0.4, 1.6, 0.55], [1.1, 0.2, -0.7], [-2.5, 3.1, 0.9, 1.3]);
    )+};
}

/// The same, also at points that are too short for most things.
macro_rules! check_any_length {
    ($($closure:expr),+ $(,)?) => {$(
        check_slice!($closure, [0.0; 0], [0.6], [-0.9, 1.4], [0.3, -1.2, 0.8, 2.1, -0.4, 1.6, 0.55]);
    )+};
}

mod borrows;
mod calls;
mod cases;
mod control;
mod data;
mod fields;
mod iterators;
mod order;
mod programs;
