//! Plain functions that mean something to the compiler.

/// `value`, through which no derivative passes.
///
/// ```
/// assert_eq!(dxir::grad!(|x: f64| x * dxir::stop_gradient(x))(3.0), 3.0);
/// ```
pub fn stop_gradient<T>(value: T) -> T {
    value
}
