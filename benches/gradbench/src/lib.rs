//! DXIR as a tool of [GradBench](https://github.com/gradbench/gradbench): its twelve evals, and
//! the protocol that they are asked for in.

mod descent;
mod evals;
mod protocol;
mod timing;

pub use protocol::serve;
