//! The arrays of `ndarray`, against `ndarray` itself and central differences.

// An expansion must not trip the lints of the crate that it lands in.
#![deny(warnings)]

#[macro_use]
mod checker;

#[macro_use]
#[allow(dead_code, unused_macros, reason = "shared with the tests of the language")]
#[path = "../macros/support.rs"]
mod support;

#[path = "../support/allocations.rs"]
mod allocations;

#[path = "../support/rustc.rs"]
mod rustc;

mod binding;
mod classifier;
mod linalg;
mod methods;
mod modes;
mod programs;
