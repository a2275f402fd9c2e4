//! Marked items whose insides are private.

#![forbid(unsafe_code)]
#![deny(warnings)]

use dxir::differentiable;

mod settings;

pub use inner::scaled as renamed;

/// Folds where a call site asks for it.
#[differentiable]
pub const DEPTH: usize = 3;

mod inner {
    use crate::settings::{GAIN, WEIGHTS};
    use dxir::differentiable;

    static OFFSET: f64 = 0.25;

    /// A quadratic, from parts that only this crate can name.
    #[differentiable]
    pub fn scaled(x: f64, at: usize) -> f64 {
        GAIN * square(x) * WEIGHTS[at] + OFFSET * x * stride(at)
    }

    #[differentiable]
    fn square(x: f64) -> f64 {
        x * x
    }

    fn stride(at: usize) -> f64 {
        format!("{}", 10usize.pow(at as u32)).len() as f64
    }
}

/// An element, which may not be there.
#[differentiable]
pub fn element(v: &[f64], at: usize) -> f64 {
    v[at]
}

/// A spring, whose fields only this module sees.
#[differentiable]
pub mod spring {
    /// A spring.
    #[derive(Debug, PartialEq)]
    pub struct Spring {
        stiffness: f64,
        rest: f64,
    }

    impl Spring {
        /// A spring that is at rest at some length.
        pub fn new(stiffness: f64, rest: f64) -> Self {
            Self { stiffness, rest }
        }

        /// Its energy at some length.
        pub fn energy(&self, length: f64) -> f64 {
            0.5 * self.stiffness * self.stretch(length).powi(2)
        }

        fn stretch(&self, length: f64) -> f64 {
            length - self.rest
        }
    }
}
