//! The innermost loops of a product. A *panel* is a few vectors of columns, and a *tile* is as many of its
//! rows as fit in the registers.

use crate::vector::{Vector, first};

/// The most rows of a tile.
pub(super) const TALLEST: usize = 8;

/// How many steps ahead a tile that packs asks for the right factor.
const AHEAD: isize = 12;

/// `sum[sum_rows[i] + j] (+)= Σₖ lhs[lhs_rows[i] + lhs_depth[k]] · rhs[k · rhs_stride + j]`, for `j < width`.
pub(super) struct Panel<'a, T> {
    pub lhs: *const T,
    pub lhs_rows: &'a [isize],
    pub lhs_depth: &'a [isize],
    /// It is read in whole vectors, even past `width`.
    pub rhs: *const T,
    pub rhs_stride: isize,
    pub sum: *mut T,
    pub sum_rows: &'a [isize],
    pub width: usize,
    pub adds: bool,
}

impl<T: Copy> Panel<'_, T> {
    /// Multiplies. With a `copy`, the first tile packs the right factor there as it goes, and the panel then
    /// refers to that.
    ///
    /// # Safety
    ///
    /// The processor must have `V`, the width must be from 1 to `V::ACROSS` vectors, the depth must not be
    /// empty, there must be as many `sum_rows` as `lhs_rows`, and each position must be valid. A copy needs
    /// room, and at least [`TALLEST`] rows.
    pub unsafe fn multiply<V: Vector<Float = T>>(&mut self, copy: Option<*mut T>) {
        // SAFETY: the caller's promise.
        unsafe {
            match self.width.div_ceil(V::LANES) {
                4 if const { V::ACROSS == 4 } => self.rows::<V, 6, 4>(copy),
                3 if const { V::ACROSS == 4 } => self.rows::<V, 8, 3>(copy),
                2 if const { V::ACROSS == 4 } => self.rows::<V, 8, 2>(copy),
                2 if const { V::ACROSS == 2 } => self.rows::<V, 6, 2>(copy),
                _ => self.rows::<V, 8, 1>(copy),
            }
        }
    }

    /// Covers the rows with tiles of `DOWN`, and the rest with lower ones.
    #[inline(always)]
    unsafe fn rows<V: Vector<Float = T>, const DOWN: usize, const ACROSS: usize>(
        &mut self,
        copy: Option<*mut T>,
    ) {
        let (rows, mut done) = (self.lhs_rows.len(), 0);
        // Two tiles of 4 keep more sums in flight than one of 6 and one of 2.
        let tall = if DOWN == 6 && rows % 6 == 2 { rows.saturating_sub(8) } else { rows };
        // SAFETY: the caller's promise.
        unsafe {
            if let Some(copy) = copy {
                V::compiled(
                    #[inline(always)]
                    || Self { ..*self }.tile::<V, DOWN, ACROSS, true>(0, copy),
                );
                (self.rhs, self.rhs_stride, done) = (copy, (ACROSS * V::LANES) as isize, DOWN);
            }
            done = self.tiles::<V, DOWN, ACROSS>(done, tall.max(done));
            done = self.tiles::<V, 4, ACROSS>(done, rows);
            done = self.tiles::<V, 2, ACROSS>(done, rows);
            self.tiles::<V, 1, ACROSS>(done, rows);
        }
    }

    /// Does the tiles that fit from one row to another, and gives the row after them.
    #[inline(always)]
    unsafe fn tiles<V: Vector<Float = T>, const DOWN: usize, const ACROSS: usize>(
        &self,
        from: usize,
        to: usize,
    ) -> usize {
        let end = to - (to - from) % DOWN;
        if end > from {
            // SAFETY: the caller's promise.
            unsafe {
                V::compiled(
                    #[inline(always)]
                    move || {
                        let (panel, mut row) = (Self { ..*self }, from);
                        while row < end {
                            panel.tile::<V, DOWN, ACROSS, false>(row, std::ptr::null_mut());
                            row += DOWN;
                        }
                    },
                )
            }
        }
        end
    }

    #[inline(always)]
    #[allow(clippy::needless_range_loop, reason = "the indices are those of registers")]
    unsafe fn tile<
        V: Vector<Float = T>,
        const DOWN: usize,
        const ACROSS: usize,
        const COPIES: bool,
    >(
        &self,
        row: usize,
        mut copy: *mut T,
    ) {
        // SAFETY: the caller's promise.
        unsafe {
            std::hint::assert_unchecked(!self.lhs_depth.is_empty());
            let mut lhs = [self.lhs; DOWN];
            for i in 0..DOWN {
                lhs[i] = self.lhs.offset(*self.lhs_rows.get_unchecked(row + i));
            }
            let (mut sums, mut rhs) = ([[V::zero(); ACROSS]; DOWN], self.rhs);
            // Wrapping offsets and `read` have no checks, even with debug assertions.
            macro_rules! step {
                ($sums:ident, $offset:expr) => {{
                    let (offset, mut across) = ($offset, [V::zero(); ACROSS]);
                    for j in 0..ACROSS {
                        across[j] = V::load(rhs.wrapping_add(j * V::LANES));
                        if COPIES {
                            V::prefetch(
                                rhs.wrapping_offset(self.rhs_stride.wrapping_mul(AHEAD))
                                    .wrapping_add((j + 1) * V::LANES - 1),
                            );
                            across[j].store(copy);
                            copy = copy.wrapping_add(V::LANES);
                        }
                    }
                    if COPIES {
                        V::prefetch(rhs.wrapping_offset(self.rhs_stride.wrapping_mul(AHEAD)));
                    }
                    for i in 0..DOWN {
                        let factor = V::splat(lhs[i].wrapping_offset(offset).read());
                        for j in 0..ACROSS {
                            $sums[i][j] = factor.mul_add(across[j], $sums[i][j]);
                        }
                    }
                    rhs = rhs.wrapping_offset(self.rhs_stride);
                }};
            }
            let mut depth = self.lhs_depth;
            // One vector across has too few sums to hide their latency, so the odd steps get their own.
            if ACROSS == 1 && V::ACROSS == 4 && depth.len() >= 8 {
                let mut odd = [[V::zero(); ACROSS]; DOWN];
                while let [one, other, rest @ ..] = depth {
                    step!(sums, *one);
                    step!(odd, *other);
                    depth = rest;
                }
                for i in 0..DOWN {
                    sums[i][0] = sums[i][0].add(odd[i][0]);
                }
            }
            for &offset in depth {
                step!(sums, offset);
            }

            let last = first(self.width - (ACROSS - 1) * V::LANES);
            macro_rules! put {
                ($adds:literal) => {
                    for i in 0..DOWN {
                        let sum = self.sum.offset(*self.sum_rows.get_unchecked(row + i));
                        for j in 0..ACROSS {
                            let lanes = if j + 1 < ACROSS { first(V::LANES) } else { last };
                            sums[i][j].put_some(sum.add(j * V::LANES), lanes, $adds);
                        }
                    }
                };
            }
            if self.adds { put!(true) } else { put!(false) }
        }
    }
}
