//! Dual numbers of 256 bits: an oracle whose own rounding does not show.

use dashu_float::FBig;
use std::ops::{Add, Div, Mul, Sub};

#[derive(Clone)]
pub struct Exact(FBig, FBig);

fn big(number: f64) -> FBig {
    FBig::try_from(number).unwrap().with_precision(256).value()
}

pub fn constant(value: f64) -> Exact {
    Exact(big(value), big(0.0))
}

/// The value of `function` at `point`, and then its slope by each coordinate.
pub fn at<const N: usize>(point: [f64; N], function: impl Fn([Exact; N]) -> Exact) -> Vec<f64> {
    let along = |axis: usize| {
        function(std::array::from_fn(|at| Exact(big(point[at]), big(f64::from(at == axis)))))
    };
    let results: Vec<_> = (0..N).map(along).collect();
    let numbers = [&results[0].0].into_iter().chain(results.iter().map(|result| &result.1));
    numbers.map(|number| number.to_f64().value()).collect()
}

impl Exact {
    pub fn powf(&self, power: &Self) -> Self {
        let logarithm = self.0.ln();
        let value = (&power.0 * &logarithm).exp();
        let rate = &power.1 * &logarithm + &power.0 * &self.1 / &self.0;
        Self(value.clone(), value * rate)
    }
}

macro_rules! operator {
    ($trait:ident $method:ident |$a:ident, $b:ident| $result:expr) => {
        impl $trait<&Exact> for Exact {
            type Output = Exact;
            fn $method(self, $b: &Exact) -> Exact {
                let $a = &self;
                $result
            }
        }
    };
}
operator!(Add add |a, b| Exact(&a.0 + &b.0, &a.1 + &b.1));
operator!(Sub sub |a, b| Exact(&a.0 - &b.0, &a.1 - &b.1));
operator!(Mul mul |a, b| Exact(&a.0 * &b.0, &a.1 * &b.0 + &a.0 * &b.1));
operator!(Div div |a, b| Exact(&a.0 / &b.0, (&a.1 - &a.0 / &b.0 * &b.1) / &b.0));

/// Asserts that each of `closed` is as near to `exact` as `looped` is, or within `tolerance` of it.
#[track_caller]
pub fn no_worse(closed: &[f64], looped: &[f64], exact: &[f64], tolerance: f64, case: &str) {
    let holds = |at: usize| {
        let allowed = (looped[at] - exact[at]).abs().max(tolerance * exact[at].abs());
        closed[at] == exact[at] || (closed[at] - exact[at]).abs() <= allowed
    };
    assert!(
        (0..exact.len()).all(holds),
        "{case}: {closed:?}, the loop {looped:?}, exactly {exact:?}"
    );
}
