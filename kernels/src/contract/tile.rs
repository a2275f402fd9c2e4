//! The innermost loops of a product. A *panel* is a few vectors of columns, and a *tile* is as many of its
//! rows as fit in the registers.

use crate::vector::{Vector, first};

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
    /// # Safety
    ///
    /// The processor must have `V`, the width must be from 1 to `V::ACROSS` vectors, there must be as many
    /// `sum_rows` as `lhs_rows`, and each position must be valid.
    pub unsafe fn multiply<V: Vector<Float = T>>(&self) {
        // SAFETY: the caller's promise.
        unsafe {
            match self.width.div_ceil(V::LANES) {
                4 if const { V::ACROSS == 4 } => self.rows::<V, 6, 4>(),
                3 if const { V::ACROSS == 4 } => self.rows::<V, 8, 3>(),
                2 if const { V::ACROSS == 4 } => self.rows::<V, 8, 2>(),
                2 if const { V::ACROSS == 2 } => self.rows::<V, 6, 2>(),
                _ => self.rows::<V, 8, 1>(),
            }
        }
    }

    /// Covers the rows with tiles of `DOWN`, and the rest with lower ones.
    #[inline(always)]
    unsafe fn rows<V: Vector<Float = T>, const DOWN: usize, const ACROSS: usize>(&self) {
        let rows = self.lhs_rows.len();
        // Two tiles of 4 keep more sums in flight than one of 6 and one of 2.
        let tall = if DOWN == 6 && rows % 6 == 2 { rows.saturating_sub(8) } else { rows };
        // SAFETY: the caller's promise.
        unsafe {
            let done = self.tiles::<V, DOWN, ACROSS>(0, tall);
            let done = self.tiles::<V, 4, ACROSS>(done, rows);
            let done = self.tiles::<V, 2, ACROSS>(done, rows);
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
                            panel.tile::<V, DOWN, ACROSS>(row);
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
    unsafe fn tile<V: Vector<Float = T>, const DOWN: usize, const ACROSS: usize>(
        &self,
        row: usize,
    ) {
        // SAFETY: the caller's promise.
        unsafe {
            let mut lhs = [self.lhs; DOWN];
            for i in 0..DOWN {
                lhs[i] = self.lhs.offset(*self.lhs_rows.get_unchecked(row + i));
            }
            let (mut sums, mut rhs) = ([[V::zero(); ACROSS]; DOWN], self.rhs);
            for &step in self.lhs_depth {
                let mut across = [V::zero(); ACROSS];
                for j in 0..ACROSS {
                    across[j] = V::load(rhs.add(j * V::LANES));
                }
                for i in 0..DOWN {
                    let factor = V::splat(*lhs[i].offset(step));
                    for j in 0..ACROSS {
                        sums[i][j] = factor.mul_add(across[j], sums[i][j]);
                    }
                }
                rhs = rhs.wrapping_offset(self.rhs_stride);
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
