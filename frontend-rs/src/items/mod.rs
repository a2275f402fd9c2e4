//! Marked items, and how they reach a call site. None of this needs MLIR.

#![allow(dead_code, unused_imports, reason = "the parser does not look names up yet")]

mod library;

pub use library::{Adt, Alias, Function, Item, Library, Method, Outside, Scope, Variant};
