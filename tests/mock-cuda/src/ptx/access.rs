//! One thread's loads and stores, with all their checks.

use super::parse::Space;
use super::{Kernel, Order, Place, VARIABLE_SPACING};
use crate::fault::{Code, Result, require};
use crate::memory::{BLOCK_WINDOW, Heap, Memory, SPACING};
use crate::race::Clock;

/// All that the threads of a block can reach.
pub struct Memories<'a> {
    kernel: &'a Kernel,
    heap: &'a mut Heap,
    /// One for each variable, with its size. That of a thread's variable holds all threads' copies.
    variables: Vec<(Memory, usize)>,
    pub clock: &'a mut Clock,
}

/// Some bytes that an access reaches.
struct Found<'a> {
    memory: &'a mut Memory,
    start: usize,
    space: Space,
    clock: &'a Clock,
}

impl<'a> Memories<'a> {
    pub fn new(
        kernel: &'a Kernel,
        launch: &super::Launch,
        heap: &'a mut Heap,
        clock: &'a mut Clock,
    ) -> Self {
        let variable = |(at, variable): (usize, &super::Variable)| {
            let size = variable.size.unwrap_or(launch.shared_bytes);
            let is_private = at >= kernel.params.len() && variable.space != Space::Shared;
            let mut memory = Memory::new(if is_private { size * launch.threads() } else { size });
            if let Some(&(offset, size)) = kernel.params.get(at) {
                memory.bytes.copy_from_slice(&launch.params[offset..offset + size]);
                memory.defined.fill(1);
            }
            (memory, size)
        };
        Self {
            kernel,
            heap,
            variables: kernel.variables.iter().enumerate().map(variable).collect(),
            clock,
        }
    }

    pub fn begin_block(&mut self) {
        let own = &mut self.variables[self.kernel.params.len()..];
        for (memory, _) in own {
            memory.defined.fill(0);
            memory.history = crate::race::History::new(memory.bytes.len());
        }
        (self.clock.block, self.clock.has_acquired) = (self.clock.tick(), false);
    }

    #[inline(always)]
    fn find(&mut self, place: &Place, base: u64, size: usize, thread: usize) -> Result<Found<'_>> {
        let mut address = base.wrapping_add(place.offset);
        require!(
            address & (size as u64 - 1) == 0,
            MisalignedAddress,
            "{size} bytes at {address:#x} are misaligned"
        );
        match place.space {
            Space::Generic if address / SPACING == BLOCK_WINDOW / SPACING => {
                address -= BLOCK_WINDOW
            }
            Space::Generic | Space::Global | Space::Const => {
                let (memory, range) = self.heap.find(address, size)?;
                return Ok(Found {
                    memory,
                    start: range.start,
                    space: Space::Global,
                    clock: self.clock,
                });
            }
            _ => address = u64::from(address as u32),
        }
        let (number, start) =
            ((address / VARIABLE_SPACING) as usize, (address % VARIABLE_SPACING) as usize);
        let at = number.wrapping_sub(1);
        let variable = self.kernel.variables.get(at);
        let Some(variable) =
            variable.filter(|it| it.space == place.space || place.space == Space::Generic)
        else {
            return Err(Code::IllegalAddress
                .because(format!("{address:#x} is out of bounds of {:?} memory", place.space)));
        };
        let (name, (memory, length)) = (&variable.name, &mut self.variables[at]);
        require!(
            start + size <= *length,
            IllegalAddress,
            "{size} bytes at offset {start} are out of bounds of `{name}`, which has {length}"
        );
        require!(
            size <= variable.alignment,
            MisalignedAddress,
            "{size} bytes of `{name}` may be misaligned"
        );
        let copy = if memory.bytes.len() > *length { thread * *length } else { 0 };
        Ok(Found { memory, start: copy + start, space: variable.space, clock: self.clock })
    }

    /// Reads `count` elements, and gives each to `take` with its position and whether it is defined.
    #[inline(always)]
    pub fn load(
        &mut self,
        place: &Place,
        base: u64,
        count: usize,
        thread: usize,
        mut take: impl FnMut(usize, u64, bool),
    ) -> Result {
        let size = count * place.width;
        let Found { memory, start, space, clock } = self.find(place, base, size, thread)?;
        if matches!(space, Space::Global | Space::Shared) && place.order != Order::Strong {
            let race =
                memory.history.read(start, size, clock, thread as u64, place.order == Order::Weak);
            race.map_or(Ok(()), |race| Err(Code::LaunchFailed.because(race)))?;
        }
        for at in 0..count {
            let start = start + at * place.width;
            let is_defined =
                word(&memory.defined[start..], place.width) == ONES >> (64 - 8 * place.width);
            require!(
                is_defined || space != Space::Global,
                LaunchFailed,
                "a read of uninitialised global memory, at offset {start} of {}",
                memory.bytes.len()
            );
            take(at, word(&memory.bytes[start..], place.width), is_defined);
        }
        Ok(())
    }

    /// Writes `count` elements, which `give` tells with whether they are defined.
    #[inline(always)]
    pub fn store(
        &mut self,
        place: &Place,
        base: u64,
        count: usize,
        thread: usize,
        give: impl Fn(usize) -> (u64, bool),
    ) -> Result {
        let size = count * place.width;
        let Found { memory, start, space, clock } = self.find(place, base, size, thread)?;
        let mut is_same = space == Space::Global;
        for at in 0..count {
            let (start, (value, is_defined)) = (start + at * place.width, give(at));
            is_same &=
                (word(&memory.bytes[start..], place.width) ^ value) << (64 - 8 * place.width) == 0;
            set_word(&mut memory.bytes[start..], place.width, value);
            set_word(&mut memory.defined[start..], place.width, if is_defined { ONES } else { 0 });
        }
        if matches!(space, Space::Global | Space::Shared) && place.order != Order::Strong {
            let race = memory.history.write(start, size, clock, thread as u64, is_same);
            race.map_or(Ok(()), |race| Err(Code::LaunchFailed.because(race)))?;
        }
        Ok(())
    }
}

const ONES: u64 = u64::from_le_bytes([1; 8]);

/// A length that the compiler knows makes each copy one move.
macro_rules! by_width {
    ($width:expr, |$known:ident| $copy:expr) => {
        by_width!($width, $known, $copy, 1 2 4 8)
    };
    ($width:expr, $known:ident, $copy:expr, $($case:literal)*) => {
        match $width {
            $($case => { let $known = $case; $copy })*
            _ => unreachable!("no type has another width"),
        }
    };
}

#[inline(always)]
fn word(bytes: &[u8], width: usize) -> u64 {
    let mut word = [0; 8];
    by_width!(width, |width| word[..width].copy_from_slice(&bytes[..width]));
    u64::from_le_bytes(word)
}

#[inline(always)]
fn set_word(bytes: &mut [u8], width: usize, word: u64) {
    by_width!(width, |width| bytes[..width].copy_from_slice(&word.to_le_bytes()[..width]));
}
