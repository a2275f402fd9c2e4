//! The programs. `jax_peer.py` has each under the same name.
//!
//! Hand-written gradients are `#[inline(always)]`, so that their value can be dropped for free.

// The programs are meant to be plain indexed loops.
#![allow(clippy::needless_range_loop)]

/// The case of a closure over one slice, given the point, the closure and the hand-written code.
macro_rules! over_slice {
    ($point:expr, $program:expr, $by_hand:expr $(,)?) => {{
        let (grad, grad_into) = (dxir::grad!($program), dxir::grad_into!($program));
        crate::Case::new($point, move |x, dx| *dx = grad(x), grad_into, $by_hand, $by_hand)
    }};
}

mod free_throw;
mod groups;
mod line_fit;
mod log_sum_exp;
pub mod logistic;
mod recurrence;
mod rosenbrock;
mod swish;
mod tanh_rmse;

use crate::{Images, Measure, Result};

/// A function to differentiate.
pub struct Program {
    /// Its name.
    pub name: &'static str,
    /// The type it computes in.
    pub float: &'static str,
    /// The sizes to time, from the smallest.
    pub sizes: &'static [usize],
    /// Makes the case of one size.
    pub run: fn(usize, Measure) -> Result,
}

impl Program {
    /// The name of one case, which filters match.
    pub fn label(&self, size: usize) -> String {
        format!("{}/{}/{size}", self.name, self.float)
    }
}

const SMALL_AND_LARGE: &[usize] = &[100, 100_000];

/// Every program.
pub const ALL: &[Program] = &[
    Program { name: "log_sum_exp", float: "f64", sizes: &[2_500, 320_000], run: log_sum_exp::run },
    Program {
        name: "logistic",
        float: "f32",
        sizes: &[500, 12_000],
        run: |size, measure| logistic::in_f32(&Images::fashion_mnist(size)?, measure),
    },
    Program {
        name: "logistic",
        float: "f64",
        sizes: &[500, 12_000],
        run: |size, measure| logistic::in_f64(&Images::fashion_mnist(size)?, measure),
    },
    Program { name: "swish", float: "f32", sizes: &[1], run: swish::textbook },
    Program { name: "swish_one_exp", float: "f32", sizes: &[1], run: swish::one_exp },
    Program { name: "swish_batch", float: "f32", sizes: SMALL_AND_LARGE, run: swish::batch },
    Program { name: "free_throw", float: "f32", sizes: &[free_throw::STEPS], run: free_throw::run },
    Program { name: "line_fit", float: "f64", sizes: SMALL_AND_LARGE, run: line_fit::run },
    Program { name: "rosenbrock", float: "f64", sizes: SMALL_AND_LARGE, run: rosenbrock::run },
    Program { name: "tanh_rmse", float: "f64", sizes: SMALL_AND_LARGE, run: tanh_rmse::run },
    Program { name: "recurrence", float: "f64", sizes: SMALL_AND_LARGE, run: recurrence::run },
    Program { name: "groups", float: "f64", sizes: SMALL_AND_LARGE, run: groups::run },
];
