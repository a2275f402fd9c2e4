//! `target = gpu`, against the mock driver, or with `DXIR_TEST_CARD=1` on a card.

#![allow(clippy::needless_range_loop, reason = "closures index, as the language asks")]

mod compiled;
mod launcher;
mod machines;
mod values;
