//! Where LLVM and MLIR are. The build script stops the build if they are not all there.

/// The directory that holds their `bin`, `include` and `lib`.
pub const PREFIX: &str = env!("DXIR_LLVM_PREFIX");
