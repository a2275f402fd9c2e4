//! How a result whose length only compiled code knows gets out, without a copy.

use std::mem::offset_of;

/// A request that compiled code makes once in a call, for the memory of one result. It then builds
/// the result in a `Vec` of rows of type `R`.
#[repr(C)]
pub struct Output<'a, R> {
    reserve: extern "C-unwind" fn(&mut Self, usize) -> *mut R,
    rows: &'a mut Vec<R>,
    /// How many scalars a row has.
    width: usize,
    length: usize,
}

impl<'a, R> Output<'a, R> {
    /// The offset of `fn(output, scalars) -> memory`.
    pub const RESERVE: usize = offset_of!(Self, reserve);

    /// An output to `rows`, each of which is `width` scalars. It empties them.
    #[inline]
    pub fn new(rows: &'a mut Vec<R>, width: usize) -> Self {
        rows.clear();
        Self { reserve: Self::reserve, rows, width, length: 0 }
    }

    extern "C-unwind" fn reserve(&mut self, scalars: usize) -> *mut R {
        self.length = scalars.div_ceil(self.width);
        self.rows.reserve_exact(self.length);
        self.rows.as_mut_ptr()
    }

    /// Gives the `Vec` its length.
    ///
    /// # Safety
    ///
    /// The code that was given this output has succeeded, and so has written all that it asked for.
    #[inline]
    pub unsafe fn finish(self) {
        // SAFETY: `reserve` made room for these rows, and the caller vouches for their contents.
        unsafe { self.rows.set_len(self.length) }
    }
}

/// Turns the length of each of some rows that lie end to end into where it ends.
#[inline]
pub fn lengths_to_ends(lengths: &mut [usize]) {
    let mut end = 0;
    for length in lengths {
        end += *length;
        *length = end;
    }
}

/// The start and the length of one of the rows that have these `ends`.
#[inline]
pub fn row_span(ends: &[usize], row: usize) -> (usize, usize) {
    let start = row.checked_sub(1).map_or(0, |before| ends[before]);
    (start, ends[row] - start)
}
