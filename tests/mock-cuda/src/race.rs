//! Finds two accesses to one place, at least one a write, that nothing puts in order.
//!
//! Blocks run one after another, and a clock ticks at each launch, block and barrier. So the time of
//! an earlier access tells whether it was in this launch, in this block, and before its last barrier.

/// When things last happened, as the thread that is running sees it.
#[derive(Clone, Copy, Default)]
pub struct Clock {
    pub now: u64,
    pub launch: u64,
    pub block: u64,
    pub barrier: u64,
    pub warp_barrier: u64,
    /// Whether this block has learnt, through an atomic, of a fence in the blocks before it. That is
    /// taken to order all that they did.
    pub has_acquired: bool,
}

/// A time above the number of a thread in its block, or above one of the two marks below.
type Stamp = u64;
const THREAD_BITS: u32 = 12;
/// Added to a thread's number: several of its warp.
const SEVERAL: u64 = 1024;
/// Several warps.
const MANY: u64 = 4095;

impl Clock {
    pub fn tick(&mut self) -> u64 {
        self.now += 1;
        self.now
    }

    #[inline(always)]
    fn precedes(&self, stamp: Stamp, thread: u64) -> bool {
        let (time, other) = (stamp >> THREAD_BITS, stamp % (1 << THREAD_BITS));
        if time < self.block {
            return time < self.launch || self.has_acquired;
        }
        other == thread
            || time < self.barrier
            || time < self.warp_barrier && same_warp(other, thread)
    }
}

fn same_warp(other: u64, thread: u64) -> bool {
    (other & !SEVERAL) / 32 == thread / 32
}

/// The last write and the last reads of each place.
pub struct History {
    size: usize,
    /// For accesses of whole words, and for smaller ones. A race between the two kinds is missed.
    words: Vec<[Stamp; 2]>,
    bytes: Vec<[Stamp; 2]>,
}

impl History {
    pub fn new(size: usize) -> Self {
        Self { size, words: Vec::new(), bytes: Vec::new() }
    }

    #[inline(always)]
    fn places(&mut self, start: usize, size: usize) -> &mut [[Stamp; 2]] {
        let (places, shift) = if size < 4 { (&mut self.bytes, 0) } else { (&mut self.words, 2) };
        if places.is_empty() {
            *places = vec![[0; 2]; self.size >> shift];
        }
        &mut places[start >> shift..(start + size) >> shift]
    }

    /// Notes a read, and names the race if it is in one.
    #[inline(always)]
    pub fn read(
        &mut self,
        start: usize,
        size: usize,
        clock: &Clock,
        thread: u64,
        is_coherent: bool,
    ) -> Option<&'static str> {
        for [write, read] in self.places(start, size) {
            if !clock.precedes(*write, thread) {
                return Some("a read races with another thread's write");
            }
            if !is_coherent && *write >> THREAD_BITS >= clock.launch {
                return Some("a non-coherent read races with a write of the same launch");
            }
            if clock.precedes(*read, thread) {
                *read = clock.now << THREAD_BITS | thread;
            } else if *read >> THREAD_BITS >= clock.block {
                let readers = if same_warp(*read % (1 << THREAD_BITS), thread) {
                    thread | SEVERAL
                } else {
                    MANY
                };
                *read = clock.now << THREAD_BITS | readers;
            }
        }
        None
    }

    /// Notes a write, likewise. Threads may write one value to a place, where `is_same` says so.
    #[inline(always)]
    pub fn write(
        &mut self,
        start: usize,
        size: usize,
        clock: &Clock,
        thread: u64,
        is_same: bool,
    ) -> Option<&'static str> {
        for [write, read] in self.places(start, size) {
            if !clock.precedes(*read, thread) {
                return Some("a write races with another thread's read");
            }
            if clock.precedes(*write, thread) {
                *write = clock.now << THREAD_BITS | thread;
            } else if !is_same {
                return Some("a write races with another thread's write");
            }
        }
        None
    }
}
