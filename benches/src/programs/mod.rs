//! The programs. `jax_peer.py` has each under the same name, but for those of [`FORMS`].
//!
//! Hand-written gradients are `#[inline(always)]`, so that their value can be dropped for free.

// The programs are meant to be plain indexed loops.
#![allow(clippy::needless_range_loop)]

/// The case of a closure over one slice, given the point, the closure and the hand-written code.
macro_rules! over_slice {
    ($point:expr, $program:expr, $by_hand:expr $(,)?) => {{
        let (grad, grad_into) = slice_calls!($program,);
        crate::Case::new($point, grad, grad_into, $by_hand, $by_hand)
    }};
}

/// `grad!` and `grad_into!` of a closure over one slice, as a case calls them.
macro_rules! slice_calls {
    ($program:expr, $($option:tt)*) => {{
        let grad = dxir::grad!($program, $($option)*);
        (move |x: &[_], dx: &mut Vec<_>| *dx = grad(x), dxir::grad_into!($program, $($option)*))
    }};
}

/// The case of a closure with coarsening on and off. `$calls` is a macro like `slice_calls`.
macro_rules! on_and_off {
    ($calls:ident, $point:expr, $program:expr, $by_hand:expr $(,)?) => {{
        let (on, off) = ($calls!($program,), $calls!($program, coarsen = false));
        crate::Case::new($point, on.0, on.1, $by_hand, $by_hand).uncoarsened($point, off.0, off.1)
    }};
}

pub mod bgd_hyperopt;
pub mod brachistochrone;
mod burgers;
pub mod cart_pole;
mod choice;
mod free_throw;
mod groups;
pub mod hmc;
mod hookean_spring;
mod ladder;
mod lennard_jones;
mod line_fit;
mod log_sum_exp;
pub mod logistic;
mod recurrence;
mod rosenbrock;
mod swish;
mod tanh_rmse;
mod tree;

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
pub fn all() -> impl Iterator<Item = &'static Program> {
    GENERAL.iter().chain(COARSENING).chain(FORMS)
}

/// The programs that are timed with coarsening on and off: the free throw, and the benchmarks of Shen
/// et al., "Coarsening Optimization for Differentiable Programming" (OOPSLA 2021), at its sizes.
pub const COARSENING: &[Program] = &[
    Program {
        name: "bgd_hyperopt",
        float: "f64",
        sizes: &[200, 1_000, 2_000],
        run: bgd_hyperopt::run,
    },
    Program {
        name: "brachistochrone",
        float: "f64",
        sizes: &[200, 400, 1_000],
        run: brachistochrone::run,
    },
    Program { name: "cart_pole", float: "f64", sizes: &[6, 8, 10], run: cart_pole::run },
    Program { name: "hmc_1", float: "f64", sizes: &[100], run: hmc::run_1 },
    Program { name: "hmc_2", float: "f64", sizes: &[1_000], run: hmc::run_2 },
    Program { name: "hmc_3", float: "f64", sizes: &[800], run: hmc::run_3 },
    Program {
        name: "hookean_spring",
        float: "f64",
        sizes: &[10, 20, 40],
        run: hookean_spring::run,
    },
    Program {
        name: "free_throw",
        float: "f32",
        sizes: &[free_throw::STEPS],
        run: free_throw::constant,
    },
    Program {
        name: "free_throw_n",
        float: "f64",
        sizes: &[100, 10_000, 1_000_000],
        run: free_throw::run_time,
    },
];

/// Programs from other fields, of the forms that GradBench's evals have. They show whether what
/// speeds up an eval is general.
pub const FORMS: &[Program] = &[
    Program { name: "choice", float: "f64", sizes: &[2_000], run: choice::run },
    Program { name: "burgers", float: "f64", sizes: &[1_000], run: burgers::run },
    Program { name: "ladder", float: "f64", sizes: &[1_000], run: ladder::run },
    Program { name: "tree", float: "f64", sizes: &[14], run: tree::run },
    Program { name: "lennard_jones", float: "f64", sizes: &[300], run: lennard_jones::run },
];

/// The other programs.
pub const GENERAL: &[Program] = &[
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
    Program { name: "line_fit", float: "f64", sizes: SMALL_AND_LARGE, run: line_fit::run },
    Program { name: "rosenbrock", float: "f64", sizes: SMALL_AND_LARGE, run: rosenbrock::run },
    Program { name: "tanh_rmse", float: "f64", sizes: SMALL_AND_LARGE, run: tanh_rmse::run },
    Program { name: "recurrence", float: "f64", sizes: SMALL_AND_LARGE, run: recurrence::run },
    Program { name: "groups", float: "f64", sizes: SMALL_AND_LARGE, run: groups::run },
];
