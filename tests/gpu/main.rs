//! `target = gpu`, against the mock driver, or with `DXIR_TEST_CARD=1` on a card.

#![allow(clippy::needless_range_loop, reason = "closures index, as the language asks")]

mod compiled;
mod launcher;
mod machines;
mod values;

use std::panic::{AssertUnwindSafe, catch_unwind};

/// The message that `work` panics with.
fn panic_of<T>(work: impl FnOnce() -> T) -> String {
    let panic = catch_unwind(AssertUnwindSafe(work)).err().expect("it should panic");
    panic
        .downcast_ref::<&str>()
        .map(|text| text.to_string())
        .unwrap_or_else(|| *panic.downcast().unwrap())
}
