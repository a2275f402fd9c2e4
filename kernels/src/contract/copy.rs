//! Copies between a panel of an array, with any offsets, and a buffer in which its lines are dense.

use super::nest::{Nest, SUM};
use crate::Element;
use crate::vector::{MAX_LANES, Mask, Vector, first};

/// Where an array has neighbours, in runs of some length, for a copy to take in vectors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Grain {
    /// Along the lines.
    Along(usize),
    /// At every other element along the lines.
    Alternate(usize),
    /// From line to line, so that squares are transposed.
    Across(usize),
    None,
}

impl Grain {
    /// The best for one array, and about how many cycles a copy of it all takes.
    pub fn of(lines: &Nest, columns: &Nest, array: usize, lanes: usize) -> (Self, f64) {
        let (height, width) = (lines.size() as f64, columns.size() as f64);
        let pieces = |run: usize| run.div_ceil(lanes) as f64 / run as f64;
        let mut best = (Self::None, height * width * 1.5);
        let mut offer = |grain, cycles| {
            if cycles < best.1 {
                best = (grain, cycles);
            }
        };
        // A masked store that straddles two cache lines is slow.
        let piece = if array == SUM { 7.0 } else { 3.0 };
        match columns.innermost(array) {
            (run, 1) if run == columns.size() => {
                offer(Self::Along(run), height * width * pieces(run))
            }
            (run, 1) => offer(Self::Along(run), height * width * pieces(run) * piece),
            (run, 2) => offer(Self::Alternate(run), height * width * pieces(run) * 2.0 * piece),
            _ => {}
        }
        if let (run, 1) = lines.innermost(array) {
            let squares = height * pieces(run) * columns.size().div_ceil(lanes) as f64;
            offer(Self::Across(run), squares * lanes as f64 * 3.5);
        }
        best
    }
}

/// What a copy does: it fills the buffer, or it writes or adds the buffer to the array.
pub(super) const PACK: u8 = 0;
const WRITE: u8 = 1;
const ADD: u8 = 2;

/// Pairs `array[lines[i] + columns[j]]` with `buffer[i · pitch + j]`.
pub(super) struct Pairing<'a, T> {
    pub array: *mut T,
    pub lines: &'a [isize],
    pub columns: &'a [isize],
    /// The numbers of the first line and column in the whole matrix, where the grain's runs start.
    pub corner: [usize; 2],
    pub grain: Grain,
    /// To be filled, its lines must hold whole vectors.
    pub buffer: *mut T,
    pub pitch: usize,
}

/// The start and the length of each piece of `0..count` that fits a vector and lies within a run, where
/// the first run is `phase` along already.
#[inline(always)]
fn pieces(
    count: usize,
    lanes: usize,
    run: usize,
    phase: usize,
) -> impl Iterator<Item = (usize, usize)> + Clone {
    let (mut at, mut left) = (0, run - if phase < run { phase } else { phase % run });
    std::iter::from_fn(move || {
        let length = lanes.min(left).min(count - at);
        (at, left) = (at + length, if left == length { run } else { left - length });
        (length > 0).then_some((at - length, length))
    })
}

impl<T: Element> Pairing<'_, T> {
    /// Adds the buffer to the array, or writes it there, on the conditions of [`copy`](Self::copy).
    pub unsafe fn unpack<V: Vector<Float = T>>(&self, adds: bool) {
        // SAFETY: the caller's promise.
        unsafe { if adds { self.copy::<V, ADD>() } else { self.copy::<V, WRITE>() } }
    }
    /// # Safety
    ///
    /// The processor must have `V`, each position must be valid, and the grain must be the array's.
    pub unsafe fn copy<V: Vector<Float = T>, const WAY: u8>(&self) {
        // SAFETY: the caller's promise.
        unsafe {
            V::compiled(
                #[inline(always)]
                || {
                    let this = Self { ..*self };
                    // Stale lanes would be harmless but for subnormals, which are slow.
                    if WAY == PACK && this.columns.len() < this.pitch {
                        for line in 1..this.lines.len() + 1 {
                            V::zero().store(this.buffer.add(line * this.pitch - V::LANES));
                        }
                    }
                    match this.grain {
                        Grain::Along(run) => this.along::<V, WAY, 1>(run),
                        Grain::Alternate(run) => this.along::<V, WAY, 2>(run),
                        Grain::Across(run) => this.across::<V, WAY>(run),
                        Grain::None => this.singly::<WAY>(),
                    }
                },
            )
        }
    }

    #[inline(always)]
    unsafe fn along<V: Vector<Float = T>, const WAY: u8, const STRIDE: usize>(&self, run: usize) {
        /// The lines that go together. A load waits for a store that it overlaps, even in masked lanes.
        const BAND: usize = 8;
        let pieces = pieces(self.columns.len(), V::LANES, run, self.corner[1]);
        for (band, lines) in self.lines.chunks(BAND).enumerate() {
            for (column, length) in pieces.clone() {
                let (lanes, even) = (first(length), first(2 * length) & 0x5555_5555);
                let halves: [Mask; 2] = [even & first(V::LANES), even >> V::LANES];
                // SAFETY: the caller's promise; the masks keep to the piece.
                unsafe {
                    let start = self.array.offset(*self.columns.get_unchecked(column));
                    let mut buffer = self.buffer.add(band * BAND * self.pitch + column);
                    for &line in lines {
                        let low = start.offset(line);
                        let high = low.wrapping_add(V::LANES);
                        match (WAY, STRIDE) {
                            (PACK, 1) => V::load_some(low, lanes).store_some(buffer, lanes),
                            (PACK, _) => V::load_some(low, halves[0])
                                .pick(V::load_some(high, halves[1]), |lane| 2 * lane)
                                .store_some(buffer, lanes),
                            (_, 1) => V::load_some(buffer, lanes).put_some(low, lanes, WAY == ADD),
                            _ => {
                                let all = V::load_some(buffer, lanes);
                                all.pick(all, |lane| lane / 2).put_some(low, halves[0], WAY == ADD);
                                let rest = all.pick(all, |lane| (V::LANES + lane) / 2);
                                rest.put_some(high, halves[1], WAY == ADD);
                            }
                        }
                        buffer = buffer.wrapping_add(self.pitch);
                    }
                }
            }
        }
    }

    #[inline(always)]
    unsafe fn across<V: Vector<Float = T>, const WAY: u8>(&self, run: usize) {
        for (line, length) in pieces(self.lines.len(), V::LANES, run, self.corner[0]) {
            // SAFETY: the caller's promise.
            unsafe {
                let start = self.array.offset(*self.lines.get_unchecked(line));
                let (mut columns, mut buffer) = (self.columns, self.buffer.add(line * self.pitch));
                while length == V::LANES && columns.len() >= V::LANES {
                    self.square::<V, WAY>(start, V::LANES, &columns[..V::LANES], buffer);
                    (columns, buffer) = (&columns[V::LANES..], buffer.add(V::LANES));
                }
                for columns in columns.chunks(V::LANES) {
                    self.square::<V, WAY>(start, length, columns, buffer);
                    buffer = buffer.add(V::LANES);
                }
            }
        }
    }

    /// Transposes up to a vector's worth of columns, each with `length` neighbours from `start` on.
    #[inline(always)]
    #[allow(clippy::needless_range_loop, reason = "the indices are those of registers")]
    unsafe fn square<V: Vector<Float = T>, const WAY: u8>(
        &self,
        start: *mut T,
        length: usize,
        columns: &[isize],
        buffer: *mut T,
    ) {
        // SAFETY: the caller's promise; the masks keep to the length and the columns.
        unsafe {
            let (lanes, mut square) = (first(length), [V::zero(); MAX_LANES]);
            for at in 0..V::LANES {
                if WAY == PACK && at < columns.len() {
                    square[at] = V::load_some(start.offset(columns[at]), lanes);
                } else if WAY != PACK && at < length {
                    square[at] = V::load_some(buffer.add(at * self.pitch), first(columns.len()));
                }
            }
            V::transpose(&mut square);
            for at in 0..V::LANES {
                if WAY == PACK && at < length {
                    square[at].store(buffer.add(at * self.pitch));
                } else if WAY != PACK && at < columns.len() {
                    square[at].put_some(start.offset(columns[at]), lanes, WAY == ADD);
                }
            }
        }
    }

    #[inline(never)]
    unsafe fn singly<const WAY: u8>(&self) {
        for (i, &line) in self.lines.iter().enumerate() {
            for (j, &column) in self.columns.iter().enumerate() {
                // SAFETY: the caller's promise.
                unsafe {
                    let element = self.array.offset(line + column);
                    let copy = self.buffer.add(i * self.pitch + j);
                    match WAY {
                        PACK => *copy = *element,
                        WRITE => *element = *copy,
                        _ => *element += *copy,
                    }
                }
            }
        }
    }
}
