//! The macros as users call them, against plain Rust and central differences. This is one binary,
//! since every binary loads the compiler anew.

// An expansion must not trip the lints of the crate that it lands in.
#![deny(warnings)]
#![allow(clippy::needless_range_loop, reason = "closures index, as the language asks")]

#[macro_use]
extern crate support;

mod algebra;
mod arrays;
mod buffers;
mod callers;
mod captures;
mod cases;
mod consts;
mod control;
mod floats;
mod hygiene;
mod integers;
mod lanes;
mod long;
mod nests;
mod optimisations;
mod panics;
mod signatures;
mod threads;

#[global_allocator]
static ALLOCATOR: support::allocations::Counting = support::allocations::Counting;
