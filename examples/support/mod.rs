//! What the examples use to check themselves.

/// Gives a derivative together with its printed source, so that the closure is written once.
macro_rules! with_source {
    ($($derivative:tt)*) => {
        ($($derivative)*, dxir::source!($($derivative)*))
    };
}
pub(crate) use with_source;

/// Checks a gradient, taken in `f32` at `point`, against the `known` one and against central
/// differences of `function` in `f64`.
#[track_caller]
pub fn check_gradient<const N: usize>(
    function: impl Fn([f64; N]) -> f64,
    point: [f32; N],
    gradient: [f32; N],
    known: [f64; N],
) {
    const STEP: f64 = 1e-5;
    const TOLERANCE: f64 = 2e-5;
    for axis in 0..N {
        let moved = |step: f64| {
            let mut point = point.map(f64::from);
            point[axis] += step;
            function(point)
        };
        let difference = (moved(STEP) - moved(-STEP)) / (2.0 * STEP);
        let slope = f64::from(gradient[axis]);
        for (expected, origin) in [(difference, "central differences"), (known[axis], "the table")]
        {
            assert!(
                (slope - expected).abs() <= TOLERANCE * expected.abs(),
                "slope {axis} at {point:?} is {slope}, but {expected} according to {origin}"
            );
        }
    }
}
