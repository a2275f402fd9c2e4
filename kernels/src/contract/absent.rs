//! Contractions whose left factor is absent in places. It is 0 there, so the plain product is right unless
//! the right factor is not finite. These are the quickest ways to know.

use super::nest::{Axis, LHS, Nest, RHS, SUM};
use super::{Arrays, Job};
use crate::Element;
use crate::vector::{Vector, first};

/// Elements to look at, which are finite only if the right factor is.
pub(super) struct Witnesses {
    /// The first offset and the nest of at least the factor's own.
    factor: (isize, Nest),
    /// Where that is quicker: one line of the sum. Any number times one that is not finite is not finite
    /// either, so each line that the factor reaches shows it.
    sum: Option<Nest>,
}

impl Witnesses {
    pub fn of(nest: &Nest, lanes: usize) -> Self {
        let cycles = |nest: &Nest, array: usize| match nest.innermost(array) {
            (run, 1) => (nest.size() / run).saturating_mul(run.div_ceil(lanes) + 8),
            _ => nest.size().saturating_mul(3),
        };
        let (own, [low, high]) = (nest.within(RHS), nest.reach(RHS));
        // Windows that overlap would be read several times over.
        let span = Axis::new(high.abs_diff(low) + 1, [0, 1, 0]);
        let factor = if span.extent <= own.size() { (low, Nest::of(span)) } else { (0, own) };
        let line: Nest = nest.iter().copied().filter(|axis| axis.strides[RHS] != 0).collect();
        let line = line.within(SUM);
        Self { factor, sum: (cycles(&line, SUM) < cycles(&factor.1, RHS)).then_some(line) }
    }
}

impl<T: Element> Job<'_, T> {
    /// Adds just the products that are present. `plain` adds them all.
    ///
    /// # Safety
    ///
    /// The processor must have `V`, and each position must be valid.
    pub(super) unsafe fn run_present<V: Vector<Float = T>>(
        &self,
        present: &[i8],
        witnesses: &Witnesses,
        plain: &dyn Fn(),
    ) {
        let arrays = Arrays { starts: self.arrays, adds: true }.moved(self.start);
        let [_, rhs, sum] = arrays.starts;
        // SAFETY: the caller's promise, and a fresh sum is written before it is read.
        unsafe {
            // Only a fresh sum can be done over.
            let line = witnesses.sum.as_ref().filter(|_| self.is_fresh);
            match (line, &witnesses.factor) {
                (Some(line), _) => {
                    plain();
                    if is_finite::<V>(line, SUM, sum) {
                        return;
                    }
                }
                (_, (low, factor)) if is_finite::<V>(factor, RHS, rhs.offset(*low)) => {
                    return plain();
                }
                _ => {}
            }
            let nest: Nest = self.axes.iter().copied().collect();
            if is_finite::<V>(&nest.within(RHS), RHS, rhs) {
                return if line.is_none() {
                    plain()
                };
            }
            self.clear();
            for at in nest.passes(0..nest.size()) {
                if present[(self.start[LHS] + at[LHS]) as usize] != 0 {
                    let [lhs, rhs, sum] = arrays.at(at);
                    *sum += *lhs * *rhs;
                }
            }
        }
    }
}

/// Whether an array is finite wherever a nest reads it.
///
/// # Safety
///
/// The processor must have `V`, and each of those positions must be valid.
unsafe fn is_finite<V: Vector>(nest: &Nest, array: usize, start: *const V::Float) -> bool {
    let zero = V::Float::default();
    // SAFETY: the caller's promise; the mask keeps to the run.
    unsafe {
        V::compiled(
            #[inline(always)]
            || {
                // Only a finite number times 0 is 0.
                let (mut sums, mut rest) = ([V::zero(); 4], zero);
                for (at, run) in nest.runs(0..nest.size()) {
                    let (start, stride, mut at) = (start.offset(at[array]), run.strides[array], 0);
                    while stride == 1 && at + 4 * V::LANES <= run.extent {
                        for sum in &mut sums {
                            *sum = V::load(start.add(at)).mul_add(V::zero(), *sum);
                            at += V::LANES;
                        }
                    }
                    while stride == 1 && at < run.extent {
                        let lanes = first(V::LANES.min(run.extent - at));
                        sums[0] = V::load_some(start.add(at), lanes).mul_add(V::zero(), sums[0]);
                        at += V::LANES;
                    }
                    (at..run.extent)
                        .for_each(|at| rest += *start.offset(at as isize * stride) * zero);
                }
                sums[0].add(sums[1]).add(sums[2].add(sums[3])).sum() + rest == zero
            },
        )
    }
}
