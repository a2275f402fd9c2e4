//! Tables of the offsets at which a nest's passes lie.

use super::nest::{Axis, Nest};
use crate::vector::Vector;
use std::ops::Range;

/// Up to `N` offsets in one array, which are worked out again only when others are asked for. Zero bits are
/// an empty table.
#[repr(C, align(64))]
pub(super) struct Table<const N: usize> {
    offsets: [isize; N],
    passes: Range<usize>,
}

impl<const N: usize> Table<N> {
    /// Makes the table ready for another nest.
    pub fn forget(&mut self) {
        self.passes = 0..0;
    }

    /// The offsets of some passes.
    ///
    /// # Safety
    ///
    /// The processor must have `V`.
    #[inline(always)]
    pub unsafe fn of<V: Vector>(
        &mut self,
        nest: &Nest,
        array: usize,
        passes: &Range<usize>,
    ) -> &[isize] {
        let offsets = &mut self.offsets[..passes.len()];
        if self.passes != *passes {
            self.passes = passes.clone();
            // SAFETY: the caller's promise.
            unsafe { tabulate::<V>(nest, array, passes.clone(), offsets) };
        }
        offsets
    }
}

unsafe fn tabulate<V: Vector>(
    nest: &Nest,
    array: usize,
    passes: Range<usize>,
    mut table: &mut [isize],
) {
    #[inline(always)]
    fn fill(table: &mut [isize], mut offset: isize, stride: isize) {
        for entry in table {
            (*entry, offset) = (offset, offset.wrapping_add(stride));
        }
    }
    // SAFETY: the caller's promise.
    unsafe {
        V::compiled(
            #[inline(always)]
            move || {
                if let [Axis { strides, .. }] = nest[..] {
                    return fill(table, passes.start as isize * strides[array], strides[array]);
                }
                for (start, run) in nest.runs(passes) {
                    let entries;
                    (entries, table) = table.split_at_mut(run.extent);
                    fill(entries, start[array], run.strides[array]);
                }
            },
        )
    }
}
