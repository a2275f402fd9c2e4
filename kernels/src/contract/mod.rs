//! Contractions over any axes.

mod blocks;
mod copy;
mod elements;
mod nest;
mod plan;
mod share;
mod spread;
mod tile;

pub use nest::Axis;
pub(crate) use nest::MAX_AXES;
pub use spread::spread;

use crate::Element;
use crate::vector::Vector;
use nest::{LHS, Nest, Positions, RHS, SUM};
use plan::{Method, Plan, Plans};
use std::cell::Cell;
use std::thread::LocalKey;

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

    /// # Safety
    ///
    /// The processor must have `V`.
    pub(crate) unsafe fn run<V: Vector<Float = T>>(&self) {
        thread_local!(static PLANS: Cell<Plans> = Cell::default());
        assert!(self.axes.len() <= MAX_AXES, "a contraction has at most {MAX_AXES} axes");
        if self.axes.iter().any(|axis| axis.extent == 0) {
            return self.clear();
        }
        // SAFETY: the caller's promise.
        with_kept(&PLANS, |plans| unsafe { self.run_with::<V>(plans) });
    }

    unsafe fn run_with<V: Vector<Float = T>>(&self, plans: &mut Plans) {
        thread_local!(static PARTS: Cell<Vec<f64>> = const { Cell::new(Vec::new()) });
        let entry = plans.get(self.axes, V::LANES);
        let fits = |array: usize| {
            let [low, high] = entry.reach[array].map(|it| self.start[array].saturating_add(it));
            self.start[array] >= 0
                && low >= 0
                && high.cast_unsigned() < self.lengths[array].min(isize::MAX as usize)
        };
        assert!((0..3).all(fits), "a contraction reaches out of bounds");
        let plan = &entry.plan;

        // SAFETY: every position is in bounds, and a fresh sum is cleared before it is read. The parts are
        // dense, and each is written whole.
        unsafe {
            let arrays = Arrays { starts: self.arrays, adds: true }.moved(self.start);
            if let Some(present) = self.present {
                let nest: Nest = self.axes.iter().copied().collect();
                if !elements::is_finite::<V>(&nest, RHS, arrays.starts[RHS]) {
                    self.clear();
                    let is_present =
                        |at: &Positions| present[(self.start[LHS] + at[LHS]) as usize] != 0;
                    return nest.passes(0..nest.size()).filter(is_present).for_each(|at| {
                        let [lhs, rhs, sum] = arrays.at(at);
                        *sum += *lhs * *rhs;
                    });
                }
            }
            let written = plan
                .outer
                .size()
                .saturating_mul(plan.rows.size())
                .saturating_mul(plan.columns.size());
            if plan.parts == 1 {
                let replaces = self.is_fresh && plan.is_apart && written == self.lengths[SUM];
                if !replaces {
                    self.clear();
                }
                return multiply::<V>(plan, Arrays { adds: !replaces, ..arrays }, 0);
            }
            let (plan, total) = (*plan, entry.total);
            with_kept(&PARTS, |parts| {
                let (length, mut one) = (plan.parts * written, T::from(1));
                parts.reserve(length);
                let ([lhs, rhs, _], parts) = (arrays.starts, parts.as_mut_ptr().cast());
                multiply::<V>(&plan, Arrays { starts: [lhs, rhs, parts], adds: false }, written);
                let total = Job {
                    axes: &total,
                    arrays: [&raw mut one, parts, self.arrays[SUM]],
                    lengths: [1, length, self.lengths[SUM]],
                    start: [0, 0, self.start[SUM]],
                    present: None,
                    is_fresh: self.is_fresh,
                };
                total.run_with::<V>(plans);
            });
        }
    }

    fn clear(&self) {
        if self.is_fresh {
            // SAFETY: the sum is valid for its length, and a float of zero bits is 0.
            unsafe { self.arrays[SUM].write_bytes(0, self.lengths[SUM]) }
        }
    }
}

/// Where the offsets of a plan count from, in each array.
#[derive(Clone, Copy)]
struct Arrays<T> {
    starts: [*mut T; 3],
    /// Whether the products are added to the sum. Otherwise they replace it.
    adds: bool,
}

// SAFETY: the factors are only read, and the shares of a plan write different elements of the sum.
unsafe impl<T: Element> Sync for Arrays<T> {}

impl<T: Copy> Arrays<T> {
    #[inline(always)]
    fn at(&self, offsets: Positions) -> [*mut T; 3] {
        let at = |array: usize| self.starts[array].wrapping_offset(offsets[array]);
        [at(LHS), at(RHS), at(SUM)]
    }

    fn moved(&self, offsets: Positions) -> Self {
        Self { starts: self.at(offsets), ..*self }
    }
}

/// Runs a plan. The sums of the depth's parts lie `spacing` apart.
///
/// # Safety
///
/// The processor must have `V`, and each position of the plan must be valid.
unsafe fn multiply<V: Vector>(plan: &Plan, mut arrays: Arrays<V::Float>, spacing: usize) {
    if plan.is_swapped {
        arrays.starts.swap(LHS, RHS);
    }
    // SAFETY: the caller's promise, and no two shares write one element.
    plan.share(V::ACROSS * V::LANES, &|share| unsafe {
        let arrays = arrays.moved([0, 0, (share.part * spacing) as isize]);
        match plan.method {
            Method::Tiles { rhs, sum } => blocks::multiply::<V>(plan, [rhs, sum], arrays, &share),
            _ => elements::multiply::<V>(plan, arrays, share.outer),
        }
    });
}

/// Lends what a thread keeps between calls, or a new one if the thread is ending.
#[inline(always)]
fn with_kept<T: Default>(key: &'static LocalKey<Cell<T>>, work: impl FnOnce(&mut T)) {
    let mut kept = key.try_with(Cell::take).unwrap_or_default();
    work(&mut kept);
    _ = key.try_with(|cell| cell.set(kept));
}
