//! From the DXIR dialect to native code and to readable Rust.

pub mod elementary;
pub mod native;
pub mod rust;

/// Adds this crate's passes and pipelines to MLIR's registry.
pub fn register() {}
