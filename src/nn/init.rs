//! New layers and optimisers, with PyTorch's defaults. This is plain Rust.

use super::{Adam, AdamW, Attention, Conv2d, Dense, Embedding, LayerNorm, Random, Sgd};
use crate::tensor::{Axes, Axis};
use crate::{Flat, Float, Tensor};

/// Uniform within ±`bound`.
fn uniform<T: Float, A: Axes>(shape: A::Shape, bound: f64, random: &mut Random) -> Tensor<T, A> {
    Tensor::from_fn(A::default(), shape, |_| T::of(random.uniform(-bound, bound)))
}

/// The bound for the weights of a sum of so many inputs.
fn bound(inputs: usize) -> f64 {
    if inputs == 0 { 0.0 } else { (inputs as f64).sqrt().recip() }
}

impl<T: Float, In: Axis, Out: Axis> Dense<T, In, Out> {
    /// Weights and biases are uniform within ±1/√`inputs`.
    pub fn new(inputs: usize, outputs: usize, random: &mut Random) -> Self {
        let weight = uniform([inputs, outputs], bound(inputs), random);
        Self { weight, bias: uniform([outputs], bound(inputs), random) }
    }
}

impl<T: Float, In: Axis, Out: Axis> Conv2d<T, In, Out> {
    /// With a stride of 1 and no padding. Weights and biases are uniform within ±1/√(a filter's size).
    pub fn new(
        inputs: usize,
        outputs: usize,
        [rows, columns]: [usize; 2],
        random: &mut Random,
    ) -> Self {
        let bound = bound(inputs * rows * columns);
        let weight = uniform([outputs, inputs, rows, columns], bound, random);
        Self { weight, bias: uniform([outputs], bound, random), stride: 1, padding: 0 }
    }
}

impl<T: Float, Token: Axis, Out: Axis> Embedding<T, Token, Out> {
    /// The weights are standard normal.
    pub fn new(tokens: usize, width: usize, random: &mut Random) -> Self {
        Self {
            weight: Tensor::from_fn(Default::default(), [tokens, width], |_| {
                T::of(random.normal())
            }),
        }
    }
}

impl<T: Float, X: Axis> LayerNorm<T, X> {
    /// With a gain of 1 and a bias of 0.
    pub fn new(width: usize) -> Self {
        let filled = |value| Tensor::from_elem(Default::default(), [width], T::of(value));
        Self { weight: filled(1.0), bias: filled(0.0) }
    }
}

impl<T: Float, X: Axis> Attention<T, X> {
    /// One that is not causal, and whose biases are 0.
    ///
    /// # Panics
    ///
    /// If `heads` does not divide `width`.
    #[track_caller]
    pub fn new(width: usize, heads: usize, random: &mut Random) -> Self {
        assert!(
            heads > 0 && width.is_multiple_of(heads),
            "{heads} heads cannot share a width of {width}"
        );
        // The first three have Glorot's bound for one matrix of `width` × 3·`width`.
        let [query, key, value, output] = [1.5, 1.5, 1.5, 1.0].map(|spread: f64| Dense {
            weight: uniform([width, width], spread.sqrt() * bound(width), random),
            bias: Tensor::zeros(Default::default(), [width]),
        });
        Self { query, key, value, output, heads, is_causal: false }
    }
}

/// A value of the same shape, whose floats are 0.
fn zeros_like<M: Flat + Clone>(model: &M) -> M {
    let mut zeros = model.clone();
    zeros.for_each_float_mut(&mut |float| *float = 0.0);
    zeros
}

impl<M: Flat + Clone> Sgd<M> {
    /// For models of this one's shape, with no momentum and no weight decay.
    pub fn new(model: &M, rate: f64) -> Self {
        Self { rate, momentum: 0.0, weight_decay: 0.0, velocity: zeros_like(model) }
    }
}

impl<M: Flat + Clone> Adam<M> {
    /// For models of this one's shape, with betas of 0.9 and 0.999, an epsilon of 10⁻⁸ and no weight
    /// decay.
    pub fn new(model: &M, rate: f64) -> Self {
        let (mean, mean_square) = (zeros_like(model), zeros_like(model));
        Self {
            rate,
            beta1: 0.9,
            beta2: 0.999,
            epsilon: 1e-8,
            weight_decay: 0.0,
            steps: 0,
            mean,
            mean_square,
        }
    }
}

impl<M: Flat + Clone> AdamW<M> {
    /// With the other settings of [`Adam::new`].
    pub fn new(model: &M, rate: f64, weight_decay: f64) -> Self {
        Self { weight_decay, adam: Adam::new(model, rate) }
    }
}
