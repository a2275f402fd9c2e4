//! Marked items, as users write them.

// Neither the attribute nor a call site may trip the lints of the crate that it lands in.
#![deny(warnings, unused)]

#[path = "../macros/support.rs"]
#[allow(dead_code, unused_macros, reason = "shared with other tests")]
#[macro_use]
mod support;

mod crates;
mod functions;
mod generics;
mod ordinary;
mod rules;
mod types;
