//! Device memory, which knows what has been written, and by whom.

use crate::fault::{Code, Result, require};
use crate::race::History;
use std::ops::Range;

/// Each allocation has this many addresses to itself, and they are never used again.
pub const SPACING: u64 = 1 << 36;
/// The generic address at which the variables of a block and its threads begin.
pub const BLOCK_WINDOW: u64 = SPACING;
/// The number of the first allocation.
const FIRST: usize = 2;

pub struct Memory {
    pub bytes: Vec<u8>,
    /// 1 for each byte that holds a value.
    pub defined: Vec<u8>,
    pub history: History,
}

impl Memory {
    pub fn new(size: usize) -> Self {
        Self { bytes: vec![0; size], defined: vec![0; size], history: History::new(size) }
    }
}

#[derive(Default)]
pub struct Heap {
    allocations: Vec<Option<Memory>>,
    pub used: usize,
}

impl Heap {
    pub fn allocate(&mut self, size: usize) -> u64 {
        self.used += size;
        self.allocations.push(Some(Memory::new(size)));
        (self.allocations.len() - 1 + FIRST) as u64 * SPACING
    }

    pub fn free(&mut self, address: u64) -> Result {
        require!(address.is_multiple_of(SPACING), InvalidValue, "a free inside an allocation");
        self.used -= self.find(address, 0)?.0.bytes.len();
        self.allocations[(address / SPACING) as usize - FIRST] = None;
        Ok(())
    }

    /// The allocation that holds `size` bytes at `address`, and where they are in it.
    #[inline(always)]
    pub fn find(&mut self, address: u64, size: usize) -> Result<(&mut Memory, Range<usize>)> {
        let (number, start) = ((address / SPACING) as usize, (address % SPACING) as usize);
        let illegal =
            |why: &str| Code::IllegalAddress.because(format!("{size} bytes at {address:#x} {why}"));
        let memory = self.allocations.get_mut(number.wrapping_sub(FIRST));
        let memory = memory.ok_or_else(|| illegal("are not device memory"))?;
        let memory = memory.as_mut().ok_or_else(|| illegal("have been freed"))?;
        match memory.bytes.len() {
            length if start.saturating_add(size) <= length => Ok((memory, start..start + size)),
            length => Err(illegal(&format!("are out of bounds: offset {start} of {length} bytes"))),
        }
    }

    pub fn write(&mut self, address: u64, bytes: &[u8]) -> Result {
        let (memory, range) = self.find(address, bytes.len())?;
        memory.bytes[range.clone()].copy_from_slice(bytes);
        memory.defined[range].fill(1);
        Ok(())
    }

    pub fn read(&mut self, address: u64, size: usize) -> Result<&[u8]> {
        let (memory, range) = self.find(address, size)?;
        if let Some(at) = memory.defined[range.clone()].iter().position(|&it| it == 0) {
            return Err(Code::LaunchFailed
                .because(format!("a read of uninitialised memory: byte {at} of {size}")));
        }
        Ok(&memory.bytes[range])
    }

    /// What is uninitialised stays so.
    pub fn copy(&mut self, to: u64, from: u64, size: usize) -> Result {
        require!(to.abs_diff(from) >= size as u64, InvalidValue, "a copy overlaps itself");
        let (source, range) = self.find(from, size)?;
        let (bytes, defined) =
            (source.bytes[range.clone()].to_vec(), source.defined[range].to_vec());
        let (target, range) = self.find(to, size)?;
        target.bytes[range.clone()].copy_from_slice(&bytes);
        target.defined[range].copy_from_slice(&defined);
        Ok(())
    }
}
