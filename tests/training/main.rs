//! The training kit: `zip_floats`, layers, optimisers and checkpoints.

// An expansion must not trip the lints of the crate that it lands in.
#![deny(warnings)]

mod checkpoints;
mod images;
mod layers;
mod optimisers;
mod zip;

dxir::axes!(Batch, Position, Token, Input, Hidden, Class);

#[global_allocator]
static ALLOCATOR: support::allocations::Counting = support::allocations::Counting;
