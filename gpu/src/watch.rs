//! Failed checks in kernels, which the host learns of only when it next waits.
//!
//! Each thread has a *record* on the device. The first kernel to fail fills it, and from then on all
//! the thread's kernels end at once. Each value remembers which calls came before it, so it is never
//! read until the record is known to have been empty after them.

use crate::context::Gpu;
use crate::error::{Error, Result};
use crate::pool::Buffer;
use dxir_runtime::Failure;
use std::cell::RefCell;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

thread_local! {
    static OWN: RefCell<Option<Arc<Watch>>> = const { RefCell::new(None) };
}

/// One record, until it is filled. Its counts change only while the GPU is locked.
pub(crate) struct Watch {
    /// The number of the program in the high half of a word, and 1 more than the site in the low half.
    /// Then two details.
    record: Buffer,
    /// How many calls that may fail have been submitted, and how many are known not to have.
    calls: AtomicU64,
    passed: AtomicU64,
    failure: OnceLock<(fn(Failure) -> !, Failure)>,
}

/// What a value's being valid depends on.
#[derive(Clone, Default)]
pub(crate) enum Origin {
    #[default]
    Host,
    /// That this many calls have passed.
    Calls(Arc<Watch>, u64),
    Spoiled,
}

impl Watch {
    pub fn address(&self) -> u64 {
        self.record.address
    }

    /// Notes that a call that may fail is being submitted.
    pub fn expect(&self) {
        self.calls.fetch_add(1, Relaxed);
    }

    /// That of whatever has been submitted so far.
    pub fn origin(self: &Arc<Self>) -> Origin {
        Origin::Calls(self.clone(), self.calls.load(Relaxed))
    }

    /// Panics if one of the first `calls` may have failed. It waits only if that is not known yet.
    fn check(&self, gpu: &Gpu, calls: u64) -> Result {
        if calls <= self.passed.load(Relaxed) {
            return Ok(());
        }
        if self.failure.get().is_none() {
            let mut record = [0u64; 3];
            gpu.stream.download(bytemuck::cast_slice_mut(&mut record), self.address())?;
            let [word, details @ ..] = record;
            match (word as u32).checked_sub(1) {
                Some(site) => {
                    let failure = Failure { site, details: details.map(|detail| detail as usize) };
                    _ = self.failure.set((gpu.programs[(word >> 32) as usize].fail, failure));
                }
                None => self.passed.store(self.calls.load(Relaxed), Relaxed),
            }
        }
        self.failure.get().map_or(Ok(()), |&(fail, failure)| fail(failure))
    }

    /// The same, for all calls so far.
    pub fn check_all(&self, gpu: &Gpu) -> Result {
        self.check(gpu, self.calls.load(Relaxed))
    }
}

impl Origin {
    /// Panics, or gives an error, unless the value is valid.
    pub fn check(&self, gpu: &Gpu) -> Result {
        match self {
            Self::Host => Ok(()),
            Self::Calls(watch, calls) => watch.check(gpu, *calls),
            Self::Spoiled => Err(Error::Spoiled),
        }
    }

    /// Whether the kernels under `watch` will not run if the value is not valid.
    pub fn is_under(&self, watch: &Arc<Watch>) -> bool {
        matches!(self, Self::Calls(own, _) if Arc::ptr_eq(own, watch))
    }
}

/// This thread's watch, unless its failure has been reported.
fn own() -> Option<Arc<Watch>> {
    OWN.try_with(|own| own.borrow().clone()).ok()?.filter(|watch| watch.failure.get().is_none())
}

impl Gpu {
    /// The watch for this thread's next call.
    pub fn watch(&mut self) -> Result<Arc<Watch>> {
        if let Some(watch) = own() {
            return Ok(watch);
        }
        let record = self.upload(bytemuck::bytes_of(&[0u64; 3]))?;
        let watch =
            Arc::new(Watch { record, calls: 0.into(), passed: 0.into(), failure: OnceLock::new() });
        // While the thread is ending there is nowhere to keep it, and the values alone do.
        _ = OWN.try_with(|own| own.replace(Some(watch.clone())));
        Ok(watch)
    }

    /// Panics for a failure of this thread's calls that nothing has reported yet.
    pub fn report(&mut self) -> Result {
        own().map_or(Ok(()), |watch| watch.check_all(self))
    }
}
