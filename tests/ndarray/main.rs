//! The arrays of `ndarray`, against `ndarray` itself and central differences.

// An expansion must not trip the lints of the crate that it lands in.
#![deny(warnings)]

#[macro_use]
mod checker;

mod binding;
mod classifier;
mod linalg;
mod methods;
mod modes;
mod programs;

#[global_allocator]
static ALLOCATOR: support::allocations::Counting = support::allocations::Counting;
