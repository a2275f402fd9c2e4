//! Contractions over any axes, as matrix products.
//!
//! An axis that the sum shares with one factor goes into the rows or the columns, and one that it
//! lacks into the depth. The others are loops around the product. A matrix whose axes do not line up
//! in memory, as for a convolution, is copied block by block.

use crate::nest::{Axis, MAX_AXES, Nest, Positions};
use crate::{Element, threads_for};
use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef};

const LHS: usize = 0;
const RHS: usize = 1;
const SUM: usize = 2;

/// The elements that the copies for one product should stay within, so that they stay in the cache.
const BLOCK: usize = 1 << 17;

/// A product of fewer multiplications than this costs more to set up than to do.
const TINY: usize = 16;

/// Adds `lhs[..] · rhs[..]` to `sum[..]` for every combination of the axes. Each array comes with the
/// position of its first element.
///
/// # Panics
///
/// If a position is out of bounds, or there are more than 16 axes.
pub fn contract<T: Element>(
    axes: &[Axis],
    lhs: (&[T], usize),
    rhs: (&[T], usize),
    sum: (&mut [T], usize),
) {
    T::contraction(Job::of(axes, lhs, rhs, sum));
}

/// The same, where only the elements of `lhs` whose byte in `present` is not 0 count. The others must
/// be 0, and are left out even beside a factor that is not finite.
///
/// # Panics
///
/// As [`contract`] does, and if `present` is not as long as `lhs`.
pub fn contract_present<T: Element>(
    axes: &[Axis],
    lhs: (&[T], usize),
    rhs: (&[T], usize),
    sum: (&mut [T], usize),
    present: &[i8],
) {
    assert_eq!(present.len(), lhs.0.len());
    T::contraction(Job { present: Some(present), ..Job::of(axes, lhs, rhs, sum) });
}

/// One contraction. Its pointers are valid for its lengths, and the sum overlaps neither factor.
pub struct Job<'a, T> {
    pub(crate) axes: &'a [Axis],
    pub(crate) arrays: [*mut T; 3],
    pub(crate) lengths: [usize; 3],
    pub(crate) start: Positions,
    pub(crate) present: Option<&'a [i8]>,
    /// Whether the sum is uninitialised, and stands for zeros.
    pub(crate) is_fresh: bool,
}

impl<'a, T: Element> Job<'a, T> {
    fn of(
        axes: &'a [Axis],
        lhs: (&'a [T], usize),
        rhs: (&'a [T], usize),
        sum: (&'a mut [T], usize),
    ) -> Self {
        Self {
            axes,
            lengths: [lhs.0.len(), rhs.0.len(), sum.0.len()],
            start: [lhs.1, rhs.1, sum.1].map(usize::cast_signed),
            arrays: [lhs.0.as_ptr().cast_mut(), rhs.0.as_ptr().cast_mut(), sum.0.as_mut_ptr()],
            present: None,
            is_fresh: false,
        }
    }

    pub(crate) fn run(&self, copies: &mut Vec<T>, is_finite: impl Fn(T) -> bool) {
        assert!(self.axes.len() <= MAX_AXES, "a contraction has at most {MAX_AXES} axes");
        let nest: Nest = self.axes.iter().copied().collect();
        if nest.size() == 0 {
            return self.clear();
        }
        let fits = |array: usize| nest.fits(array, self.start[array], self.lengths[array]);
        assert!((0..3).all(fits), "a contraction reaches out of bounds");

        // SAFETY: every position of the nest is in bounds, and a fresh sum is cleared before it is read.
        unsafe {
            let mut is_plain = true;
            if self.present.is_some() {
                nest.within(RHS).runs(self.start, |at, axis| {
                    let (first, stride) = (self.arrays[RHS].offset(at[RHS]), axis.strides[RHS]);
                    let all = |stride: isize| {
                        (0..axis.extent as isize)
                            .fold(true, |all, it| all & is_finite(*first.offset(it * stride)))
                    };
                    is_plain &= if stride == 1 { all(1) } else { all(stride) };
                });
            }
            let plan = Plan::of(&nest);
            if is_plain && plan.work() >= TINY {
                return self.multiply(&plan, copies);
            }
            self.clear();
            nest.passes(self.start, |at| {
                if self.present.is_none_or(|present| present[at[LHS] as usize] != 0) {
                    let [lhs, rhs, sum] = [LHS, RHS, SUM].map(|it| self.arrays[it].offset(at[it]));
                    *sum += *lhs * *rhs;
                }
            });
        }
    }

    fn clear(&self) {
        if self.is_fresh {
            // SAFETY: the sum is valid for its length, and a float of zero bits is 0.
            unsafe { self.arrays[SUM].write_bytes(0, self.lengths[SUM]) }
        }
    }

    /// # Safety
    ///
    /// Every position of the plan must be in bounds.
    unsafe fn multiply(&self, plan: &Plan, copies: &mut Vec<T>) {
        let strides = [LHS, RHS, SUM].map(|array| plan.strides(array));
        let sizes = [LHS, RHS, SUM].map(|array| plan.copied(array));
        copies.resize(copies.len().max(sizes.iter().sum()), T::default());
        let starts = [0, sizes[LHS], sizes[LHS] + sizes[RHS]];
        let (copies, shapes) =
            (copies.as_mut_ptr(), [LHS, RHS, SUM].map(|it| plan.sides(it).map(Nest::size)));

        // A fresh sum need not be cleared if each of its elements is written once.
        let written: Nest = [plan.outer, plan.rows, plan.columns]
            .iter()
            .flat_map(|it| it.iter().copied())
            .collect();
        let is_covered = written.is_injective(SUM) && written.size() == self.lengths[SUM];
        let replaces = strides[SUM].is_none() || self.is_fresh && is_covered;
        if strides[SUM].is_none() || !is_covered {
            self.clear();
        }
        let threads = threads_for(plan.work());

        // SAFETY: each matrix lies within its array or its copy, and no two elements of the sum's are one.
        plan.outer.passes(self.start, |at| unsafe {
            let [lhs, rhs, sum] = [LHS, RHS, SUM].map(|array| match strides[array] {
                Some(strides) => (self.arrays[array].offset(at[array]), strides),
                None if plan.runs_down(array) => {
                    (copies.add(starts[array]), [1, shapes[array][0] as isize])
                }
                None => (copies.add(starts[array]), [shapes[array][1] as isize, 1]),
            });
            let factor = |array: usize, (first, [down, across]): (*mut T, [isize; 2])| {
                if strides[array].is_none() {
                    self.each_copied(plan, array, at, first, |copy, element| *copy = *element);
                }
                MatRef::from_raw_parts(first, shapes[array][0], shapes[array][1], down, across)
            };
            let ([rows, columns], (first, [down, across])) = (shapes[SUM], sum);
            let product = MatMut::from_raw_parts_mut(first, rows, columns, down, across);
            let mode = if replaces { Accum::Replace } else { Accum::Add };
            matmul(product, mode, factor(LHS, lhs), factor(RHS, rhs), T::from(1), threads);
            if strides[SUM].is_none() {
                self.each_copied(plan, SUM, at, first, |copy, element| *element += *copy);
            }
        });
    }

    /// Pairs the elements of a matrix with those of its copy.
    ///
    /// # Safety
    ///
    /// The matrix at `at` must be in bounds, and `copy` must have room for it.
    unsafe fn each_copied(
        &self,
        plan: &Plan,
        array: usize,
        at: Positions,
        mut copy: *mut T,
        pair: impl Fn(*mut T, *mut T),
    ) {
        let mut sides = plan.sides(array);
        sides.rotate_left(plan.runs_down(array).into());
        let nest: Nest = sides.iter().flat_map(|side| side.iter().copied()).collect();
        // SAFETY: the caller's promise.
        nest.merged(&[array]).runs(at, |at, axis| unsafe {
            let first = self.arrays[array].offset(at[array]);
            let run = |stride: isize| {
                (0..axis.extent)
                    .for_each(|it| pair(copy.add(it), first.offset(it as isize * stride)));
            };
            if axis.strides[array] == 1 {
                run(1)
            } else {
                run(axis.strides[array])
            }
            copy = copy.add(axis.extent);
        });
    }
}

/// The axes of a contraction, by their part in a matrix product.
#[derive(Default)]
struct Plan {
    outer: Nest,
    rows: Nest,
    columns: Nest,
    depth: Nest,
}

impl Plan {
    fn of(nest: &Nest) -> Self {
        let mut plan = Self::default();
        for &axis in nest.sorted(SUM).iter() {
            match axis.strides {
                [_, _, 0] => plan.depth.push(axis),
                [_, 0, _] => plan.rows.push(axis),
                [0, _, _] => plan.columns.push(axis),
                _ => plan.outer.push(axis),
            }
        }
        let orders = [LHS, RHS].map(|array| plan.depth.sorted(array));
        let unmerged = |depth: &Nest| depth.merged(&[LHS]).len() + depth.merged(&[RHS]).len();
        plan.depth = orders.into_iter().min_by_key(unmerged).unwrap_or_default();

        while [LHS, RHS, SUM].map(|array| plan.copied(array)).iter().sum::<usize>() > BLOCK {
            let sides = [&mut plan.rows, &mut plan.columns, &mut plan.depth].into_iter();
            let Some(side) = sides.filter(|side| side.len() > 1).max_by_key(|side| side.size())
            else {
                break;
            };
            let axis = side.peel();
            plan.outer.push(axis);
        }
        plan
    }

    /// The multiplications of one product.
    fn work(&self) -> usize {
        self.rows.size().saturating_mul(self.columns.size()).saturating_mul(self.depth.size())
    }

    /// The axes down and across one array's matrix.
    fn sides(&self, array: usize) -> [&Nest; 2] {
        [[&self.rows, &self.depth], [&self.depth, &self.columns], [&self.rows, &self.columns]]
            [array]
    }

    /// The strides of one array's matrix, if it can be used where it is.
    fn strides(&self, array: usize) -> Option<[isize; 2]> {
        let [down, across] = self.sides(array);
        let is_distinct =
            || down.iter().chain(across.iter()).copied().collect::<Nest>().is_injective(SUM);
        Some([down.stride(array)?, across.stride(array)?]).filter(|_| array != SUM || is_distinct())
    }

    /// Whether one array's matrix has its longer runs of neighbours down its columns.
    fn runs_down(&self, array: usize) -> bool {
        let run = |side: &Nest| {
            side.merged(&[array]).last().map(|axis| (axis.strides[array] == 1, axis.extent))
        };
        let [down, across] = self.sides(array).map(run);
        down > across
    }

    /// The elements of the copy that one array's matrix needs.
    fn copied(&self, array: usize) -> usize {
        let [down, across] = self.sides(array);
        self.strides(array).map_or_else(|| down.size().saturating_mul(across.size()), |_| 0)
    }
}
