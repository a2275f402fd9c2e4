//! Whole networks, in marked structs and generic helpers.

use crate::{Batch, Column, Row};
use dxir::{Flat, Float, Tensor, axes, compile, differentiable, grad, silu, value_and_grad};
use model::{Block, Class, Dense, Hidden, Position, Token};
use support::differences;
use support::values::{is_gradient, near, sample, with_floats};

#[differentiable]
mod model {
    use crate::Batch;
    use dxir::tensor::{Axes, Axis};
    use dxir::{Float, Tensor, axes, silu};

    axes!(Position, Key, Hidden, Head, Feature, Token, Class);

    #[derive(Clone, Debug)]
    pub struct Dense<T: Float, In: Axis, Out: Axis> {
        pub weight: Tensor<T, (In, Out)>,
        pub bias: Tensor<T, (Out,)>,
    }

    impl<T: Float, In: Axis, Out: Axis> Dense<T, In, Out> {
        pub fn apply<A: Axis, B: Axis>(&self, x: &Tensor<T, (A, B, In)>) -> Tensor<T, (A, B, Out)> {
            x.dot(&self.weight) + &self.bias
        }
    }

    #[derive(Clone, Debug)]
    pub struct Block {
        pub embedding: Tensor<f64, (Token, Hidden)>,
        pub heads: Tensor<f64, (Hidden, Head, Feature)>,
        pub output: Dense<f64, Hidden, Class>,
    }

    impl Block {
        pub fn loss(&self, tokens: &Tensor<usize, (Batch, Position)>) -> f64 {
            let (x, length) = (self.embedding.gather(Token, tokens), tokens.len_of(Position));
            let queries = x.layer_norm(Hidden, 0.1).dot(&self.heads);
            let keys = queries.rename(Position, Key);
            let is_past = Tensor::from_fn((Position, Key), [length, length], |[i, j]| j <= i);
            let scores = queries.contract(&keys, (Batch, Head, Position, Key));
            let weights = scores.select(&is_past, f64::NEG_INFINITY).softmax(Key);
            let mixed = weights.contract(&keys, (Batch, Position, Head, Feature));
            let x = x + mixed.contract(&self.heads, (Batch, Position, Hidden)).map(silu);
            self.output.apply(&x).cross_entropy(Class, tokens).mean()
        }
    }

    pub fn descend<T: Float, A: Axes>(weight: &mut Tensor<T, A>, slope: &Tensor<T, A>, rate: T) {
        *weight -= slope * rate;
    }
}

#[test]
fn a_transformer_block() {
    let block = Block {
        embedding: sample((Token, Hidden), [3, 5], 0.0),
        heads: sample(Default::default(), [5, 2, 3], 1.0),
        output: Dense {
            weight: sample((Hidden, Class), [5, 3], 2.0),
            bias: sample((Class,), [3], 3.0),
        },
    };
    let tokens = Tensor::from_vec((Batch, Position), [2, 3], vec![0, 2, 1, 1, 1, 0]);
    let (loss, slopes) = value_and_grad!(Block::loss)(&block, &tokens);
    near(&loss, &block.loss(&tokens), 1e-13);
    is_gradient(|block| block.loss(&tokens), &block, &slopes);
}

#[test]
fn a_training_step_updates_in_place() {
    let x = Tensor::from_vec((Batch, Position, Hidden), [1, 2, 1], vec![1.0_f32, 3.0]);
    let step = compile!(|layer: &mut Dense<f32, Hidden, Class>, rate: f32| {
        let (loss, slopes) = value_and_grad!(|layer: &Dense<f32, Hidden, Class>| {
            layer.apply(&x).map(|y| y * y).sum()
        })(layer);
        model::descend(&mut layer.weight, &slopes.weight, rate);
        model::descend(&mut layer.bias, &slopes.bias, rate);
        loss
    });
    let weight = Tensor::from_elem((Hidden, Class), [1, 1], 1.0);
    let mut layer = Dense { weight, bias: Tensor::zeros((Class,), [1]) };
    assert_eq!(step(&mut layer, 0.5), 10.0);
    assert_eq!([layer.weight.sum(), layer.bias.sum()], [-9.0, -4.0]);
}

axes!(C, Pixel);

#[differentiable]
#[derive(Clone, Debug)]
struct Convolutions<T: Float> {
    kernels: Vec<Tensor<T, (C, C, Row, Column)>>,
    head: Tensor<T, (Pixel, Class)>,
}

#[differentiable]
fn classify<T: Float>(net: &Convolutions<T>, images: &Tensor<T, (Batch, C, Row, Column)>) -> T {
    let mut x = images.clone();
    for kernel in &net.kernels {
        x = x.conv2d(kernel, 1, 1).map(silu);
    }
    let pooled = x.max_pool2d(2, 2);
    let [batch, channels, rows, columns] = pooled.shape();
    let flat = pooled.reshape((Batch, Pixel), [batch, channels * rows * columns]);
    flat.dot(&net.head).log_softmax(Class).mean()
}

/// The gradient in `f32` is checked by differences in `f64`.
#[test]
fn a_convolutional_network() {
    let kernels = [[3, 1, 3, 3], [2, 3, 3, 3]].map(|shape| sample(Default::default(), shape, 1.0));
    let wide = Convolutions { kernels: kernels.into(), head: sample((Pixel, Class), [8, 3], 2.0) };
    let wide_images = sample((Batch, C, Row, Column), [2, 1, 4, 5], 0.0);
    let net = Convolutions {
        kernels: wide.kernels.iter().map(|kernel| kernel.map(|x| x as f32)).collect(),
        head: wide.head.map(|x| x as f32),
    };
    let images: Tensor<f32, (Batch, C, Row, Column)> = wide_images.map(|x| x as f32);
    // An earlier parameter of the same name does not hide the capture's declaration.
    let mean = |images: &Tensor<f32, (Batch,)>| images.mean();
    assert!(mean(&Tensor::zeros((Batch,), [0])).is_nan());

    let slopes = grad!(|net: &Convolutions<f32>| classify(net, &images.map(silu)))(&net);
    let plain = |floats: &[f64]| classify(&with_floats(&wide, floats), &wide_images.map(silu));
    near(&slopes.to_flat(), &differences(plain, &wide.to_flat()), 1e-5);
}
