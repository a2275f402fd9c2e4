//! `zip_floats`, in plain Rust and compiled.

use crate::{Hidden, Input};
use dxir::ndarray::Array2;
use dxir::{Flat, Float, Floats, Tensor, compile, differentiable, grad, zip_floats};
use support::panic_of;
use support::values::{sample, scrambled};

#[differentiable]
#[derive(Clone, Debug, PartialEq)]
enum Gate {
    Open,
    Leaky(f64),
}

#[differentiable]
#[derive(Clone, Debug, PartialEq)]
struct Part {
    matrix: Array2<f64>,
    list: Vec<f64>,
    count: usize,
}

#[differentiable]
#[derive(Clone, Debug, PartialEq)]
struct Whole {
    tensor: Tensor<f64, (Input, Hidden)>,
    parts: Vec<Part>,
    pair: (f64, [f64; 2]),
    gates: (Gate, Gate),
    scale: Option<f64>,
}

fn whole(seed: f64) -> Whole {
    let part =
        |rows, count| Part { matrix: Array2::zeros((rows, 3)), list: vec![0.0; count], count };
    let blank = Whole {
        tensor: sample((Input, Hidden), [3, 7], 0.0),
        parts: vec![part(2, 0), part(0, 5), part(9, 1)],
        pair: (0.0, [0.0; 2]),
        gates: (Gate::Open, Gate::Leaky(0.0)),
        scale: Some(0.0),
    };
    scrambled(&blank, seed)
}

/// Its result tells the order of the visits.
#[differentiable]
fn mix<T: Float, M: Floats<T>>(a: &mut M, b: &M, c: &mut M) {
    let mut place = T::of(0.0);
    zip_floats((a, b, c), |(a, b, c)| {
        (*a, *c) = (*c - *b, *a + place);
        place += T::of(1.0);
    });
}

#[test]
fn every_float_is_visited_once_and_shapes_must_agree() {
    let compiled = compile!(|a: &mut Whole, b: &Whole, c: &mut Whole| mix(a, b, c));
    for run in [&compiled as &dyn Fn(&mut Whole, &Whole, &mut Whole), &mix] {
        // Parts of several sizes, of one size, and none.
        for kept in [[0, 1, 2].as_slice(), &[2, 2], &[]] {
            let [mut a, b, mut c] = [1.0, 2.0, 3.0].map(whole).map(|it| Whole {
                parts: kept.iter().map(|&at| it.parts[at].clone()).collect(),
                ..it
            });
            let [old_a, old_b, old_c] = [&a, &b, &c].map(Flat::to_flat);
            run(&mut a, &b, &mut c);
            let places = 0..old_a.len();
            assert_eq!(a.to_flat(), Vec::from_iter(places.clone().map(|at| old_c[at] - old_b[at])));
            assert_eq!(c.to_flat(), Vec::from_iter(places.map(|at| old_a[at] + at as f64)));
            assert_eq!(scrambled(&a, 0.0), scrambled(&b, 0.0));
        }

        let changes: [(fn(&mut Whole), _); 6] = [
            (|it| it.tensor = sample((Input, Hidden), [7, 3], 0.0), "tensor"),
            (|it| it.parts[2].list.push(0.0), "list"),
            (|it| it.parts[2].matrix = Array2::zeros((3, 9)), "matrix"),
            (|it| it.parts.truncate(2), "parts"),
            (|it| it.gates.1 = Gate::Open, "gates.1"),
            (|it| it.scale = None, "scale"),
        ];
        for (change, field) in changes {
            let [mut a, mut b, mut c] = [1.0, 2.0, 3.0].map(whole);
            change(&mut b);
            let message = panic_of(|| run(&mut a, &b, &mut c));
            assert!(message.contains("the values differ") && message.contains(field), "{message}");
            for (found, old) in [(a, whole(1.0)), (c, whole(3.0))] {
                // A compiled function may mark what it writes in place as lost.
                let is_lost = found.tensor.to_vec().iter().all(|x| x.is_nan());
                let tensor = if is_lost { old.tensor.clone() } else { found.tensor };
                assert_eq!(Whole { tensor, ..found }, old);
            }
        }
    }
}

#[differentiable]
fn clip<T: Float, M: Floats<T>>(slopes: &mut M, limit: T) {
    let mut squares = T::of(0.0);
    zip_floats((&*slopes,), |(slope,)| squares += *slope * *slope);
    let scale = (limit / squares.sqrt()).min(T::of(1.0));
    zip_floats((slopes,), |(slope,)| *slope = *slope * scale);
}

#[test]
fn slices_locals_and_captures() {
    let mut slopes = [1.0_f32, 6.0, 8.0];
    compile!(|slopes: &mut [f32]| {
        let (head, tail) = slopes.split_at_mut(2);
        zip_floats((&mut head[1..], &*tail), |(a, b)| *a -= b);
    })(&mut slopes);
    assert_eq!(slopes, [1.0, -2.0, 8.0]);

    let mut pair = [6.0_f32, 8.0];
    compile!(|pair: &mut [f32; 2]| clip(pair, 5.0))(&mut pair);
    assert_eq!(pair, [3.0, 4.0]);

    let weights = (2.0, [3.0, 4.0]);
    let slope = grad!(|x: f64| {
        let mut local = (x, [x * x, 1.0]);
        zip_floats((&mut local, &weights), |(own, weight)| *own *= weight);
        local.0 + local.1[0] + local.1[1]
    });
    assert_eq!(slope(5.0), 32.0);
}

#[test]
fn it_has_a_derivative() {
    let slopes = grad!(|x: &Whole| {
        let (mut cubes, mut sum) = (x.clone(), 0.0);
        zip_floats((&mut cubes, x), |(cube, x)| *cube *= x * x);
        dxir::zip_floats((&cubes,), |(cube,)| sum += cube);
        sum
    });
    let x = whole(1.0);
    support::values::near(
        &slopes(&x).to_flat(),
        &x.to_flat().iter().map(|x| 3.0 * x * x).collect(),
        1e-14,
    );
}

/// Only the bound tells that `T` is `f32`, in which the sum rounds to 1.
#[differentiable]
fn nudged<T: Float, M: Floats<T>>(_: &M) -> f64 {
    T::widen(T::of(1.0) + T::of(1e-10))
}

#[test]
fn the_bound_gives_the_type_of_the_floats() {
    assert_eq!(compile!(|x: &[f32; 2]| nudged(x))(&[0.0; 2]), 1.0);
    assert_eq!(compile!(|x: &[f64; 2]| nudged(x))(&[0.0; 2]), 1.0 + 1e-10);
}

#[test]
fn arrays_of_any_strides_go_by_index() {
    let mut a = Array2::from_shape_fn((2, 3), |(i, j)| (10 * i + j) as f32);
    let b = Array2::from_shape_fn((3, 2), |(j, i)| (10 * i + j) as f32).reversed_axes();
    let subtract =
        compile!(|a: &mut Array2<f32>, b: &Array2<f32>| zip_floats((a, b), |(a, b)| *a -= b));
    zip_floats((&mut a, &b), |(a, b)| *a += b);
    subtract(&mut a, &b);
    assert_eq!(a, b);
}
