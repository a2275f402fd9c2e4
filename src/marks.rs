//! Plain functions that mean something to the compiler.

/// `value`, through which no derivative passes.
///
/// ```
/// assert_eq!(dxir::stop_gradient(3.0), 3.0);
/// ```
pub fn stop_gradient<T>(value: T) -> T {
    value
}
