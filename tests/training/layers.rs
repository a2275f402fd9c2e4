//! Each layer, plain and compiled in both modes, against loops over indices.

use crate::{Batch, Class, Hidden, Input, Position, Token};
use dxir::nn::{Attention, Conv2d, Dense, Embedding, LayerNorm, Random};
use dxir::tensor::Unnamed;
use dxir::{Flat, Tensor, differentiable, jvp, vjp};
use support::values::{check, sample, scrambled, with_floats};

#[differentiable]
type Sequences = Tensor<f64, (Batch, Position, Hidden)>;

/// Checks a closure at a layer and its input.
macro_rules! layer {
    ($at:expr, $closure:expr, $oracle:expr $(,)?) => {{
        let (reverse, forward) = (vjp!($closure), jvp!($closure));
        for at in $at {
            // A gradient has 0 for a layer's settings.
            let pull = |x: &_, weights: &_| {
                let (value, slopes) = reverse(x, weights);
                (value, with_floats(x, &slopes.to_flat()))
            };
            check(&scrambled(&at, 0.3), $closure, $oracle, pull, &forward);
        }
    }};
}

fn random() -> Random {
    Random::new(0)
}

fn sum(count: usize, term: impl Fn(usize) -> f64) -> f64 {
    (0..count).map(term).sum()
}

fn sequences(shape: [usize; 3]) -> Sequences {
    sample((Batch, Position, Hidden), shape, 0.0)
}

fn affine(layer: &Dense<f64, Hidden, Hidden>, x: &Sequences) -> Sequences {
    let [items, length, width] = x.shape();
    Tensor::from_fn(Default::default(), [items, length, layer.bias.len()], |[n, p, o]| {
        layer.bias[[o]] + sum(width, |i| x[[n, p, i]] * layer.weight[[i, o]])
    })
}

#[test]
fn dense() {
    layer!(
        [[2, 3, 5], [1, 1, 1], [0, 2, 3]]
            .map(|it| (Dense::new(it[2], 3, &mut random()), sequences(it))),
        |it: &(Dense<f64, Hidden, Hidden>, Sequences)| it.0.forward(&it.1),
        |(layer, x)| affine(layer, x),
    );
}

#[differentiable]
type Images = Tensor<f64, (Unnamed, Unnamed, Unnamed, Unnamed)>;

/// Without names, a bias could be taken for that of the columns, which are as many here.
#[test]
fn convolution() {
    let case = |(stride, padding)| {
        let layer = Conv2d { stride, padding, ..Conv2d::new(2, 3, [3, 2], &mut random()) };
        (layer, sample(Default::default(), [2, 2, 5, 4], 0.0))
    };
    layer!(
        [(1, 0), (2, 1)].map(case),
        |it: &(Conv2d<f64, Unnamed, Unnamed>, Images)| it.0.forward(&it.1),
        |(Conv2d { weight, bias, stride, padding }, x)| {
            let count = |size: usize, filter: usize| (size + 2 * padding - filter) / stride + 1;
            Tensor::from_fn(Default::default(), [2, 3, count(5, 3), count(4, 2)], |[n, o, r, c]| {
                let term = |i, down, across| {
                    let [row, column] = [r * stride + down, c * stride + across]
                        .map(|it: usize| it.wrapping_sub(*padding));
                    x.as_array().get([n, i, row, column]).unwrap_or(&0.0)
                        * weight[[o, i, down, across]]
                };
                bias[[o]] + sum(2, |i| sum(3, |down| sum(2, |across| term(i, down, across))))
            })
        },
    );
}

#[test]
fn embedding() {
    let tokens = Tensor::from_vec((Batch, Position), [2, 3], vec![4_usize, 0, 4, 1, 1, 4]);
    layer!(
        [Embedding::new(5, 3, &mut random())],
        |layer: &Embedding<f64, Token, Hidden>| layer.forward(&tokens),
        |layer| Tensor::from_fn(Default::default(), [2, 3, 3], |[n, p, h]| layer.weight
            [[tokens[[n, p]], h]]),
    );
}

#[test]
fn layer_norm() {
    layer!(
        [(LayerNorm::new(4), sequences([2, 4, 3]))],
        |it: &(LayerNorm<f64, Position>, Sequences)| it.0.forward(&it.1),
        |(layer, x)| Tensor::from_fn(Default::default(), x.shape(), |[n, p, h]| {
            let mean = sum(4, |p| x[[n, p, h]]) / 4.0;
            let variance = sum(4, |p| (x[[n, p, h]] - mean).powi(2)) / 4.0;
            (x[[n, p, h]] - mean) / (variance + 1e-5).sqrt() * layer.weight[[p]] + layer.bias[[p]]
        }),
    );
}

#[test]
fn attention() {
    let case = |(heads, is_causal, length, reach)| {
        let layer = Attention { is_causal, ..Attention::new(6, heads, &mut random()) };
        (layer, sequences([2, length, 6]), sequences([2, reach, 6]))
    };
    layer!(
        [(2, false, 3, 5), (3, true, 4, 4), (1, true, 1, 1)].map(case),
        |it: &(Attention<f64, Hidden>, Sequences, Sequences)| it.0.attend(&it.1, &it.2),
        |(layer, x, seen)| {
            let (q, k, v) =
                (affine(&layer.query, x), affine(&layer.key, seen), affine(&layer.value, seen));
            let size = 6 / layer.heads;
            let mixed = Tensor::from_fn((Batch, Position, Hidden), x.shape(), |[n, p, h]| {
                let (first, reach) =
                    (h / size * size, if layer.is_causal { p + 1 } else { seen.shape()[1] });
                let score = |s| sum(size, |f| q[[n, p, first + f]] * k[[n, s, first + f]]);
                let power = |s| (score(s) / (size as f64).sqrt()).exp();
                sum(reach, |s| power(s) * v[[n, s, h]]) / sum(reach, power)
            });
            affine(&layer.output, &mixed)
        },
    );
}

#[test]
fn initial_weights_have_their_spread() {
    let moments = |floats: Vec<f64>| {
        [1, 2].map(|power| sum(floats.len(), |at| floats[at].powi(power)) / floats.len() as f64)
    };
    let random = &mut random();
    for (floats, variance) in [
        (Dense::<f32, Input, Class>::new(100, 200, random).to_flat(), 1.0 / 300.0),
        (Conv2d::<f64, Input, Class>::new(10, 200, [5, 2], random).to_flat(), 1.0 / 300.0),
        (Embedding::<f32, Token, Class>::new(100, 200, random).to_flat(), 1.0),
        (Attention::<f32, Hidden>::new(150, 2, random).key.weight.to_flat(), 1.0 / 300.0),
    ] {
        let [mean, square] = moments(floats);
        assert!(
            mean.powi(2) < 1e-3 * variance && (square / variance - 1.0).abs() < 0.04,
            "{mean} {square}"
        );
    }
}
