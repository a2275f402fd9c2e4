//! Transforms of loops that keep their meaning.

mod fuse;
mod hoist;
mod jam;
mod monotone;

pub(crate) use fuse::fuse;
pub(crate) use hoist::hoist;
pub(crate) use jam::jam;
