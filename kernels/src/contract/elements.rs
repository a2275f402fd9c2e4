//! Loops that take one element of the sum at a time, for contractions that reuse too little for tiles.

use super::Arrays;
use super::nest::{LHS, RHS};
use super::plan::{Method, Plan};
use crate::vector::{Vector, first};
use std::ops::Range;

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
                        macro_rules! add {
                            ($at:expr, $run:expr) => {{
                                let (lhs, rhs) = (lhs.offset($at[LHS]), rhs.offset($at[RHS]));
                                if plan.method == Method::Dots {
                                    total += dot::<V>(lhs, rhs, $run.extent);
                                } else {
                                    for step in 0..$run.extent as isize {
                                        total += *lhs.offset(step * $run.strides[LHS])
                                            * *rhs.offset(step * $run.strides[RHS]);
                                    }
                                }
                            }};
                        }
                        match plan.depth[..] {
                            [] => total += *lhs * *rhs,
                            [only] => add!([0; 3], only),
                            _ => {
                                for (at, run) in plan.depth.runs(0..steps) {
                                    add!(at, run)
                                }
                            }
                        }
                        *sum = total;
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
