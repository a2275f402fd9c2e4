//! What compiled code is given for one call, and how it reports a failed check.

use crate::tasks::{self, Job, Threads};
use crate::{Level, scratch::Scratch};
use std::mem::offset_of;

/// The first argument of compiled code. Services are pointers here, so that the code has no symbol
/// of this crate to link against.
#[repr(C)]
pub struct Frame<'a> {
    details: [usize; 2],
    level: Level,
    allocate: extern "C-unwind" fn(&mut Frame, usize) -> *mut u8,
    release: extern "C-unwind" fn(&mut Frame, *mut u8),
    grow: extern "C-unwind" fn(&mut Frame, *mut u8, usize, usize, usize) -> Room,
    call_back: extern "C-unwind" fn(&mut Frame, u32, *mut u64, usize),
    split: unsafe extern "C-unwind" fn(&mut Frame, *const Job) -> u32,
    pub(crate) kernel: Option<Kernels>,
    pub(crate) threads: Option<Threads>,
    pub(crate) callbacks: &'a mut Callbacks<'a>,
    /// Taken from the thread on first use, so that code without scratch memory never touches it.
    scratch: Option<Box<Scratch>>,
}

/// The plain Rust that compiled code calls, by number. The arguments are in the words, one each, and
/// the results go there: the bits of a float, or an integer of which only its own width counts.
pub type Callbacks<'a> = dyn FnMut(u32, &mut [u64]) + 'a;

/// What runs a kernel, given the frame, the words that describe it and their number.
pub type Kernels = unsafe extern "C-unwind" fn(*mut (), *const usize, usize);

/// Memory for a number of elements.
#[repr(C)]
struct Room {
    start: *mut u8,
    capacity: usize,
}

/// A check that failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Failure {
    /// Which of the function's checks, from 0.
    pub site: u32,
    /// The numbers for its message.
    pub details: [usize; 2],
}

impl Frame<'_> {
    /// The offset of the two `usize` that a failed check leaves.
    pub const DETAILS: usize = offset_of!(Self, details);
    /// The offset of the [`Level`] to run at.
    pub const LEVEL: usize = offset_of!(Self, level);
    /// The offset of `fn(frame, bytes) -> memory`. What is not released is taken back after the call.
    pub const ALLOCATE: usize = offset_of!(Self, allocate);
    /// The offset of `fn(frame, memory)`, which ignores memory that `allocate` did not give.
    pub const RELEASE: usize = offset_of!(Self, release);
    /// The offset of `fn(frame, memory, length, extra, element_size) -> (memory, capacity)`, which
    /// moves a stack of `length` elements to where `extra` more fit.
    pub const GROW: usize = offset_of!(Self, grow);
    /// The offset of `fn(frame, number, words, count)`, which runs one of the [`Callbacks`].
    pub const CALL_BACK: usize = offset_of!(Self, call_back);

    /// The offset of `fn(frame, words) -> status`, which runs a loop as [tasks].
    pub const SPLIT: usize = offset_of!(Self, split);
    /// The offset of the [`Kernels`].
    pub const KERNEL: usize = offset_of!(Self, kernel);

    /// Gives compiled code its kernels. A program that needs none then links none.
    ///
    /// # Safety
    ///
    /// `frame` must be the one that [`run`](Self::run) has just given.
    #[inline]
    pub unsafe fn with_kernels(frame: *mut Self, kernels: Kernels) -> *mut Self {
        // SAFETY: the caller's promise.
        unsafe { (*frame).kernel = Some(kernels) };
        frame
    }

    /// Gives compiled code its threads.
    ///
    /// # Safety
    ///
    /// As for [`with_kernels`](Self::with_kernels).
    #[inline]
    pub unsafe fn with_threads(frame: *mut Self, threads: Threads) -> *mut Self {
        // SAFETY: the caller's promise.
        unsafe { (*frame).threads = Some(threads) };
        frame
    }

    #[inline]
    pub(crate) fn lend(&mut self, bytes: usize) -> *mut u8 {
        self.scratch.get_or_insert_with(Scratch::take).lend(bytes)
    }

    pub(crate) fn take_back(&mut self, memory: *mut u8) {
        if let Some(scratch) = &mut self.scratch {
            scratch.take_back(memory);
        }
    }

    /// Takes over the failure of another frame's code, and gives its status.
    pub(crate) fn fail(&mut self, failure: Failure) -> u32 {
        self.details = failure.details;
        failure.site + 1
    }

    /// Calls compiled code with a frame, and reads its status.
    #[inline]
    pub fn run(code: impl FnOnce(*mut Frame) -> u32) -> Result<(), Failure> {
        Self::run_with(&mut |_, _| {}, code)
    }

    /// As [`run`](Self::run), for code that calls plain Rust.
    #[inline]
    pub fn run_with(
        callbacks: &mut Callbacks,
        code: impl FnOnce(*mut Frame) -> u32,
    ) -> Result<(), Failure> {
        let level = Level::current();
        let mut frame = Frame {
            details: [0; 2],
            level,
            allocate,
            release,
            grow,
            call_back,
            split: tasks::split,
            kernel: None,
            threads: None,
            callbacks,
            scratch: None,
        };
        let status = code(&raw mut frame);
        if let Some(scratch) = frame.scratch {
            scratch.keep();
        }
        status.checked_sub(1).map_or(Ok(()), |site| Err(Failure { site, details: frame.details }))
    }
}

extern "C-unwind" fn allocate(frame: &mut Frame, bytes: usize) -> *mut u8 {
    frame.lend(bytes)
}

extern "C-unwind" fn release(frame: &mut Frame, memory: *mut u8) {
    frame.take_back(memory);
}

extern "C-unwind" fn grow(
    frame: &mut Frame,
    old: *mut u8,
    length: usize,
    extra: usize,
    size: usize,
) -> Room {
    // Scratch memory comes in powers of two, so a stack that outgrows one at least doubles.
    let capacity =
        length.saturating_add(extra).max(64).checked_next_power_of_two().unwrap_or(usize::MAX);
    let start = allocate(frame, capacity.saturating_mul(size));
    if length > 0 {
        // SAFETY: compiled code passes a stack of `length` elements, and the new block is larger.
        unsafe { std::ptr::copy_nonoverlapping(old, start, length * size) };
    }
    release(frame, old);
    Room { start, capacity }
}

extern "C-unwind" fn call_back(frame: &mut Frame, number: u32, words: *mut u64, count: usize) {
    // SAFETY: compiled code passes `count` words on its stack, all of which it has written.
    (frame.callbacks)(number, unsafe { std::slice::from_raw_parts_mut(words, count) });
}
