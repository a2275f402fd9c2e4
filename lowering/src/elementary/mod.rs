//! Elementary functions on vectors, as straight arithmetic.

use dxir_dialects::{Builder, Kind, Value};

/// Builds `kind(x)` for a vector of `f32` or `f64`, if there is a vector form of it. `fma` says
/// whether the target has a fused multiply-add.
pub fn expand(_b: Builder, _kind: Kind, _x: Value, _fma: bool) -> Option<Value> {
    None
}
