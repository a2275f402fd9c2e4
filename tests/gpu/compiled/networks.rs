//! Whole training steps.

use super::{
    Batch, Fetch, Hidden, Input, Output, Row, Token, alike, indices, launches_and_waits, tensor, up,
};
use dxir::nn::{Adam, Attention, Dense, LayerNorm, Random};
use dxir::{Flat, Tensor, differentiable, relu, value_and_grad};

#[differentiable]
#[derive(Clone)]
struct Perceptron {
    first: Dense<f32, Input, Hidden>,
    second: Dense<f32, Hidden, Hidden>,
    last: Dense<f32, Hidden, Output>,
}

#[differentiable]
fn perceive(net: &Perceptron, x: &Tensor<f32, (Batch, Input)>) -> Tensor<f32, (Batch, Output)> {
    let hidden = net.first.forward(x).map(relu);
    net.last.forward(&net.second.forward(&hidden).map(relu))
}

fn perceptron([inputs, first, second, outputs]: [usize; 4]) -> Perceptron {
    let random = &mut Random::new(1);
    Perceptron {
        first: Dense::new(inputs, first, random),
        second: Dense::new(first, second, random),
        last: Dense::new(second, outputs, random),
    }
}

/// Takes steps on both sides, of which the first has at most so many launches and none waits.
macro_rules! train {
    ($both:expr, $net:expr, $x:expr, $y:expr, $steps:expr, $most_launches:expr) => {
        let ((cpu, gpu), mut net, x, y) = (&$both, $net, $x, $y);
        let mut adam = Adam { epsilon: 1e-4, ..Adam::new(&net, 0.01) };
        let (mut its_net, mut its_adam, its_x, its_y) = (up(&net), up(&adam), up(&x), up(&y));
        for _ in 0..$steps {
            let mut loss = None;
            let counts = launches_and_waits(|| {
                loss = Some(gpu(&mut its_net, &mut its_adam, &its_x, &its_y))
            });
            assert!(
                counts.is_none_or(|(launches, waits)| launches <= $most_launches && waits == 0),
                "{counts:?}"
            );
            alike(&loss.unwrap().floats(), &[cpu(&mut net, &mut adam, &x, &y).into()], 1e-5);
        }
        alike(&its_net.floats(), &net.to_flat(), 1e-5);
        alike(&its_adam.floats(), &adam.to_flat(), 1e-5);
        assert_eq!(its_adam.to_host().unwrap().steps, $steps);
    };
}

#[test]
fn a_regression() {
    let step = both!(compile!(|net: &mut Perceptron,
                               adam: &mut Adam<Perceptron>,
                               x: &Tensor<f32, (Batch, Input)>,
                               y: &Tensor<f32, (Batch, Output)>| {
        let (loss, slopes) = value_and_grad!(|net: &Perceptron| (perceive(net, x) - y)
            .map(|miss| miss * miss)
            .mean())(net);
        adam.step(net, &slopes);
        loss
    }));
    train!(step, perceptron([2, 16, 16, 1]), tensor([512, 2], 0), tensor([512, 1], 1), 4, 12);
}

#[test]
fn a_classifier() {
    let step = both!(compile!(|net: &mut Perceptron,
                               adam: &mut Adam<Perceptron>,
                               x: &Tensor<f32, (Batch, Input)>,
                               labels: &Tensor<usize, (Batch,)>| {
        let (loss, slopes) = value_and_grad!(|net: &Perceptron| perceive(net, x)
            .cross_entropy(Output, labels)
            .mean())(net);
        adam.step(net, &slopes);
        loss
    }));
    let labels = Tensor::from_vec((Batch,), [17], indices(17, 10));
    train!(step, perceptron([784, 256, 128, 10]), tensor([17, 784], 0), labels, 2, 18);
}

#[test]
fn a_list_of_layers() {
    let f =
        both!(value_and_grad!(|layers: &[Dense<f64, Hidden, Hidden>],
                               x: &Tensor<f64, (Batch, Hidden)>| {
            let mut x = x.clone();
            for layer in layers {
                x = layer.forward(&x).map(|y| y.tanh());
            }
            x.sum()
        }));
    let layers =
        [(3, 19), (19, 7), (7, 2)].map(|(from, to)| Dense::new(from, to, &mut Random::new(2)));
    for count in [0, 3] {
        agree!(f, 1e-13, &layers[..count], &tensor([21, 3], 0));
    }
}

#[differentiable]
#[derive(Clone)]
struct Stack {
    layers: Vec<Dense<f32, Hidden, Hidden>>,
}

#[test]
fn a_step_of_a_list_of_layers() {
    let step = both!(compile!(|net: &mut Stack,
                               adam: &mut Adam<Stack>,
                               x: &Tensor<f32, (Batch, Hidden)>,
                               y: &Tensor<f32, (Batch, Hidden)>| {
        let (loss, slopes) = value_and_grad!(|net: &Stack| {
            let mut x = x.clone();
            for layer in &net.layers {
                x = layer.forward(&x).map(|y| y.tanh());
            }
            (x - y).map(|miss| miss * miss).mean()
        })(net);
        adam.step(net, &slopes);
        loss
    }));
    let layers = [(3, 19), (19, 2)].map(|(from, to)| Dense::new(from, to, &mut Random::new(2)));
    train!(step, Stack { layers: layers.into() }, tensor([21, 3], 0), tensor([21, 2], 1), 3, 60);
}

#[differentiable]
#[derive(Clone)]
struct Block {
    embedding: Tensor<f64, (Token, Hidden)>,
    norm: LayerNorm<f64, Hidden>,
    attention: Attention<f64, Hidden>,
}

#[test]
fn an_embedding_and_attention() {
    let f = both!(value_and_grad!(|block: &Block, tokens: &Tensor<usize, (Batch, Row)>| {
        let x = block.embedding.gather(Token, tokens);
        (block.attention.forward(&block.norm.forward(&x)) + &x).map(|y| y * y).sum()
    }));
    let block = Block {
        embedding: tensor([11, 12], 0),
        norm: LayerNorm::new(12),
        attention: Attention { is_causal: true, ..Attention::new(12, 3, &mut Random::new(3)) },
    };
    for shape in [[0, 2], [1, 1], [3, 35]] {
        let tokens = Tensor::from_vec((Batch, Row), shape, indices(shape[0] * shape[1], 11));
        agree!(f, 1e-11, &block, &tokens);
    }
}
