//! The training kit: `zip_floats`, layers, optimisers and checkpoints.

// An expansion must not trip the lints of the crate that it lands in.
#![deny(warnings)]

#[path = "../support/allocations.rs"]
mod allocations;

#[allow(dead_code, unused_macros, reason = "shared with the tests of tensors")]
#[path = "../tensors/checker.rs"]
mod checker;

mod checkpoints;
mod images;
mod layers;
mod optimisers;
mod zip;

dxir::axes!(Batch, Position, Token, Input, Hidden, Class);
