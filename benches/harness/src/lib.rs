//! What the benchmarks share.

pub mod child;
pub mod rounds;
pub mod table;
