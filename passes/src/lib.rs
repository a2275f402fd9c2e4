//! Derivatives and simplification on the DXIR dialect.

/// The pipeline that answers every derivative request in a module and simplifies the result.
pub const DERIVE: &str = "dxir-derive";

/// Adds this crate's passes and pipelines to MLIR's registry.
pub fn register() {}
