//! Transforms of loops that keep their meaning.

mod collapse;
mod fuse;
mod hoist;
mod jam;
mod monotone;
mod narrow;
mod peel;
mod share;
mod sweeps;
mod unswitch;

pub(crate) use collapse::collapse;
pub(crate) use fuse::fuse;
pub(crate) use hoist::{hoist, hoist_invariants};
pub(crate) use jam::jam;
pub(crate) use narrow::version_narrow;
pub(crate) use peel::peel;
pub(crate) use share::share;
pub(crate) use unswitch::unswitch;
