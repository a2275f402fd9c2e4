//! The stream, and the copies in it.

use crate::error::{Result, Status};
use cudarc::driver::sys::{self, CUevent_flags, CUstream_flags};
use std::ptr::null_mut;

/// The bytes of each half of the page-locked memory that uploads go through.
const HALF: usize = 4 << 20;

pub(crate) struct Stream {
    pub handle: sys::CUstream,
    /// The host fills one half while the device reads the other.
    pinned: *mut u8,
    /// For each half, the point in the stream after which it has been read.
    read: [sys::CUevent; 2],
    half: usize,
    filled: usize,
}

impl Stream {
    pub fn new() -> Result<Self> {
        let (mut handle, mut pinned, mut read) = (null_mut(), null_mut(), [null_mut(); 2]);
        // SAFETY: a context is current, and each writes one handle.
        unsafe {
            // Other code's use of the default stream then neither waits for us nor breaks a capture.
            let flags = CUstream_flags::CU_STREAM_NON_BLOCKING as u32;
            sys::cuStreamCreate(&mut handle, flags).to("make a stream")?;
            sys::cuMemHostAlloc(&mut pinned, 2 * HALF, 0).to("lock host memory")?;
            for event in &mut read {
                let flags = CUevent_flags::CU_EVENT_DISABLE_TIMING as u32;
                sys::cuEventCreate(event, flags).to("make an event")?;
            }
        }
        Ok(Self { handle, pinned: pinned.cast(), read, half: 0, filled: 0 })
    }

    pub fn wait(&self) -> Result {
        // SAFETY: the stream is never destroyed.
        unsafe { sys::cuStreamSynchronize(self.handle) }.to("finish its work")
    }

    /// Takes a copy of `bytes` now, which gets to device memory in the stream's order.
    pub fn upload(&mut self, to: u64, bytes: &[u8]) -> Result {
        for (chunk, to) in bytes.chunks(HALF).zip((to..).step_by(HALF)) {
            if self.filled + chunk.len() > HALF {
                // SAFETY: the events and the stream are never destroyed. An event that has not been
                // recorded yet counts as past.
                unsafe {
                    sys::cuEventRecord(self.read[self.half], self.handle).to("mark an upload")?;
                    sys::cuEventSynchronize(self.read[1 - self.half]).to("finish an upload")?;
                }
                (self.half, self.filled) = (1 - self.half, 0);
            }
            // SAFETY: the chunk fits in the rest of this half, which the device is not reading, and
            // which is not written again until it has been read.
            unsafe {
                let staged = self.pinned.add(self.half * HALF + self.filled);
                staged.copy_from_nonoverlapping(chunk.as_ptr(), chunk.len());
                self.filled += chunk.len().next_multiple_of(256);
                sys::cuMemcpyHtoDAsync_v2(to, staged.cast(), chunk.len(), self.handle)
                    .to("upload")?;
            }
        }
        Ok(())
    }

    /// Waits for all work, and fills `bytes` from device memory.
    pub fn download(&self, bytes: &mut [u8], from: u64) -> Result {
        if !bytes.is_empty() {
            // SAFETY: the slice stays borrowed until the wait below has seen the copy end.
            unsafe {
                sys::cuMemcpyDtoHAsync_v2(bytes.as_mut_ptr().cast(), from, bytes.len(), self.handle)
            }
            .to("download")?;
            self.wait()?;
        }
        Ok(())
    }

    pub fn copy(&self, to: u64, from: u64, bytes: usize) -> Result {
        if bytes > 0 {
            // SAFETY: no host memory takes part.
            unsafe { sys::cuMemcpyDtoDAsync_v2(to, from, bytes, self.handle) }.to("copy")?;
        }
        Ok(())
    }
}
