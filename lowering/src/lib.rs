//! From the DXIR dialect to native code and to readable Rust.

pub mod elementary;
pub mod native;
mod rounding;
pub mod rust;

/// Adds this crate's passes and pipelines to MLIR's registry.
pub fn register() {
    static ONCE: std::sync::Once = std::sync::Once::new();
    ONCE.call_once(|| {
        elementary::PASS.register();
        rounding::PASS.register();
        rust::PASS.register();
    });
}
