//! The heavy work on arrays, which compiled code, printed derivatives and plain Rust all call.
//!
//! Large work runs on rayon's pool, and small work never touches it.

mod contract;
mod nest;
mod service;

pub use contract::{contract, contract_present};
pub use nest::Axis;
pub use service::serve;

/// `f32` or `f64`.
pub trait Element: contract::Kernels {}

impl Element for f32 {}
impl Element for f64 {}

/// The threads for a job of this many multiplications.
fn threads(work: usize) -> faer::Par {
    /// Below this, waking a thread takes about as long as the job.
    const PARALLEL: usize = 1 << 21;
    match work >= PARALLEL {
        true => Some(faer::Par::rayon(0)).filter(|all| all.degree() > 1).unwrap_or(faer::Par::Seq),
        false => faer::Par::Seq,
    }
}
