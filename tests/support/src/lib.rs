//! What the suites of tests share.

pub mod allocations;
mod inputs;
mod oracles;
mod panics;
mod project;
mod run;
pub mod rustc;
pub mod values;

pub use inputs::{numbers, seeded};
pub use oracles::{agree, alike, close, differences, near};
pub use panics::{Panic, outcome, panic_of};
pub use project::{Project, dependency, target, with_usual_settings};
pub use run::Run;
