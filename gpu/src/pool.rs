//! Device memory. A block that is dropped is kept for reuse: whatever uses it next comes later in the
//! stream than all that used it before, so nothing has to wait.

use crate::context::Gpu;
use crate::error::{Error, Result, Status};
use cudarc::driver::sys::{self, CUresult};
use std::collections::BTreeSet;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

/// The size and the address of each idle block. It has its own lock, since a drop may come while the
/// GPU is locked.
static IDLE: Mutex<BTreeSet<(usize, u64)>> = Mutex::new(BTreeSet::new());

/// Without reuse each array is an allocation of its exact size, which a sanitizer can check.
static REUSES: LazyLock<bool> = LazyLock::new(|| crate::is_on("DXIR_GPU_REUSE"));

fn idle() -> MutexGuard<'static, BTreeSet<(usize, u64)>> {
    IDLE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A block of device memory, aligned to 256 bytes. An empty one has the address 0.
#[derive(Default)]
pub(crate) struct Buffer {
    size: usize,
    pub address: u64,
}

impl Buffer {
    /// Whether it holds `bytes`, and wastes no more than half of itself.
    pub fn suits(&self, bytes: usize) -> bool {
        suits(self.size, bytes)
    }

    pub fn size(&self) -> usize {
        self.size
    }
}

fn suits(size: usize, bytes: usize) -> bool {
    *REUSES && (size / 2..=size).contains(&bytes) && bytes > 0
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if self.size > 0 {
            idle().insert((self.size, self.address));
        }
    }
}

impl Gpu {
    /// The smallest idle block that suits, or a new one. So a step that repeats gets the same ones.
    pub fn allocate(&mut self, bytes: usize) -> Result<Buffer> {
        if bytes == 0 {
            return Ok(Buffer::default());
        }
        let mut blocks = idle();
        if let Some(&(size, address)) =
            blocks.range((bytes, 0)..).next().filter(|it| suits(it.0, bytes))
        {
            blocks.remove(&(size, address));
            return Ok(Buffer { size, address });
        }
        let kept: usize = blocks.iter().map(|block| block.0).sum();
        drop(blocks);
        if kept > if *REUSES { self.memory() / 4 } else { 0 } {
            self.free_idle()?;
        }
        match allocate(bytes) {
            Err(Error::OutOfMemory { .. }) => self.free_idle().and_then(|()| allocate(bytes)),
            result => result,
        }
    }

    /// A block with these bytes.
    pub fn upload(&mut self, bytes: &[u8]) -> Result<Buffer> {
        let buffer = self.allocate(bytes.len())?;
        self.stream.upload(buffer.address, bytes)?;
        Ok(buffer)
    }

    pub fn free_idle(&mut self) -> Result {
        self.stream.wait()?;
        // A graph may hold on to more of an allocation than its address.
        self.programs.iter_mut().for_each(|program| program.graphs.clear());
        for (_, address) in std::mem::take(&mut *idle()) {
            // SAFETY: nothing owns the block, and the stream has done all that used it.
            unsafe { sys::cuMemFree_v2(address) }.to("free memory")?;
        }
        Ok(())
    }
}

fn allocate(size: usize) -> Result<Buffer> {
    let (mut address, mut free, mut total) = (0, 0, 0);
    // SAFETY: a context is current, the size is not 0, and it writes one address.
    let status = unsafe { sys::cuMemAlloc_v2(&mut address, size) };
    if status != CUresult::CUDA_ERROR_OUT_OF_MEMORY {
        return status.to("allocate memory").map(|()| Buffer { size, address });
    }
    // SAFETY: it writes two integers.
    unsafe { sys::cuMemGetInfo_v2(&mut free, &mut total) }.to("count its memory")?;
    Err(Error::OutOfMemory { requested: size, free, total })
}
