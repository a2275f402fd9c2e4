//! What compiled code is given for one call, and how it reports a failed check.

use crate::{Level, scratch::Scratch};
use std::cell::Cell;
use std::mem::offset_of;

thread_local! {
    static IDLE: Cell<Option<Scratch>> = const { Cell::new(None) };
}

/// The first argument of compiled code. Services are pointers here, so that the code has no symbol
/// of this crate to link against.
#[repr(C)]
pub struct Frame {
    details: [usize; 2],
    level: Level,
    allocate: extern "C-unwind" fn(&mut Frame, usize) -> *mut u8,
    release: extern "C-unwind" fn(&mut Frame, *mut u8),
    /// Taken from the thread on first use, so that code without scratch memory never touches it.
    scratch: Option<Scratch>,
}

/// A check that failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Failure {
    /// Which of the function's checks, from 0.
    pub site: u32,
    /// The numbers for its message.
    pub details: [usize; 2],
}

impl Frame {
    /// The offset of the two `usize` that a failed check leaves.
    pub const DETAILS: usize = offset_of!(Self, details);
    /// The offset of the [`Level`] to run at.
    pub const LEVEL: usize = offset_of!(Self, level);
    /// The offset of `fn(frame, bytes) -> memory`. What is not released is taken back after the call.
    pub const ALLOCATE: usize = offset_of!(Self, allocate);
    /// The offset of `fn(frame, memory)`, which ignores memory that `allocate` did not give.
    pub const RELEASE: usize = offset_of!(Self, release);

    /// Calls compiled code with a frame, and reads its status.
    #[inline]
    pub fn run(code: impl FnOnce(*mut Frame) -> u32) -> Result<(), Failure> {
        let mut frame =
            Self { details: [0; 2], level: Level::current(), allocate, release, scratch: None };
        let status = code(&raw mut frame);
        if let Some(scratch) = frame.scratch {
            give_back(scratch);
        }
        status.checked_sub(1).map_or(Ok(()), |site| Err(Failure { site, details: frame.details }))
    }
}

fn give_back(mut scratch: Scratch) {
    scratch.reset();
    // While the thread is ending there is nowhere to keep it, and it is freed.
    let _ = IDLE.try_with(|idle| idle.set(Some(scratch)));
}

extern "C-unwind" fn allocate(frame: &mut Frame, bytes: usize) -> *mut u8 {
    frame
        .scratch
        .get_or_insert_with(|| IDLE.try_with(Cell::take).ok().flatten().unwrap_or_default())
        .lend(bytes)
}

extern "C-unwind" fn release(frame: &mut Frame, memory: *mut u8) {
    if let Some(scratch) = &mut frame.scratch {
        scratch.take_back(memory);
    }
}
