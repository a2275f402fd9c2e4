//! Marked items, as users write them.

// Neither the attribute nor a call site may trip the lints of the crate that it lands in.
#![deny(warnings, unused)]

#[macro_use]
extern crate support;

mod crates;
mod functions;
mod generics;
mod ordinary;
mod rules;
mod types;
