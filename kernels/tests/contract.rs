//! Contractions of any shape, against their definition. Small integers make every sum exact.

use dxir_kernels::{Axis, contract, contract_present};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

/// The first position and the length of an array that holds every position of the axes.
fn extent(axes: &[Axis], array: usize) -> (usize, usize) {
    let moves =
        axes.iter().map(|axis| axis.strides[array] * axis.extent.saturating_sub(1) as isize);
    let start = moves.clone().map(|step| step.min(0).unsigned_abs()).sum::<usize>();
    (start, 1 + moves.map(isize::unsigned_abs).sum::<usize>())
}

fn by_definition(axes: &[Axis], at: [isize; 3], [lhs, rhs]: [&[f64]; 2], sum: &mut [f64]) {
    let Some((axis, rest)) = axes.split_first() else {
        return sum[at[2] as usize] += lhs[at[0] as usize] * rhs[at[1] as usize];
    };
    for step in 0..axis.extent as isize {
        by_definition(rest, [0, 1, 2].map(|it| at[it] + step * axis.strides[it]), [lhs, rhs], sum);
    }
}

fn check(axes: &[Axis]) {
    let extents = [0, 1, 2].map(|array| extent(axes, array));
    let [lhs, rhs, sum] = [0, 1, 2].map(|array| {
        (0..extents[array].1).map(|at| ((at * at + array) % 7) as f64 - 3.0).collect::<Vec<_>>()
    });
    let (starts, mut found, mut expected) = (extents.map(|it| it.0), sum.clone(), sum);
    contract(axes, (&lhs, starts[0]), (&rhs, starts[1]), (&mut found, starts[2]));
    by_definition(axes, starts.map(|it| it as isize), [&lhs, &rhs], &mut expected);
    assert!(found == expected, "{axes:?}");
}

fn axis() -> impl Strategy<Value = Axis> {
    let stride = || prop::sample::select(vec![0, 0, 0, 1, 1, -1, 2, 3, 5, 15, -15, 25, 125]);
    (0..7_usize, [stride(), stride(), stride()])
        .prop_map(|(extent, strides)| Axis { extent, strides })
}

proptest! {
    #![proptest_config(Config {
        cases: 3000, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default()
    })]

    #[test]
    fn any_strides(axes in prop::collection::vec(axis(), 0..6)) {
        check(&axes);
    }
}

#[test]
fn a_convolution_in_blocks_and_both_its_transposes() {
    // Image, filter, channel, row, column, and the filter's row and column.
    let image = [2 * 900, 0, 900, 30, 1, 30, 1];
    let filter = [0, 18, 9, 0, 0, 3, 1];
    let output = [3 * 784, 784, 0, 28, 1, 0, 0];
    for [lhs, rhs, sum] in
        [[image, filter, output], [output, image, filter], [output, filter, image]]
    {
        let extents = [12, 3, 2, 28, 28, 3, 3].into_iter().enumerate();
        check(
            &extents.map(|(at, it)| Axis::new(it, [lhs[at], rhs[at], sum[at]])).collect::<Vec<_>>(),
        );
    }
}

#[test]
fn a_product_that_is_large_enough_for_threads() {
    check(&[Axis::new(130, [129, 0, 131]), Axis::new(131, [0, 1, 1]), Axis::new(129, [1, 131, 0])]);
}

#[test]
fn what_is_not_present_never_meets_an_infinity() {
    let (mut rhs, mut lhs, mut present, mut sum) = ([1.0; 40], [2.0; 40], [1; 40], [0.0_f32]);
    (rhs[7], lhs[7], present[7]) = (f32::INFINITY, 0.0, 0);
    contract_present(&[Axis::new(40, [1, 1, 0])], (&lhs, 0), (&rhs, 0), (&mut sum, 0), &present);
    assert_eq!(sum, [78.0]);
}

#[test]
#[should_panic = "out of bounds"]
fn a_position_out_of_bounds_panics() {
    contract(&[Axis::new(3, [1, 1, 0])], (&[0.0; 3], 1), (&[0.0; 3], 0), (&mut [0.0_f64], 0));
}
