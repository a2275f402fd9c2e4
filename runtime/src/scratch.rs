//! Memory that compiled code borrows during a call, kept for the thread's next call.

use crate::memcheck::{Access, allow};
use std::alloc::{self, Layout};
use std::cell::Cell;
use std::ptr::NonNull;

/// The alignment of every block: a cache line, and the widest vector.
const ALIGNMENT: usize = 64;

/// The most memory that a thread keeps between calls.
const KEPT_BYTES: usize = 1 << 30;

thread_local! {
    /// A call inside another, as of a task, takes the next one down.
    static IDLE: Cell<Option<Box<Scratch>>> = const { Cell::new(None) };
}

/// Sizes are powers of two, so that calls on inputs of many sizes leave few blocks behind.
struct Block {
    start: NonNull<u8>,
    size: usize,
}

impl Block {
    fn layout(size: usize) -> Layout {
        Layout::from_size_align(size, ALIGNMENT).expect("capacity overflow")
    }

    fn new(size: usize) -> Self {
        let layout = Self::layout(size);
        // SAFETY: the size is not zero.
        let start = NonNull::new(unsafe { alloc::alloc(layout) })
            .unwrap_or_else(|| alloc::handle_alloc_error(layout));
        Self { start, size }
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: the block was allocated with this layout.
        unsafe { alloc::dealloc(self.start.as_ptr(), Self::layout(self.size)) }
    }
}

/// A pool of blocks.
pub(crate) struct Scratch {
    /// By the logarithm of their size.
    free: [Vec<Block>; usize::BITS as usize],
    lent: Vec<Block>,
    /// The size of all blocks.
    bytes: usize,
    /// While this one is idle, the next one down.
    below: Option<Box<Self>>,
}

impl Scratch {
    /// One that the thread has kept, or a new one.
    #[inline]
    pub(crate) fn take() -> Box<Self> {
        let pop = |idle: &Cell<Option<Box<Self>>>| {
            let mut top = idle.take()?;
            idle.set(top.below.take());
            Some(top)
        };
        IDLE.try_with(pop).ok().flatten().unwrap_or_else(Self::new)
    }

    #[cold]
    fn new() -> Box<Self> {
        Box::new(Self { free: [const { Vec::new() }; _], lent: Vec::new(), bytes: 0, below: None })
    }

    /// Takes back every block, and leaves the pool to the thread.
    pub(crate) fn keep(mut self: Box<Self>) {
        while let Some(block) = self.lent.pop() {
            self.shelve(block);
        }
        if self.bytes > KEPT_BYTES {
            self.trim();
        }
        // While the thread is ending there is nowhere to keep it, and it is freed.
        let _ = IDLE.try_with(|idle| {
            self.below = idle.take();
            idle.set(Some(self));
        });
    }

    /// Lends a block for `bytes`. It is never a larger one than needed, so a call that repeats the last
    /// one finds all that it asks for.
    #[inline]
    pub(crate) fn lend(&mut self, bytes: usize) -> *mut u8 {
        let size = bytes.max(ALIGNMENT).checked_next_power_of_two().expect("capacity overflow");
        let block =
            self.free[size.trailing_zeros() as usize].pop().unwrap_or_else(|| self.add(size));
        let start = block.start;
        self.lent.push(block);
        allow(Access::None, start, size);
        allow(Access::Unwritten, start, bytes);
        start.as_ptr()
    }

    /// Takes back the block at `start`, if there is one.
    pub(crate) fn take_back(&mut self, start: *mut u8) {
        if let Some(at) = self.lent.iter().rposition(|block| block.start.as_ptr() == start) {
            let block = self.lent.swap_remove(at);
            self.shelve(block);
        }
    }

    #[cold]
    fn add(&mut self, size: usize) -> Block {
        let block = Block::new(size);
        self.bytes += size;
        block
    }

    #[inline]
    fn shelve(&mut self, block: Block) {
        allow(Access::None, block.start, block.size);
        self.free[block.size.trailing_zeros() as usize].push(block);
    }

    /// Frees the largest blocks while there is too much.
    #[cold]
    fn trim(&mut self) {
        for blocks in self.free.iter_mut().rev() {
            while self.bytes > KEPT_BYTES
                && let Some(block) = blocks.pop()
            {
                self.bytes -= block.size;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_is_lent_once_and_then_reused() {
        let mut scratch = Scratch::take();
        let (first, second) = (scratch.lend(100), scratch.lend(100));
        assert_ne!(first, second);
        assert_eq!(first.addr() % ALIGNMENT, 0);
        scratch.take_back(first);
        assert_eq!(scratch.lend(128), first);
        scratch.keep();
        let mut scratch = Scratch::take();
        assert!([first, second].contains(&scratch.lend(65)));
        assert_eq!(scratch.bytes, 256);
    }

    #[test]
    fn a_call_inside_another_finds_its_own_pool_again() {
        let call = || {
            let (mut outer, mut inner) = (Scratch::take(), Scratch::take());
            let blocks = [outer.lend(8), inner.lend(8)];
            [inner, outer].into_iter().for_each(Scratch::keep);
            blocks
        };
        let (first, second) = (call(), call());
        assert!(first == second && first[0] != first[1]);
    }

    #[test]
    fn only_the_largest_blocks_are_freed() {
        let mut scratch = Scratch::take();
        [KEPT_BYTES, 64].into_iter().for_each(|bytes| _ = scratch.lend(bytes));
        scratch.keep();
        assert_eq!(Scratch::take().bytes, 64);
    }
}
