//! A share of a matrix product, in blocks that stay in the caches.
//!
//! ```text
//! for each block of rows, block of columns, outer pass, block of the depth, panel of the columns:
//!     pack the panel of the right factor, unless it is dense already
//!     multiply, into the sum if the panel is dense there, and else into a stage that is copied out
//! ```
//!
//! The left factor is never copied. Tables give its offsets, so a convolution reads its image in place.

use super::copy::{ADD, Grain, PACK, Pairing, WRITE};
use super::nest::{LHS, Nest, RHS, SUM};
use super::plan::Plan;
use super::share::Share;
use super::tile::Panel;
use super::{Arrays, with_kept};
use crate::vector::{MAX_LANES, Vector};
use std::cell::Cell;
use std::ops::Range;

const ROWS: usize = 1056;
const COLUMNS: usize = 1024;
const DEPTH: usize = 1024;

/// The rows that are multiplied and copied out together.
const BAND: usize = 48;

/// The bytes across the widest panel.
const PANEL: usize = 256;

/// So few rows do not pay for packing.
const FEW: usize = 12;

/// The bytes of the stage.
const STAGE: usize = 1 << 19;

/// A thread's memory. Zero bits are a valid value.
#[repr(C, align(64))]
struct Scratch {
    packed: [u8; DEPTH * PANEL],
    stage: [u8; STAGE],
    lhs_rows: Table<ROWS>,
    sum_rows: Table<ROWS>,
    stage_rows: Table<ROWS>,
    rhs_columns: Table<COLUMNS>,
    sum_columns: Table<COLUMNS>,
    lhs_depth: Table<DEPTH>,
    rhs_depth: Table<DEPTH>,
}

impl Scratch {
    fn new() -> Box<Self> {
        let layout = std::alloc::Layout::new::<Self>();
        // SAFETY: the layout is this type's, which is not empty, and valid as zero bits.
        unsafe {
            let memory = std::alloc::alloc_zeroed(layout);
            if memory.is_null() {
                std::alloc::handle_alloc_error(layout);
            }
            Box::from_raw(memory.cast())
        }
    }
}

/// Up to `N` offsets in one array, which are worked out again only when others are asked for.
#[repr(C, align(64))]
struct Table<const N: usize> {
    offsets: [isize; N],
    /// What a vector may write past the last.
    slack: [isize; MAX_LANES],
    passes: Range<usize>,
}

impl<const N: usize> Table<N> {
    /// The offsets of some passes. The nest and the array must be the same until `passes` is emptied.
    #[inline(always)]
    unsafe fn of<V: Vector>(
        &mut self,
        nest: &Nest,
        array: usize,
        passes: &Range<usize>,
    ) -> &[isize] {
        if self.passes != *passes {
            assert!(passes.len() <= N);
            self.passes = passes.clone();
            // SAFETY: the caller's promise of `V`, and the table has room and slack.
            unsafe { tabulate::<V>(nest, array, passes.clone(), (&raw mut *self).cast()) };
        }
        &self.offsets[..passes.len()]
    }
}

/// Writes the offsets of some passes, and up to 7 more words.
#[inline(never)]
unsafe fn tabulate<V: Vector>(nest: &Nest, array: usize, passes: Range<usize>, table: *mut isize) {
    // SAFETY: the caller's promise.
    unsafe {
        V::compiled(
            #[inline(always)]
            move || {
                let stride = nest.last().map_or(0, |axis| axis.strides[array]);
                let steps: [isize; 8] = std::array::from_fn(|at| stride.wrapping_mul(at as isize));
                let mut table = table;
                for (start, run) in nest.runs(passes) {
                    let end = table.add(run.extent);
                    let mut offsets = steps.map(|step| step.wrapping_add(start[array]));
                    while table < end {
                        table.cast::<[isize; 8]>().write(offsets);
                        offsets = offsets.map(|it| it.wrapping_add(stride.wrapping_mul(8)));
                        table = table.add(8);
                    }
                    table = end;
                }
            },
        )
    }
}

/// Even pieces of a range, of at most `most`, which `unit` divides as it does all but the last.
#[inline(always)]
fn blocks(range: &Range<usize>, most: usize, unit: usize) -> impl Iterator<Item = Range<usize>> {
    let Range { mut start, end } = *range;
    let size = match range.len() {
        length if length <= most => length,
        length => length.div_ceil(length.div_ceil(most)).next_multiple_of(unit),
    };
    std::iter::from_fn(move || {
        let block = start..end.min(start + size);
        start = block.end;
        (!block.is_empty()).then_some(block)
    })
}

/// Runs a share of a plan of tiles, with the grains of the right factor and of the sum.
///
/// # Safety
///
/// The processor must have `V`, each position of the plan must be valid, and no other thread may touch the
/// share's part of the sum.
pub(super) unsafe fn multiply<V: Vector>(
    plan: &Plan,
    grains: [Grain; 2],
    arrays: Arrays<V::Float>,
    share: &Share,
) {
    thread_local!(static SCRATCH: Cell<Option<Box<Scratch>>> = const { Cell::new(None) });
    with_kept(&SCRATCH, |scratch| {
        // SAFETY: the caller's promise.
        unsafe {
            scratch.get_or_insert_with(Scratch::new).multiply::<V>(plan, grains, arrays, share)
        }
    });
}

impl Scratch {
    unsafe fn multiply<V: Vector>(
        &mut self,
        plan: &Plan,
        [rhs_grain, sum_grain]: [Grain; 2],
        arrays: Arrays<V::Float>,
        share: &Share,
    ) {
        for table in [
            &mut self.lhs_rows.passes,
            &mut self.sum_rows.passes,
            &mut self.rhs_columns.passes,
            &mut self.sum_columns.passes,
            &mut self.lhs_depth.passes,
            &mut self.rhs_depth.passes,
        ] {
            *table = 0..0;
        }
        let (size, panel) = (size_of::<V::Float>(), V::ACROSS * V::LANES);
        let whole = Grain::Along(plan.columns.size());
        let widest = panel.min(plan.columns.size().next_multiple_of(V::LANES));
        // The stage holds one band of a panel, or all of a block while the depth takes turns.
        let is_staged = sum_grain != whole;
        let is_held = is_staged && share.depth.len() > DEPTH;
        let [most_rows, most_columns] = if is_held {
            [6 * BAND, (STAGE / size / (6 * BAND) / panel * panel).min(COLUMNS)]
        } else {
            [ROWS, COLUMNS]
        };
        let (packed, stage) =
            (self.packed.as_mut_ptr().cast(), self.stage.as_mut_ptr().cast::<V::Float>());
        if is_staged {
            let rows = if is_held { most_rows } else { BAND };
            (0..rows).for_each(|row| self.stage_rows.offsets[row] = (row * widest) as isize);
        }

        // SAFETY: the tables hold offsets of the plan, and no block is larger than its buffer.
        unsafe {
            for rows in blocks(&share.rows, most_rows, BAND) {
                let lhs_rows = self.lhs_rows.of::<V>(&plan.rows, LHS, &rows);
                let sum_rows = self.sum_rows.of::<V>(&plan.rows, SUM, &rows);
                for columns in blocks(&share.columns, most_columns, panel) {
                    for at in plan.outer.passes(share.outer.clone()) {
                        let [lhs, rhs, sum] = arrays.at(at);
                        for depth in blocks(&share.depth, DEPTH, 16) {
                            let lhs_depth = self.lhs_depth.of::<V>(&plan.depth, LHS, &depth);
                            let is_first = depth.start == share.depth.start;
                            for start in (0..columns.len()).step_by(panel) {
                                let (column, width) =
                                    (columns.start + start, panel.min(columns.len() - start));
                                let pitch = width.next_multiple_of(V::LANES);
                                let (rhs, rhs_stride) = match plan.rhs_stride {
                                    Some(stride)
                                        if rhs_grain == whole
                                            && width == pitch
                                            && (rows.len() <= FEW
                                                || stride.unsigned_abs() <= pitch) =>
                                    {
                                        (
                                            rhs.offset(
                                                depth.start as isize * stride + column as isize,
                                            ),
                                            stride,
                                        )
                                    }
                                    _ => {
                                        Pairing {
                                            array: rhs,
                                            lines: self.rhs_depth.of::<V>(&plan.depth, RHS, &depth),
                                            columns: &self.rhs_columns.of::<V>(
                                                &plan.columns,
                                                RHS,
                                                &columns,
                                            )[start..start + width],
                                            corner: [depth.start, column],
                                            grain: rhs_grain,
                                            buffer: packed,
                                            pitch,
                                        }
                                        .copy::<V, PACK>();
                                        (packed, pitch as isize)
                                    }
                                };
                                let mut panel = Panel {
                                    lhs,
                                    lhs_rows,
                                    lhs_depth,
                                    rhs,
                                    rhs_stride,
                                    sum,
                                    sum_rows,
                                    width,
                                    adds: arrays.adds || !is_first,
                                };
                                if !is_staged {
                                    panel.sum = sum.add(column);
                                    panel.multiply::<V>();
                                    continue;
                                }
                                for band in blocks(&(0..rows.len()), BAND, BAND) {
                                    let buffer = if is_held {
                                        stage.add(start * rows.len() + band.start * widest)
                                    } else {
                                        stage
                                    };
                                    Panel {
                                        lhs_rows: &lhs_rows[band.clone()],
                                        sum: buffer,
                                        sum_rows: &self.stage_rows.offsets,
                                        width: pitch,
                                        adds: !is_first,
                                        ..panel
                                    }
                                    .multiply::<V>();
                                    if depth.end == share.depth.end {
                                        let out = Pairing {
                                            array: sum,
                                            corner: [rows.start + band.start, column],
                                            lines: &sum_rows[band],
                                            columns: &self.sum_columns.of::<V>(
                                                &plan.columns,
                                                SUM,
                                                &columns,
                                            )[start..start + width],
                                            grain: sum_grain,
                                            buffer,
                                            pitch: widest,
                                        };
                                        if arrays.adds {
                                            out.copy::<V, ADD>()
                                        } else {
                                            out.copy::<V, WRITE>()
                                        }
                                    }
                                }
                            }
                        }
                    }
                }
            }
        }
    }
}
