//! Loops that take one element or one vector of the sum at a time, for contractions that reuse too little for tiles.

use super::Arrays;
use super::nest::{Axis, LHS, RHS};
use super::plan::{Method, Plan};
use crate::vector::{Vector, first};
use std::ops::Range;

/// Does something for each run of the depth. The usual ones cost no iterator, and no closure comes between
/// the body and its instruction set.
macro_rules! along_depth {
    ($plan:ident, $steps:ident, |$at:ident, $run:ident| $body:expr) => {
        if $plan.depth.len() <= 1 {
            let once = Axis { extent: 1, strides: [0; 3] };
            let ($at, $run) = ([0; 3], *$plan.depth.first().unwrap_or(&once));
            $body
        } else {
            for ($at, $run) in $plan.depth.runs(0..$steps) {
                $body
            }
        }
    };
}

/// Runs some outer passes of a plan that has neither rows nor columns.
///
/// # Safety
///
/// The processor must have `V`, each position of the plan must be valid, and no other thread may touch those
/// elements of the sum.
pub(super) unsafe fn multiply<V: Vector>(
    plan: &Plan,
    arrays: Arrays<V::Float>,
    passes: Range<usize>,
) {
    let steps = plan.depth.size();
    // SAFETY: the caller's promise.
    unsafe {
        V::compiled(
            #[inline(always)]
            move || {
                for (start, run) in plan.outer.runs(passes) {
                    for step in 0..run.extent {
                        let [lhs, rhs, sum] = arrays.at(run.step(start, step as isize));
                        let mut total = if arrays.adds { *sum } else { Default::default() };
                        along_depth!(plan, steps, |at, run| {
                            let (lhs, rhs) = (lhs.offset(at[LHS]), rhs.offset(at[RHS]));
                            if plan.method == Method::Dots {
                                total += dot::<V>(lhs, rhs, run.extent);
                            } else {
                                for at in (0..run.extent).map(|it| run.step([0; 3], it as isize)) {
                                    total += *lhs.offset(at[LHS]) * *rhs.offset(at[RHS]);
                                }
                            }
                        });
                        *sum = total;
                    }
                }
            },
        )
    }
}

/// The same, where the innermost of those passes are neighbours in all three arrays.
pub(super) unsafe fn in_lanes<V: Vector>(
    plan: &Plan,
    arrays: Arrays<V::Float>,
    passes: Range<usize>,
) {
    let steps = plan.depth.size();
    // SAFETY: the caller's promise; the mask keeps to the run.
    unsafe {
        V::compiled(
            #[inline(always)]
            move || {
                for (start, run) in plan.outer.runs(passes) {
                    for done in (0..run.extent).step_by(V::LANES) {
                        let [lhs, rhs, sum] = arrays.at(run.step(start, done as isize));
                        let (lanes, mut total) =
                            (first(V::LANES.min(run.extent - done)), V::zero());
                        along_depth!(plan, steps, |at, run| for step in 0..run.extent as isize {
                            let at = run.step(at, step);
                            let factor = V::load_some(rhs.offset(at[RHS]), lanes);
                            total = V::load_some(lhs.offset(at[LHS]), lanes).mul_add(factor, total);
                        });
                        total.put_some(sum, lanes, arrays.adds);
                    }
                }
            },
        )
    }
}

#[inline(always)]
unsafe fn dot<V: Vector>(lhs: *const V::Float, rhs: *const V::Float, length: usize) -> V::Float {
    // SAFETY: the caller's promise; the mask keeps to the length.
    unsafe {
        let (mut sums, mut at) = ([V::zero(); 4], 0);
        while at + 4 * V::LANES <= length {
            for sum in &mut sums {
                *sum = V::load(lhs.add(at)).mul_add(V::load(rhs.add(at)), *sum);
                at += V::LANES;
            }
        }
        let mut sum = sums[0].add(sums[1]).add(sums[2].add(sums[3]));
        while at < length {
            let lanes = first(V::LANES.min(length - at));
            sum = V::load_some(lhs.add(at), lanes).mul_add(V::load_some(rhs.add(at), lanes), sum);
            at += V::LANES;
        }
        sum.sum()
    }
}
