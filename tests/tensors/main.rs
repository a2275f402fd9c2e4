//! Tensors with named axes: the plain methods and the compiled ones, against loops over indices.

// An expansion must not trip the lints of the crate that it lands in.
#![deny(warnings)]

#[allow(dead_code, unused_macros, reason = "shared with the tests of the language")]
#[path = "../macros/support.rs"]
mod support;

#[path = "../support/rustc.rs"]
mod rustc;

#[macro_use]
mod checker;
mod errors;
mod modes;
mod networks;
mod operations;
mod plain;

dxir::axes!(Batch, Row, Column, Other);
