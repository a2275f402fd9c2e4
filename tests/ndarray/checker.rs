//! One check for every method: the value against `ndarray`'s, forward mode against central
//! differences, and reverse mode against forward mode, by ⟨Jv, u⟩ = ⟨v, Jᵀu⟩.

use ndarray::{Array, Array2, ArrayD, ArrayRef, ArrayView2, Axis, Dimension, ShapeBuilder, arr0};
use support::outcome;

pub type Shape = (usize, usize);

/// Empty, of length 1, and odd, with rows that are longer than any vector.
pub const SHAPES: [Shape; 7] = [(3, 5), (2, 19), (4, 4), (1, 3), (3, 1), (0, 2), (2, 0)];

const STEP: f64 = 1e-6;

/// Numbers between -1 and 1, in one of three layouts: standard, transposed and reversed.
pub fn matrix(shape: Shape, seed: usize, layout: usize) -> Array2<f64> {
    let entry = |(i, j)| (1.0 + 2.3 * (i * shape.1 + j) as f64 + 0.77 * seed as f64).sin();
    let mut matrix = Array2::from_shape_fn(shape.set_f(layout % 3 == 1), entry);
    if layout % 3 == 2 {
        matrix.invert_axis(Axis(1));
    }
    matrix
}

/// A result of a checked function.
pub trait Output {
    type Lent<'a>
    where
        Self: 'a;

    fn entries(&self) -> ArrayD<f64>;

    /// A cotangent for it.
    fn weights(&self) -> Self;

    /// As `vjp!` takes it.
    fn lent(&self) -> Self::Lent<'_>;
}

impl Output for f64 {
    type Lent<'a> = f64;

    fn entries(&self) -> ArrayD<f64> {
        arr0(*self).into_dyn()
    }

    fn weights(&self) -> f64 {
        0.7
    }

    fn lent(&self) -> f64 {
        *self
    }
}

impl<D: Dimension> Output for Array<f64, D> {
    type Lent<'a>
        = &'a ArrayRef<f64, D>
    where
        D: 'a;

    fn entries(&self) -> ArrayD<f64> {
        self.clone().into_dyn()
    }

    fn weights(&self) -> Self {
        let weights = (0..self.len()).map(|at| (0.4 + 1.7 * at as f64).cos()).collect();
        Array::from_shape_vec(self.raw_dim(), weights).unwrap()
    }

    fn lent(&self) -> &ArrayRef<f64, D> {
        self
    }
}

pub type Pair<'a> = [ArrayView2<'a, f64>; 2];
pub type Outputs = Vec<ArrayD<f64>>;
pub type Gradients = [Array2<f64>; 2];

pub struct Case<'f> {
    pub names: &'f [&'f str],
    pub plain: &'f dyn Fn(Pair) -> Outputs,
    /// The values and their tangents.
    pub forward: &'f dyn Fn(Pair, Pair) -> [Outputs; 2],
    /// The values and the cotangents that it chose, and the gradients.
    pub reverse: &'f dyn Fn(Pair) -> ([Outputs; 2], Gradients),
}

#[track_caller]
pub fn assert_near<D: Dimension>(
    found: &ArrayRef<f64, D>,
    expected: &ArrayRef<f64, D>,
    tolerance: f64,
    what: &str,
) {
    let is_near = outcome(|| support::near(found, expected, tolerance)).is_ok();
    assert!(is_near && found.shape() == expected.shape(), "{what}: {found:?} is not {expected:?}");
}

fn views(pair: &[Array2<f64>; 2]) -> Pair<'_> {
    [pair[0].view(), pair[1].view()]
}

impl Case<'_> {
    /// Checks each pair of shapes in each layout. Where `ndarray` panics, so must the derivative.
    pub fn check(&self, shapes: impl IntoIterator<Item = [Shape; 2]>) {
        let mut checked = 0;
        for (shapes, layout) in shapes.into_iter().flat_map(|it| (0..3).map(move |at| (it, at))) {
            let pair = |seed| [0, 1].map(|at| matrix(shapes[at], seed + at, layout * (1 + at)));
            let (x, v) = (pair(0), pair(2));
            if outcome(|| (self.plain)(views(&x))).is_ok() {
                self.check_at(&x, &v, &format!("{shapes:?}, layout {layout}"));
                checked += 1;
            } else {
                let found = outcome(|| (self.forward)(views(&x), views(&v)));
                assert!(found.is_err(), "{:?} do not panic at {shapes:?}", self.names);
            }
        }
        assert!(checked > 0, "{:?} always panic", self.names);
    }

    fn check_at(&self, x: &[Array2<f64>; 2], v: &[Array2<f64>; 2], place: &str) {
        let at = |step: f64| (self.plain)(views(&[0, 1].map(|at| &x[at] + &(&v[at] * step))));
        let (expected, above, below) = (at(0.0), at(STEP), at(-STEP));
        let [values, tangents] = (self.forward)(views(x), views(v));
        let ([again, weights], gradients) = (self.reverse)(views(x));
        for (at, name) in self.names.iter().enumerate() {
            let slopes = (&above[at] - &below[at]) / (2.0 * STEP);
            assert_near(&values[at], &expected[at], 1e-12, &format!("{name} at {place}"));
            assert_near(&again[at], &expected[at], 1e-12, &format!("{name} in reverse at {place}"));
            assert_near(&tangents[at], &slopes, 1e-6, &format!("the tangent of {name} at {place}"));
        }
        let forward: f64 = tangents.iter().zip(&weights).map(|(t, u)| (t * u).sum()).sum();
        let reverse: f64 = gradients.iter().zip(v).map(|(g, v)| (g * v).sum()).sum();
        assert!(gradients.iter().zip(x).all(|(gradient, x)| gradient.dim() == x.dim()));
        let what = format!("the gradient of {:?} at {place}", self.names);
        assert_near(&arr0(reverse), &arr0(forward), 1e-10, &what);
    }
}

/// Checks some expressions of two matrices, which have one of the [`SHAPES`] unless others are given.
macro_rules! check {
    (@any $name:ident) => { _ };
    (|$a:ident, $b:ident| $($name:ident: $value:expr),+ $(,)?) => {
        check!($crate::checker::SHAPES.map(|shape| [shape; 2]), |$a, $b| $($name: $value),+)
    };
    ($shapes:expr, |$a:ident, $b:ident| $($name:ident: $value:expr),+ $(,)?) => {{
        use ndarray::ArrayView2;
        use $crate::checker::Output;
        let plain = |$a: ArrayView2<f64>, $b: ArrayView2<f64>| ($($value,)+);
        let forward = dxir::jvp!(|$a: ArrayView2<f64>, $b: ArrayView2<f64>| ($($value,)+));
        let reverse = dxir::vjp!(|$a: ArrayView2<f64>, $b: ArrayView2<f64>| ($($value,)+));
        let list = |($($name,)+): ($(check!(@any $name),)+)| vec![$(Output::entries(&$name)),+];
        $crate::checker::Case {
            names: &[$(stringify!($name)),+],
            plain: &|[a, b]| list(plain(a, b)),
            forward: &|[a, b], [ta, tb]| {
                let (values, tangents) = forward(a, b, ta, tb);
                [list(values), list(tangents)]
            },
            reverse: &|[a, b]| {
                let ($($name,)+) = plain(a, b);
                let ($($name,)+) = ($($name.weights(),)+);
                let (values, gradients) = reverse(a, b, ($($name.lent(),)+));
                ([list(values), list(($($name,)+))], gradients.into())
            },
        }
        .check($shapes)
    }};
}
