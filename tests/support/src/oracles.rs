//! Oracles that share no code with the compiler.

/// The compiled value and gradient of a closure, and the same closure as plain Rust.
#[macro_export]
macro_rules! both {
    ($($closure:tt)*) => { (dxir::value_and_grad!($($closure)*), $($closure)*) };
}

/// Checks a closure of one slice at some points.
#[macro_export]
macro_rules! check_slice {
    ($closure:expr, $($point:expr),+ $(,)?) => {{
        let (compiled, plain) = $crate::both!($closure);
        $($crate::agree(compiled(&$point), plain, &$point);)+
    }};
}

/// Checks a closure of a float and a count, with 0, 1, 2 and many passes.
#[macro_export]
macro_rules! check_counted {
    ($closure:expr) => {{
        let (compiled, plain) = $crate::both!($closure);
        for n in [0, 1, 2, 3, 37] {
            let (value, slope) = compiled(0.7, n);
            $crate::agree((value, [slope]), |at| plain(at[0], n), &[0.7]);
        }
    }};
}

/// Asserts agreement to a relative `tolerance`. Zeros, infinities and NaN agree only exactly.
#[track_caller]
pub fn close(found: impl Into<f64>, expected: f64, tolerance: f64) {
    let found = found.into();
    assert!(is_within(tolerance * expected.abs(), found, expected), "{found} is not {expected}");
}

/// Asserts that two lists of finite numbers agree to `tolerance`, relative to their size or to 1.
#[track_caller]
pub fn near<'a, 'b>(
    found: impl IntoIterator<Item = &'a f64>,
    expected: impl IntoIterator<Item = &'b f64>,
    tolerance: f64,
) {
    let [found, expected] =
        [found.into_iter().copied().collect::<Vec<_>>(), expected.into_iter().copied().collect()];
    assert!(expected.iter().all(|it| it.is_finite()), "{expected:?} is expected");
    alike(&found, &expected, tolerance);
}

/// The same, but infinities and NaN agree with themselves.
#[track_caller]
pub fn alike(found: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(found.len(), expected.len(), "{found:?} is not {expected:?}");
    for (at, (&found, &expected)) in found.iter().zip(expected).enumerate() {
        let margin = tolerance * expected.abs().max(1.0);
        assert!(is_within(margin, found, expected), "float {at} is {found}, and not {expected}");
    }
}

fn is_within(margin: f64, found: f64, expected: f64) -> bool {
    found == expected
        || found.is_nan() && expected.is_nan()
        || expected.is_finite() && (found - expected).abs() <= margin
}

/// The gradient of `plain` by central differences.
pub fn differences(plain: impl Fn(&[f64]) -> f64, point: &[f64]) -> Vec<f64> {
    let slope = |at: usize| {
        let moved = |step| {
            let mut point = point.to_vec();
            point[at] += step;
            plain(&point)
        };
        (moved(1e-6) - moved(-1e-6)) / 2e-6
    };
    (0..point.len()).map(slope).collect()
}

/// Asserts that a compiled value and gradient are those of `plain` at `point`.
#[track_caller]
pub fn agree(
    (value, gradient): (f64, impl AsRef<[f64]>),
    plain: impl Fn(&[f64]) -> f64,
    point: &[f64],
) {
    close(value, plain(point), 1e-12);
    let (gradient, expected) = (gradient.as_ref(), differences(plain, point));
    let is_near = |(found, expected): (&f64, &f64)| {
        (found - expected).abs() <= 1e-7 * (1.0 + value.abs() + expected.abs())
    };
    assert!(
        gradient.len() == expected.len() && gradient.iter().zip(&expected).all(is_near),
        "at {point:?} the gradient is {gradient:?}, and differences give {expected:?}"
    );
}
