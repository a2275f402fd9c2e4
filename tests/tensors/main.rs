//! Tensors with named axes: the plain methods and the compiled ones, against loops over indices.

// An expansion must not trip the lints of the crate that it lands in.
#![deny(warnings)]

#[macro_use]
mod checker;
mod errors;
mod modes;
mod networks;
mod operations;
mod plain;

dxir::axes!(Batch, Row, Column, Other);
