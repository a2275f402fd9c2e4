//! Programs to time, each with DXIR's gradient and a hand-written one.
//!
//! `compare` times them against each other and JAX; `cargo bench` times DXIR alone with criterion.

mod case;
mod data;
pub mod macros;
pub mod programs;

pub use case::{Array, Call, Case, Contender, Measure, Outcome, Row};
pub use data::Images;

/// Why a measurement could not be made.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The command line is wrong.
    #[error("{0}; see --help")]
    Usage(String),
    /// A file of the data set is missing or damaged.
    #[error("cannot read {0}; install dataset-fashion-mnist, or set FASHION_MNIST")]
    Data(String),
    /// A result differs from that of the hand-written code.
    #[error("{who} gives {found} for {what}, but the hand-written code gives {expected}")]
    Disagreement {
        /// Whose result it is.
        who: String,
        /// Which number of the result.
        what: String,
        /// That number.
        found: f64,
        /// The hand-written code's.
        expected: f64,
    },
    /// Another program could not be run, or failed.
    #[error("{0} failed: {1}")]
    Tool(&'static str, std::io::Error),
}

/// The result of anything that measures.
pub type Result<T = ()> = std::result::Result<T, Error>;
