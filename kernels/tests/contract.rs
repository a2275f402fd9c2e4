//! Contractions of any shape, against their definition. Small integers make every sum exact.

use dxir_kernels::{Axis, Element, contract, contract_present, serve, spread};
use proptest::prelude::*;
use proptest::sample::select;
use rayon_core::ThreadPoolBuilder;
use support::seeded;

/// The first position and the length of an array that holds every position of the axes.
fn extent(axes: &[Axis], array: usize) -> (usize, usize) {
    let moves =
        axes.iter().map(|axis| axis.strides[array] * axis.extent.saturating_sub(1) as isize);
    let start = moves.clone().map(|step| step.min(0).unsigned_abs()).sum::<usize>();
    (start, 1 + moves.map(isize::unsigned_abs).sum::<usize>())
}

/// A left factor that is NaN is absent.
fn by_definition(axes: &[Axis], at: [isize; 3], [lhs, rhs]: [&[f32]; 2], sum: &mut [f32]) {
    let Some((axis, rest)) = axes.split_first() else {
        let [lhs, rhs] = [lhs[at[0] as usize], rhs[at[1] as usize]];
        return sum[at[2] as usize] += if lhs.is_nan() { 0.0 } else { lhs * rhs };
    };
    for step in 0..axis.extent as isize {
        by_definition(rest, [0, 1, 2].map(|it| at[it] + step * axis.strides[it]), [lhs, rhs], sum);
    }
}

/// Three arrays of integers from -3 to 3.
fn arrays(axes: &[Axis]) -> [Vec<f32>; 3] {
    let value = |at: u64| ((at + 1).pow(2).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40) % 7;
    [0, 1, 2].map(|array| {
        (array..array + extent(axes, array).1).map(|at| value(at as u64) as f32 - 3.0).collect()
    })
}

/// The sum, through the public function, or through the entry of compiled code if it is fresh.
fn run<T: Element + From<f32>>(axes: &[Axis], arrays: &[Vec<f32>; 3], is_fresh: bool) -> Vec<T> {
    let starts = [0, 1, 2].map(|array| extent(axes, array).0);
    let present: Vec<_> = arrays[0].iter().map(|it| i8::from(!it.is_nan())).collect();
    let present = present.contains(&0).then_some(&present[..]);
    let value = |it: &f32| T::from(if it.is_nan() { 0.0 } else { *it });
    let mut arrays = arrays.each_ref().map(|it| it.iter().map(value).collect::<Vec<_>>());
    if is_fresh {
        let mut words =
            vec![8 * size_of::<T>(), 0, 1, present.map_or(0, |it| it.as_ptr().expose_provenance())];
        for (array, start) in arrays.iter_mut().zip(starts) {
            words.extend([array.as_mut_ptr().expose_provenance(), array.len(), start]);
        }
        for axis in axes {
            words.push(axis.extent);
            words.extend(axis.strides.map(isize::cast_unsigned));
        }
        // SAFETY: the words describe three arrays of ours.
        unsafe { serve(std::ptr::null_mut(), words.as_ptr(), words.len()) };
    } else {
        let [lhs, rhs, sum] = &mut arrays;
        let (lhs, rhs, sum) =
            ((&lhs[..], starts[0]), (&rhs[..], starts[1]), (&mut sum[..], starts[2]));
        match present {
            Some(present) => contract_present(axes, lhs, rhs, sum, present),
            None => contract(axes, lhs, rhs, sum),
        }
    }
    std::mem::take(&mut arrays[2])
}

fn check_on(axes: &[Axis], arrays: &[Vec<f32>; 3]) {
    let mut products = vec![0.0; arrays[2].len()];
    let starts = [0, 1, 2].map(|array| extent(axes, array).0 as isize);
    by_definition(axes, starts, [&arrays[0], &arrays[1]], &mut products);
    for is_fresh in [false, true] {
        let narrow = run::<f32>(axes, arrays, is_fresh).into_iter().map(f64::from).collect();
        for found in [narrow, run::<f64>(axes, arrays, is_fresh)] {
            for (at, found) in found.into_iter().enumerate() {
                let expected = f64::from(products[at] + if is_fresh { 0.0 } else { arrays[2][at] });
                let agrees = found == expected || found.is_nan() && expected.is_nan();
                assert!(agrees, "{found} for {expected} at {at}; fresh: {is_fresh}; {axes:?}");
            }
        }
    }
}

fn check(axes: &[Axis]) {
    check_on(axes, &arrays(axes));
}

/// An infinity in either factor reaches its own sums and no others, and never through what is absent.
fn check_infinities(axes: &[Axis], places: [usize; 2]) {
    for (array, place) in places.into_iter().enumerate() {
        let mut arrays = arrays(axes);
        let at = place % arrays[array].len();
        arrays[array][at] = f32::INFINITY;
        check_on(axes, &arrays);
        arrays[0].iter_mut().filter(|it| it.abs() < 2.0).for_each(|it| *it = f32::NAN);
        check_on(axes, &arrays);
    }
}

fn axis() -> impl Strategy<Value = Axis> {
    let stride = || select(vec![0, 0, 0, 1, 1, -1, 2, 3, 5, 15, -15, 25, 125]);
    (prop_oneof![5 => 0..7_usize, 1 => 7..40_usize], [stride(), stride(), stride()])
        .prop_map(|(extent, strides)| Axis { extent, strides })
}

/// Axes of dense arrays: each array has its own order of them, and may skip elements or run backwards.
fn dense_axes() -> impl Strategy<Value = Vec<Axis>> {
    let extent = prop_oneof![1..5_usize, 1..20_usize, 1..90_usize, select(vec![16, 32, 64, 130])];
    let owners = select(vec![0b011, 0b011, 0b101, 0b101, 0b110, 0b110, 0b111]);
    let place = || (any::<u8>(), select(vec![1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2, -1_isize]));
    let axes = prop::collection::vec((extent, owners, [place(), place(), place()]), 2..6);
    let small =
        axes.prop_filter("small", |axes| axes.iter().map(|it| it.0).product::<usize>() < 1 << 18);
    small.prop_map(|chosen| {
        let mut axes: Vec<_> = chosen.iter().map(|it| Axis::new(it.0, [0; 3])).collect();
        for array in 0..3 {
            let mut own: Vec<_> =
                (0..axes.len()).filter(|&at| chosen[at].1 >> array & 1 == 1).collect();
            own.sort_by_key(|&at| chosen[at].2[array].0);
            let mut span = 1;
            for at in own {
                axes[at].strides[array] = span * chosen[at].2[array].1;
                span = axes[at].strides[array].abs() * axes[at].extent as isize;
            }
        }
        axes
    })
}

/// A convolution and both its transposes.
fn convolutions(
    [images, channels, filters, rows, columns, side, step]: [usize; 7],
) -> [Vec<Axis>; 3] {
    let [height, width] = [rows, columns].map(|it| (it - 1) * step + side);
    let extents = [images, filters, channels, rows, columns, side, side];
    let image = [channels * height * width, 0, height * width, step * width, step, width, 1];
    let filter = [0, channels * side * side, side * side, 0, 0, side, 1];
    let output = [filters * rows * columns, rows * columns, 0, columns, 1, 0, 0];
    [[image, filter, output], [output, image, filter], [output, filter, image]]
        .map(|arrays| (0..7).map(|at| Axis::new(extents[at], arrays.map(|it| it[at]))).collect())
}

/// A matrix product, with each of its three matrices by rows and by columns.
fn products([rows, depth, columns]: [usize; 3]) -> [Vec<Axis>; 8] {
    std::array::from_fn(|turned| {
        let strides = |array: usize, down, across| {
            if turned >> array & 1 == 0 { [across, 1] } else { [1, down] }
        };
        let [lhs, rhs, sum] =
            [strides(0, rows, depth), strides(1, depth, columns), strides(2, rows, columns)];
        vec![
            Axis::new(rows, [lhs[0], 0, sum[0]]),
            Axis::new(depth, [lhs[1], rhs[0], 0]),
            Axis::new(columns, [0, rhs[1], sum[1]]),
        ]
    })
}

/// Contractions with several blocks or threads along each side.
fn large() -> impl Iterator<Item = Vec<Axis>> {
    let shapes = [
        [130, 131, 129],
        [2200, 9, 70],
        [3, 70, 2100],
        [33, 1100, 70],
        [530, 1030, 17],
        [20, 5000, 17],
        [900, 700, 1],
    ];
    let images = [
        [12, 2, 3, 28, 28, 3, 1],
        [9, 7, 20, 15, 17, 3, 2],
        [1, 130, 18, 20, 18, 3, 1],
        [23, 16, 9, 14, 14, 3, 1],
        [3, 8, 5, 47, 50, 2, 1],
    ];
    let columns = vec![Axis::new(9001, [1; 3]), Axis::new(70, [9001, 9001, 0])];
    let products = shapes.into_iter().flat_map(products);
    products.chain(images.into_iter().flat_map(convolutions)).chain([columns])
}

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn any_strides(axes in prop::collection::vec(axis(), 0..5)) {
        check(&axes);
    }

    #[test]
    fn dense_arrays_in_any_order(axes in dense_axes()) {
        check(&axes);
    }

    #[test]
    fn marks_arrive_where_a_contraction_adds(
        axes in prop::collection::vec(axis(), 0..6),
        widening in prop::sample::select(vec![1, 1, 7]),
        period in prop::sample::select(vec![1, 2, 3, 17, 60]),
        is_sparse: bool,
    ) {
        let mut axes = axes;
        axes.first_mut().into_iter().for_each(|axis| axis.extent *= widening);
        let extents = [0, 1, 2].map(|array| extent(&axes, array));
        let present: Vec<_> = (0..extents[0].1).map(|at| i8::from((at % period == 0) == is_sparse)).collect();
        let mut marks: Vec<_> = (0..extents[2].1).map(|at| i8::from(at % 11 == 5)).collect();
        let floats = |bytes: &[i8]| bytes.iter().map(|&byte| f32::from(byte)).collect::<Vec<_>>();
        let (mut counts, ones) = (floats(&marks), vec![1.0; extents[1].1]);
        by_definition(&axes, extents.map(|it| it.0 as isize), [&floats(&present), &ones], &mut counts);
        spread(&axes, (&present, extents[0].0), (&mut marks, extents[2].0));
        prop_assert_eq!(marks, counts.iter().map(|&count| i8::from(count > 0.0)).collect::<Vec<_>>());
    }
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn any_convolution(shape in [1..4_usize, 1..20, 1..20, 1..9, 1..36, 1..4, 1..4]) {
        convolutions(shape).iter().for_each(|axes| check(axes));
    }

    #[test]
    fn an_infinity_in_a_convolution(shape in [1..3_usize, 1..9, 1..9, 1..6, 1..20, 1..4, 1..4], at: [usize; 2]) {
        convolutions(shape).iter().for_each(|axes| check_infinities(axes, at));
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn an_infinity_in_any_arrays(axes in prop_oneof![dense_axes(), prop::collection::vec(axis(), 0..5)], at: [usize; 2]) {
        check_infinities(&axes, at);
    }
}

#[test]
fn large_products() {
    large().for_each(|axes| check(&axes));
}

#[test]
fn the_bits_do_not_depend_on_the_threads() {
    let pools =
        [1, 2, 3, 7].map(|size| ThreadPoolBuilder::new().num_threads(size).build().unwrap());
    for axes in large() {
        let arrays = arrays(&axes).map(|array| array.iter().map(|it| it.exp() - 4.0).collect());
        let sums = pools.each_ref().map(|pool| pool.install(|| run::<f32>(&axes, &arrays, false)));
        assert!(sums.iter().all(|sum| *sum == sums[0]), "{axes:?}");
    }
}

#[test]
#[should_panic = "out of bounds"]
fn a_position_out_of_bounds_panics() {
    contract(&[Axis::new(3, [1, 1, 0])], (&[0.0; 3], 1), (&[0.0; 3], 0), (&mut [0.0_f64], 0));
}

#[test]
#[should_panic = "out of bounds"]
fn a_position_that_overflows_panics() {
    let axes = [Axis::new(5, [1 << (usize::BITS - 2), 0, 0]), Axis::new(usize::MAX, [0, 1, 1])];
    contract(&axes, (&[0.0; 3], 0), (&[0.0; 3], 0), (&mut [0.0_f64], 0));
}
