//! Memory for an array that Rust and compiled code lay out differently, kept for the next call.

use std::any::Any;
use std::cell::RefCell;
use std::ops::{Deref, DerefMut};

/// The most bytes that one array keeps between calls.
const KEPT_BYTES: usize = 1 << 28;

thread_local! {
    /// Boxed `Vec`s. A wrapper drops its own in reverse, so it gets the same ones in each call.
    static IDLE: RefCell<Vec<Box<dyn Any>>> = const { RefCell::new(Vec::new()) };
}

/// An empty `Vec` whose memory the thread keeps.
#[allow(clippy::box_collection, reason = "the box is kept too, as a `dyn Any`")]
pub struct Staging<T: 'static>(Option<Box<Vec<T>>>);

impl<T> Staging<T> {
    /// Takes one from the thread, or makes one.
    #[allow(clippy::new_without_default, reason = "only expansions make one")]
    pub fn new() -> Self {
        let take = |idle: &RefCell<Vec<Box<dyn Any>>>| {
            let mut idle = idle.borrow_mut();
            let last = idle.iter().rposition(|kept| kept.is::<Vec<T>>())?;
            idle.swap_remove(last).downcast().ok()
        };
        Self(Some(IDLE.try_with(take).ok().flatten().unwrap_or_default()))
    }
}

impl<T> Deref for Staging<T> {
    type Target = Vec<T>;

    #[inline]
    fn deref(&self) -> &Vec<T> {
        self.0.as_ref().expect("it is there until dropped")
    }
}

impl<T> DerefMut for Staging<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Vec<T> {
        self.0.as_mut().expect("it is there until dropped")
    }
}

impl<T> Drop for Staging<T> {
    fn drop(&mut self) {
        if let Some(mut kept) =
            self.0.take().filter(|it| it.capacity() * size_of::<T>() <= KEPT_BYTES)
        {
            kept.clear();
            // While the thread is ending there is nowhere to keep it, and it is freed.
            let _ = IDLE.try_with(|idle| idle.borrow_mut().push(kept));
        }
    }
}
