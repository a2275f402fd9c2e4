//! Whole networks, in marked structs and generic helpers.

use crate::Batch;
use crate::checker::{is_gradient, near, sample};
use dxir::{Tensor, compile, differentiable, value_and_grad};
use model::{Block, Class, Dense, Hidden, Position, Token};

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
