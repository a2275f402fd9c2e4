//! The one check of every operation.

/// Odd extents, one longer than a vector, 1, and 0 on each axis.
pub const SHAPES: [[usize; 3]; 7] =
    [[3, 4, 5], [2, 1, 19], [1, 3, 1], [1, 1, 1], [0, 2, 3], [2, 0, 3], [2, 3, 0]];

/// Checks a closure from a tensor to three, at each of some shapes. `oracle` gives the same by indices.
/// The closure runs in `f32` too; a second parameter of it turns an `f64` into its own kind of float.
macro_rules! check {
    ($shapes:expr, |$x:ident: $ty:ty $(, $float:ident)?| $body:expr, $oracle:expr $(,)?) => {
        check!(
            @both $shapes,
            |$x: $ty| { $(let $float = |it: f64| it;)? $body },
            |wide: $ty| {
                $(let $float = |it: f64| it as f32;)?
                let $x = &wide.map(|it| it as f32);
                let (a, b, c) = $body;
                let widen = |it: f32| f64::from(it);
                (a.map(widen), b.map(widen), c.map(widen))
            },
            $oracle
        )
    };
    (@both $shapes:expr, $wide:expr, $narrow:expr, $oracle:expr) => {{
        use support::values::{check, near, sample, scrambled};
        let (reverse, forward) = (dxir::vjp!($wide), dxir::jvp!($wide));
        let (narrow_reverse, narrow_forward) = (dxir::vjp!($narrow), dxir::jvp!($narrow));
        for shape in $shapes {
            let x = sample(Default::default(), shape, 0.0);
            let pull = |x: &_, weights: &(_, _, _)| reverse(x, (&weights.0, &weights.1, &weights.2));
            check(&x, $wide, $oracle, pull, &forward);

            let ((a, b, c), direction) = (scrambled(&$wide(&x), 0.4), scrambled(&x, 0.9));
            near(&$narrow(&x), &$wide(&x), 1e-4);
            near(&narrow_reverse(&x, (&a, &b, &c)), &reverse(&x, (&a, &b, &c)), 1e-4);
            near(&narrow_forward(&x, &direction), &forward(&x, &direction), 1e-4);
        }
    }};
}
