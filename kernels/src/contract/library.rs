//! Contractions as loops around the matrix product of `faer`, for builds without optimisation. Its tiles are
//! assembly, and hundreds of times as fast there as ours.

use super::Arrays;
use super::nest::{Axis, LHS, Nest, RHS, SUM};
use super::plan::{Method, Plan};
use super::share::Share;
use crate::Element;
use faer::{Accum, MatMut, MatRef, Par};

/// The plan whose product has the longest axis of each kind, if that is worth a call.
pub(super) fn plan(nest: &Nest) -> Option<Plan> {
    const TINY: usize = 16;
    let mut outer = *nest;
    let mut take = |is_kind: fn([isize; 3]) -> bool, order: usize| {
        let own: Nest = outer.iter().copied().filter(|axis| is_kind(axis.strides)).collect();
        let own = own.sorted(order).merged(&[LHS, RHS, SUM]);
        let longest = (0..own.len()).max_by_key(|&at| own[at].extent);
        let others = (0..own.len()).filter(|&at| Some(at) != longest).map(|at| own[at]);
        outer = outer.iter().copied().filter(|axis| !is_kind(axis.strides)).chain(others).collect();
        longest.map(|at| own[at]).into_iter().collect::<Nest>()
    };
    let depth = take(|[_, _, sum]| sum == 0, LHS);
    let rows = take(|[_, rhs, sum]| rhs == 0 && sum != 0, SUM);
    let columns = take(|[lhs, rhs, sum]| lhs == 0 && rhs != 0 && sum != 0, SUM);
    let is_apart = |nests: &[Nest]| {
        let written: Nest = nests.iter().flat_map(|nest| nest.iter().copied()).collect();
        written.separating(SUM) == written.len()
    };
    let work = rows.size().saturating_mul(columns.size()).saturating_mul(depth.size());
    let (is_matrix, is_apart) = (is_apart(&[rows, columns]), is_apart(&[outer, rows, columns]));
    (is_matrix && work >= TINY).then(|| Plan {
        method: Method::Library,
        is_swapped: false,
        outer,
        rows,
        columns,
        depth,
        rhs_stride: None,
        is_outer_apart: is_apart,
        rows_apart: is_apart.then_some(2),
        is_apart,
        parts: 1,
        cycles: nest.size() as f64 / 32.0,
    })
}

/// Runs a share of such a plan.
///
/// # Safety
///
/// Each position of the plan must be valid, and no other thread may touch the share's part of the sum.
pub(super) unsafe fn multiply<T: Element>(plan: &Plan, arrays: Arrays<T>, share: &Share) {
    let [down, across, deep] = [&plan.rows, &plan.columns, &plan.depth]
        .map(|nest| nest.first().copied().unwrap_or(Axis { extent: 1, strides: [1; 3] }));
    let corner =
        across.step(down.step([0; 3], share.rows.start as isize), share.columns.start as isize);
    let (rows, columns) = (share.rows.len(), share.columns.len());
    let mode = if arrays.adds { Accum::Add } else { Accum::Replace };
    for at in plan.outer.passes(share.outer.clone()) {
        let [lhs, rhs, sum] = arrays.moved(corner).at(at);
        // SAFETY: the caller's promise, and no two elements of the sum's matrix are one.
        unsafe {
            let lhs = MatRef::from_raw_parts(
                lhs,
                rows,
                deep.extent,
                down.strides[LHS],
                deep.strides[LHS],
            );
            let rhs = MatRef::from_raw_parts(
                rhs,
                deep.extent,
                columns,
                deep.strides[RHS],
                across.strides[RHS],
            );
            let sum = MatMut::from_raw_parts_mut(
                sum,
                rows,
                columns,
                down.strides[SUM],
                across.strides[SUM],
            );
            faer::linalg::matmul::matmul(sum, mode, lhs, rhs, T::from(1), Par::Seq);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::Job;
    use super::*;
    use crate::vector::Portable;
    use proptest::prelude::*;

    /// The integration tests hold the tiles to the definition.
    fn agrees_with_the_tiles(axes: &[Axis]) {
        let nest: Nest = axes.iter().copied().collect();
        let Some(plan) = plan(&nest) else { return };
        let [(lhs, left), (rhs, right), (sum, start)] = [LHS, RHS, SUM].map(|array| {
            let [low, high] = nest.reach(array);
            let values = (low..=high).map(|at| ((at * at + array as isize) % 7 - 3) as f64);
            (values.collect::<Vec<_>>(), low.unsigned_abs())
        });
        for is_fresh in [false, true] {
            let (mut found, mut expected) = (sum.clone(), sum.clone());
            let job =
                |sum| Job { is_fresh, ..Job::of(axes, (&lhs, left), (&rhs, right), (sum, start)) };
            // SAFETY: the arrays hold every position, and these vectors run anywhere.
            unsafe {
                job(&mut found).follow::<Portable<f64, 2>>(&plan);
                job(&mut expected).run::<Portable<f64, 2>>();
            }
            assert!(found == expected, "{axes:?}");
        }
    }

    proptest! {
        #![proptest_config(support::seeded(3000))]

        #[test]
        fn any_strides(axes in prop::collection::vec((1..7_usize, [0..9_usize, 0..9, 0..9]), 0..6)) {
            let strides = |picks: [usize; 3]| picks.map(|at| [0, 0, 0, 1, -1, 2, 6, -36, 216][at]);
            let axis = |&(extent, picks): &_| Axis { extent, strides: strides(picks) };
            agrees_with_the_tiles(&axes.iter().map(axis).collect::<Vec<_>>());
        }
    }

    #[test]
    fn on_threads() {
        for [rows, columns] in [[300, 70], [30, 700]] {
            let axes = [(rows, [99, 0, columns]), (columns, [0, 1, 1]), (99, [1, columns, 0])];
            agrees_with_the_tiles(&axes.map(|(extent, strides)| Axis::new(extent, strides)));
        }
    }
}
