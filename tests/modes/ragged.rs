//! Rows that differ in length: as parameters, captures, variables and results.

use crate::jacobian_of;
use dxir::{
    Flat, compile, differentiable, grad, grad_into, hessian, hvp, jacobian, jvp, opaque,
    value_and_grad, vjp, vmap,
};
use std::cell::Cell;
use support::values::{inner, scrambled, with_floats};
use support::{agree, check_slice, near, numbers, panic_of};

#[differentiable]
mod net {
    #[derive(Clone, Debug, PartialEq)]
    pub struct Layer {
        pub w: Vec<Vec<f64>>,
        pub b: Vec<f64>,
        pub gain: f64,
    }

    #[derive(Clone, Debug, PartialEq)]
    pub struct Mlp {
        pub layers: Vec<Layer>,
    }

    impl Layer {
        pub fn apply(&self, x: &[f64]) -> Vec<f64> {
            let dot = |row: &[f64]| row.iter().zip(x).map(|(w, x)| w * x).sum::<f64>();
            self.w.iter().zip(&self.b).map(|(row, b)| (self.gain * dot(row) + b).tanh()).collect()
        }
    }

    impl Mlp {
        pub fn loss(&self, x: &[f64]) -> f64 {
            let mut h = x.to_vec();
            for layer in &self.layers {
                h = layer.apply(&h);
            }
            h.iter().map(|y| y * y).sum()
        }

        pub fn activations(&self, x: &[f64]) -> Vec<Vec<f64>> {
            let mut acts = vec![x.to_vec()];
            for layer in &self.layers {
                let h = layer.apply(&acts[acts.len() - 1]);
                acts.push(h);
            }
            acts
        }
    }
}
use net::{Layer, Mlp};

fn rows(lengths: &[usize]) -> Vec<Vec<f64>> {
    scrambled(&lengths.iter().map(|&length| vec![0.0; length]).collect(), 0.0)
}

fn mlp(sizes: &[usize]) -> Mlp {
    let layer =
        |n: &[usize]| Layer { w: vec![vec![0.0; n[0]]; n[1]], b: vec![0.0; n[1]], gain: 0.0 };
    scrambled(&Mlp { layers: sizes.windows(2).map(layer).collect() }, 0.0)
}

/// No rows, empty rows, even rows and others.
const SHAPES: [&[usize]; 6] = [&[], &[0], &[3, 3], &[2, 0, 1], &[0, 4], &[1, 19, 0, 7, 2]];

/// Asserts that a value and a gradient are those of `plain`, and that the gradient has the shape of
/// the point.
#[track_caller]
fn check<T: Flat + Clone + PartialEq + std::fmt::Debug>(
    (value, gradient): (f64, T),
    plain: impl Fn(&T) -> f64,
    point: &T,
) {
    assert_eq!(&with_floats(&gradient, &point.to_flat()), point);
    agree(
        (value, gradient.to_flat()),
        |floats| plain(&with_floats(point, floats)),
        &point.to_flat(),
    );
}

#[test]
fn layers_of_different_sizes_in_every_mode() {
    let x = [0.4, -0.9, 1.3];
    macro_rules! all {
        ($f:expr) => {
            (value_and_grad!($f), grad_into!($f), jvp!($f), hvp!($f), $f)
        };
    }
    let (both, into, forward, product, plain) = all!(|net: &Mlp| net.loss(&x));
    for net in [&[3][..], &[3, 3, 3], &[3, 9, 2, 5, 1]].map(mlp) {
        let (value, gradient) = both(&net);
        check((value, gradient.clone()), plain, &net);
        let mut buffer = net.clone();
        check((into(&net, &mut buffer), buffer), plain, &net);

        let direction = Vec::from_iter(net.to_flat().iter().map(|x| (5.0 * x).cos()));
        let along = with_floats(&net, &direction);
        near([&forward(&net, &along).1], [&inner(&gradient, &along)], 1e-12);
        let moved = |t: &[f64]| {
            let floats = net.to_flat().into_iter().zip(&direction).map(|(x, v)| x + t[0] * v);
            both(&with_floats(&net, &Vec::from_iter(floats))).1.to_flat()
        };
        near(&product(&net, &along).to_flat(), &jacobian_of(moved, &[0.0]), 1e-7);
    }
}

#[test]
fn a_result_has_rows_of_their_own_lengths() {
    let x = [0.4, -0.9, 1.3];
    macro_rules! all {
        ($f:expr) => {
            (compile!($f), jvp!($f), vjp!($f), $f)
        };
    }
    let (compiled, forward, reverse, plain) = all!(|net: &Mlp| net.activations(&x));
    for net in [&[3][..], &[3, 0, 2], &[3, 9, 2, 5]].map(mlp) {
        let (value, weights) = (compiled(&net), scrambled(&plain(&net), 0.0));
        assert_eq!(with_floats(&value, &weights.to_flat()), weights);
        near(&value.to_flat(), &plain(&net).to_flat(), 1e-14);
        let (value, gradient) = reverse(&net, &weights);
        near([&inner(&forward(&net, &net).1, &weights)], [&inner(&gradient, &net)], 1e-12);
        check((inner(&value, &weights), gradient), |net| inner(&plain(net), &weights), &net);
    }
    let message = panic_of(|| reverse(&mlp(&[3, 2]), &rows(&[2, 3])));
    assert_eq!(message, "the cotangent has length 2 where its result has length 3");
}

#[test]
fn matrices_take_the_floats_row_by_row() {
    let plain = |m: &[Vec<f64>]| m.iter().map(|row| row.iter().product()).collect::<Vec<f64>>();
    let found = jacobian!(|m: &[Vec<f64>]| {
        m.iter().map(|row| row.iter().product()).collect::<Vec<f64>>()
    });
    for point in SHAPES.map(rows) {
        let expected = jacobian_of(|floats| plain(&with_floats(&point, floats)), &point.to_flat());
        assert_eq!(found(&point).dim(), (point.len(), point.flat_len()));
        near(&found(&point), &expected, 1e-8);
    }
    let second = hessian!(|m: &[Vec<f64>]| m[0][0] * m[0][0] * m[1][1]);
    let expected = [[10.0, 0.0, 4.0], [0.0; 3], [4.0, 0.0, 0.0]];
    near(&second(&[vec![2.0], vec![3.0, 5.0]]), expected.as_flattened(), 0.0);
}

#[test]
fn each_row_has_its_own_bounds() {
    macro_rules! all {
        ($f:expr) => {
            (grad_into!($f), jvp!($f))
        };
    }
    let (into, forward) = all!(|m: &[Vec<f64>], j: usize| m[0][j] * m[1].len() as f64);
    let (m, mut buffer) = (rows(&[1, 3]), rows(&[1, 3]));
    assert_eq!(into(&m, 0, &mut buffer), 3.0 * m[0][0]);
    assert_eq!(buffer, [vec![3.0], vec![0.0; 3]]);
    let message = panic_of(|| into(&m, 1, &mut buffer));
    assert_eq!(message, "index out of bounds: the len is 1 but the index is 1");
    assert!(buffer.to_flat().iter().all(|slope| slope.is_nan()));

    let message = panic_of(|| into(&m, 0, &mut rows(&[1, 2])));
    assert_eq!(message, "`m` has length 3, but the buffer for its gradient has length 2");
    for tangent in [rows(&[3, 1]), rows(&[3, 3])] {
        let message = panic_of(|| forward(&m, 0, &tangent));
        assert_eq!(message, "the tangent has length 3 where its parameter has length 1");
    }
}

#[test]
fn captures_have_rows_of_any_length() {
    let neighbours: Vec<Vec<usize>> = vec![vec![1, 2, 3], vec![], vec![0], vec![2, 2]];
    let groups = [vec![(0.5, true)], vec![], vec![(1.5, false), (-2.0, true)]];
    let lengths = rows(&[2, 5]);
    check_slice!(
        |v: &[f64]| {
            let groups: &[Vec<(f64, bool)>] = &groups;
            let mut energy = v[0] * lengths[1].len() as f64 + lengths[0][0];
            for i in 0..neighbours.len() {
                for &j in &neighbours[i] {
                    energy += (v[i] - v[j]).powi(2) * v[j];
                }
            }
            for (group, effect) in groups.iter().zip(v) {
                energy +=
                    group.iter().filter(|it| it.1).map(|it| (it.0 * effect).sin()).sum::<f64>();
            }
            energy
        },
        numbers(4, 0.0),
    );
    let count = grad!(|x: f64, m: &[Vec<f64>]| x * m[1].len() as f64, wrt = [x]);
    assert_eq!(count(1.0, &lengths), 5.0);
}

/// Checks closures of some rows, in reverse and in forward mode.
macro_rules! check_rows {
    ($($f:expr),+ $(,)?) => {$(
        let (both, forward, plain) = (value_and_grad!($f), jvp!($f), $f);
        for point in SHAPES.map(rows) {
            let (value, gradient) = both(&point);
            near([&forward(&point, &point).1], [&inner(&gradient, &point)], 1e-11);
            check((value, gradient), |point| plain(point), &point);
        }
    )+};
}

/// A number that tells where each float is.
#[differentiable]
fn digest(m: &[Vec<f64>]) -> f64 {
    let mut digest = 0.0;
    for row in m {
        digest = 0.9 * digest + row.iter().fold(0.3, |sum, x| 0.8 * sum + x.sin());
    }
    digest
}

#[test]
fn rows_are_built_replaced_and_grown() {
    check_rows!(
        |m: &[Vec<f64>]| {
            let mut t: Vec<Vec<f64>> = (0..m.len()).map(|i| vec![1.0; i + 1]).collect();
            for i in 1..m.len() {
                for j in 1..=i {
                    t[i][j] = t[i - 1][j - 1] * m[i].iter().sum::<f64>() + t[i][j - 1];
                }
            }
            digest(&t)
        },
        |m: &[Vec<f64>]| {
            let mut buckets = vec![Vec::new(); 3];
            for (i, x) in m.iter().flatten().enumerate() {
                buckets[i * i % 3].push(x * x);
                if *x < -0.5
                    && let Some(last) = buckets[0].pop()
                {
                    buckets[2].push(last * x);
                }
            }
            digest(&buckets)
        },
        |m: &[Vec<f64>]| {
            let mut t = m.to_vec();
            t.reverse();
            for i in 1..t.len() {
                if t[i].len() < 2 {
                    t[i] = t[i - 1].clone();
                } else {
                    t[i] = t[i].windows(2).map(|pair| pair[0] * pair[1]).collect();
                }
            }
            let last = t.pop().unwrap_or(vec![0.5]);
            t.push(Vec::new());
            t.iter_mut().for_each(|row| row.extend_from_slice(&last));
            digest(&t[t.len() / 2..])
        },
    );
}

#[test]
fn rows_nest_in_arrays_tuples_and_options() {
    check_rows!(|m: &[Vec<f64>]| {
        let mut cube = Vec::new();
        for row in m.iter().filter(|row| row.len() != 1) {
            let parts: Vec<_> = row.chunks(3).map(|part| part.to_vec()).collect();
            cube.push((row.first().map(|x| vec![*x; 2]), [parts, vec![row.clone()]]));
        }
        let mut sum = 0.0;
        for (first, sides) in &mut cube {
            sides[1][0].push(0.25);
            sides[0].push(first.clone().unwrap_or(Vec::new()));
        }
        for (_, [left, right]) in &cube {
            sum = 0.7 * sum + digest(left) * digest(right);
        }
        sum
    });
    let both = grad!(|a: &[f64], b: &[f64]| [a, b].iter().map(|v| v[v.len() - 1]).product::<f64>());
    assert_eq!(both(&[2.0], &[1.0, 3.0]), (vec![3.0], vec![0.0, 2.0]));
}

#[test]
fn rows_pass_through_recursion_and_inner_macros() {
    #[differentiable]
    fn subtree(children: &[Vec<usize>], v: &[f64], node: usize, log: &mut Vec<Vec<f64>>) -> f64 {
        let mut parts = Vec::new();
        for &child in &children[node] {
            parts.push(subtree(children, v, child, log));
        }
        let value = v[node] * parts.iter().sum::<f64>().cos();
        log.push(parts);
        value
    }
    let children = vec![vec![1, 2, 3], vec![], vec![4], vec![], vec![]];
    check_slice!(
        |v: &[f64]| {
            let mut log = Vec::new();
            subtree(&children, v, 0, &mut log) + digest(&log)
        },
        numbers(5, 0.0),
    );

    // The gradient of Σ x³ is 3x².
    let outer = value_and_grad!(|m: &[Vec<f64>]| {
        let cubes = grad!(|m: &[Vec<f64>]| m.iter().flatten().map(|x| x * x * x).sum::<f64>());
        digest(&cubes(&m[m.len() / 2..]))
    });
    let plain = |m: &Vec<Vec<f64>>| {
        let slopes = |row: &Vec<f64>| row.iter().map(|x| 3.0 * x * x).collect();
        digest(&Vec::from_iter(m[m.len() / 2..].iter().map(slopes)))
    };
    SHAPES.map(rows).iter().for_each(|point| check(outer(point), plain, point));
}

#[test]
fn rows_move_as_in_rust() {
    macro_rules! both {
        ($f:expr) => {
            (compile!($f), $f)
        };
    }
    let (compiled, plain) = both!(|m: &[Vec<f64>]| {
        let (mut t, mut spare) = (m.to_vec(), vec![9.0]);
        t.resize(3, vec![8.0]);
        std::mem::swap(&mut t[0], &mut spare);
        let old = std::mem::replace(&mut t[2], spare);
        t[1].resize(old.len() + 1, 0.5);
        t.push(old);
        t.iter().map(|row| (!row.is_empty()).then(|| row.clone())).collect::<Vec<_>>()
    });
    for point in SHAPES.map(rows) {
        assert_eq!(compiled(&point), plain(&point));
    }
}

#[test]
fn rows_are_written_back() {
    let f = compile!(|x: f64, log: &mut Vec<Vec<f64>>, pair: &mut [Vec<u8>; 2]| {
        log[0].push(x);
        log.push(vec![x; pair[1].len()]);
        pair.swap(0, 1);
    });
    let (mut log, mut pair) = (vec![vec![1.0], vec![]], [vec![7], vec![8, 9, 10]]);
    f(2.0, &mut log, &mut pair);
    assert_eq!(log, [vec![1.0, 2.0], vec![], vec![2.0; 3]]);
    assert_eq!(pair, [vec![8, 9, 10], vec![7]]);
}

#[test]
fn the_items_of_a_batch_have_their_own_lengths() {
    let both = vmap!(value_and_grad!(|v: &[f64], k: f64| k * v.iter().sum::<f64>(), wrt = [v]));
    let found = both(&[vec![1.0, 2.0], vec![], vec![4.0]], &[2.0, 3.0, 5.0]);
    assert_eq!(found, (vec![6.0, 0.0, 20.0], vec![vec![2.0, 2.0], vec![], vec![5.0]]));

    let repeat = vmap!(|x: f64, n: usize| vec![x; n]);
    assert_eq!(repeat(&[1.0, 2.0], &[1, 1]), [[1.0], [2.0]]);
    assert_eq!(repeat(&[1.0, 2.0], &[0, 2]), [vec![], vec![2.0; 2]]);

    let calls = Cell::new(0);
    let count = || f64::from(calls.replace(calls.get() + 1));
    let sum = grad!(|v: &[f64]| {
        let scale = v[0] + opaque!(count());
        scale * vmap!(|x: f64, n: usize| vec![x; n])(v, &[1, 2])[1][1]
    });
    assert_eq!((sum(&[3.0, 5.0]), calls.get()), (vec![5.0, 3.0], 1));

    let second = vmap!(hessian!(|v: &[f64]| v[0] * v[0]));
    assert_eq!(second(&rows(&[1, 1]))[1][[0, 0]], 2.0);
    assert_eq!(second(&rows(&[1, 2]))[1], dxir::ndarray::array![[2.0, 0.0], [0.0, 0.0]]);
}
