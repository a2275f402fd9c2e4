//! The networks and their Adam steps, as a user writes them.

use dxir::nn::{Adam, Attention, Conv2d, Dense, LayerNorm, Random};
use dxir::tensor::Axes;
use dxir::{Flat, Tensor, axes, checkpoint, compile, differentiable, relu, value_and_grad};
use std::path::Path;

axes!(Batch, Input, Hidden, Output, Channel, Row, Column, Position, Inner);

/// The learning rate, which the peers have too.
const RATE: f64 = 1e-3;

/// A network, its optimiser and one batch.
pub trait Training {
    /// Takes a step, and gives the loss before it.
    fn step(&mut self) -> f32;

    /// Writes the network and the optimiser to one file, and the inputs and targets to another.
    fn save(&self, state: &Path, batch: &Path) -> Result<(), checkpoint::Error>;

    /// Reads the network and the optimiser.
    fn load(&mut self, state: &Path) -> Result<(), checkpoint::Error>;
}

/// What makes the first state of a training.
pub type Start = fn(&mut Random) -> Box<dyn Training>;

/// Each case by its name.
pub const CASES: [(&str, Start); 4] = [
    ("784-256-128-10", classifier),
    ("2-16-16-1", regression),
    ("convolution", convolution),
    ("attention", attention),
];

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

fn perceptron([inputs, first, second, outputs]: [usize; 4], random: &mut Random) -> Perceptron {
    Perceptron {
        first: Dense::new(inputs, first, random),
        second: Dense::new(first, second, random),
        last: Dense::new(second, outputs, random),
    }
}

fn classifier(random: &mut Random) -> Box<dyn Training> {
    let step = compile!(|net: &mut Perceptron,
                         adam: &mut Adam<Perceptron>,
                         x: &Tensor<f32, (Batch, Input)>,
                         labels: &Tensor<usize, (Batch,)>| {
        let (loss, slopes) = value_and_grad!(|net: &Perceptron| {
            perceive(net, x).cross_entropy(Output, labels).mean()
        })(net);
        adam.step(net, &slopes);
        loss
    });
    let batch = (noise([128, 784], random), labels(128, random));
    training(perceptron([784, 256, 128, 10], random), batch, step)
}

fn regression(random: &mut Random) -> Box<dyn Training> {
    let step = compile!(|net: &mut Perceptron,
                         adam: &mut Adam<Perceptron>,
                         x: &Tensor<f32, (Batch, Input)>,
                         y: &Tensor<f32, (Batch, Output)>| {
        let (loss, slopes) = value_and_grad!(|net: &Perceptron| {
            (perceive(net, x) - y).map(|miss| miss * miss).mean()
        })(net);
        adam.step(net, &slopes);
        loss
    });
    let batch = (noise([512, 2], random), noise([512, 1], random));
    training(perceptron([2, 16, 16, 1], random), batch, step)
}

#[differentiable]
#[derive(Clone)]
struct Convolutions {
    first: Conv2d<f32, Channel, Channel>,
    second: Conv2d<f32, Channel, Channel>,
    last: Dense<f32, Input, Output>,
}

#[differentiable]
type Images = Tensor<f32, (Batch, Channel, Row, Column)>;

#[differentiable]
fn convolve(net: &Convolutions, images: &Images) -> Tensor<f32, (Batch, Output)> {
    let x = net.first.forward(images).map(relu).max_pool2d(2, 2);
    let x = net.second.forward(&x).map(relu).max_pool2d(2, 2);
    let [batch, channels, rows, columns] = x.shape();
    net.last.forward(&x.reshape((Batch, Input), [batch, channels * rows * columns]))
}

fn convolution(random: &mut Random) -> Box<dyn Training> {
    let step = compile!(|net: &mut Convolutions,
                         adam: &mut Adam<Convolutions>,
                         images: &Images,
                         labels: &Tensor<usize, (Batch,)>| {
        let (loss, slopes) = value_and_grad!(|net: &Convolutions| {
            convolve(net, images).cross_entropy(Output, labels).mean()
        })(net);
        adam.step(net, &slopes);
        loss
    });
    let net = Convolutions {
        first: Conv2d { padding: 1, ..Conv2d::new(1, 16, [3, 3], random) },
        second: Conv2d { padding: 1, ..Conv2d::new(16, 32, [3, 3], random) },
        last: Dense::new(32 * 7 * 7, 10, random),
    };
    training(net, (noise([32, 1, 28, 28], random), labels(32, random)), step)
}

/// A block of a transformer, which normalises before each of its halves.
#[differentiable]
#[derive(Clone)]
struct Block {
    first_norm: LayerNorm<f32, Hidden>,
    attention: Attention<f32, Hidden>,
    second_norm: LayerNorm<f32, Hidden>,
    up: Dense<f32, Hidden, Inner>,
    down: Dense<f32, Inner, Hidden>,
}

#[differentiable]
type Sequences = Tensor<f32, (Batch, Position, Hidden)>;

#[differentiable]
fn transform(block: &Block, x: &Sequences) -> Sequences {
    let x = block.attention.forward(&block.first_norm.forward(x)) + x;
    block.down.forward(&block.up.forward(&block.second_norm.forward(&x)).map(relu)) + &x
}

fn attention(random: &mut Random) -> Box<dyn Training> {
    let step =
        compile!(|block: &mut Block, adam: &mut Adam<Block>, x: &Sequences, y: &Sequences| {
            let (loss, slopes) = value_and_grad!(|block: &Block| {
                (transform(block, x) - y).map(|miss| miss * miss).mean()
            })(block);
            adam.step(block, &slopes);
            loss
        });
    let block = Block {
        first_norm: LayerNorm::new(128),
        attention: Attention { is_causal: true, ..Attention::new(128, 4, random) },
        second_norm: LayerNorm::new(128),
        up: Dense::new(128, 512, random),
        down: Dense::new(512, 128, random),
    };
    training(block, (noise([8, 64, 128], random), noise([8, 64, 128], random)), step)
}

fn noise<A: Axes>(shape: A::Shape, random: &mut Random) -> Tensor<f32, A> {
    Tensor::from_fn(A::default(), shape, |_| random.uniform(-1.0, 1.0) as f32)
}

fn labels(count: usize, random: &mut Random) -> Tensor<usize, (Batch,)> {
    Tensor::from_fn((Batch,), [count], |_| random.below(10))
}

struct State<M, X, Y, F> {
    net: M,
    adam: Adam<M>,
    batch: (X, Y),
    step: F,
}

fn training<M: Flat + Clone + 'static, X: Flat + 'static, Y: Flat + 'static>(
    net: M,
    batch: (X, Y),
    step: impl Fn(&mut M, &mut Adam<M>, &X, &Y) -> f32 + 'static,
) -> Box<dyn Training> {
    Box::new(State { adam: Adam::new(&net, RATE), net, batch, step })
}

impl<M: Flat, X: Flat, Y: Flat, F: Fn(&mut M, &mut Adam<M>, &X, &Y) -> f32> Training
    for State<M, X, Y, F>
{
    fn step(&mut self) -> f32 {
        (self.step)(&mut self.net, &mut self.adam, &self.batch.0, &self.batch.1)
    }

    fn save(&self, state: &Path, batch: &Path) -> Result<(), checkpoint::Error> {
        checkpoint::save(state, &self.net, &self.adam)?;
        checkpoint::save(batch, &self.batch, &())
    }

    fn load(&mut self, state: &Path) -> Result<(), checkpoint::Error> {
        checkpoint::load(state, &mut self.net, &mut self.adam)
    }
}
