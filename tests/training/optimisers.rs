//! Whole compiled steps, against the update rules as PyTorch's manual states them.

use crate::{Batch, Class, Hidden, Input};
use dxir::nn::{Adam, AdamW, Dense, Random, Sgd};
use dxir::{Flat, Float, Tensor, compile, differentiable, grad, value_and_grad};
use support::allocations::ALLOCATIONS;
use support::outcome;
use support::values::{near, sample, with_floats};

#[differentiable]
#[derive(Clone, Debug, PartialEq)]
pub struct Network<T: Float> {
    pub first: Dense<T, Input, Hidden>,
    pub middle: Vec<Dense<T, Hidden, Hidden>>,
    pub last: Dense<T, Hidden, Class>,
}

pub fn network<T: Float>(seed: u64) -> Network<T> {
    let random = &mut Random::new(seed);
    let (first, middle) = (Dense::new(3, 19, random), [(19, 5), (5, 4)]);
    let middle = middle.map(|(inputs, outputs)| Dense::new(inputs, outputs, random)).into();
    Network { first, middle, last: Dense::new(4, 2, random) }
}

#[differentiable]
fn loss<T: Float>(network: &Network<T>, x: &Tensor<T, (Batch, Input)>) -> T {
    let mut hidden = network.first.forward(x);
    for layer in &network.middle {
        hidden = layer.forward(&hidden.map(|x| x.tanh()));
    }
    network.last.forward(&hidden).map(|y| (y - T::of(1.0)) * y).mean()
}

/// One step in `f32`.
pub fn adam_step(
    network: &mut Network<f32>,
    adam: &mut Adam<Network<f32>>,
    x: &Tensor<f32, (Batch, Input)>,
) -> f32 {
    let step = compile!(|network: &mut Network<f32>,
                         adam: &mut Adam<Network<f32>>,
                         x: &Tensor<f32, (Batch, Input)>| {
        let (loss, slopes) = value_and_grad!(|network: &Network<f32>| loss(network, x))(network);
        adam.step(network, &slopes);
        loss
    });
    step(network, adam, x)
}

pub fn inputs() -> Tensor<f64, (Batch, Input)> {
    sample((Batch, Input), [6, 3], 0.0)
}

fn gradient(network: &Network<f64>) -> Network<f64> {
    grad!(loss::<f64>, wrt = [network])(network, &inputs())
}

const STEPS: i32 = 12;

/// The network after `rule` has made each step of each weight, from its slope and its two states.
fn trained(rule: impl Fn(i32, f64, f64, &mut [f64; 2]) -> f64) -> Network<f64> {
    let mut network = network(1);
    let mut states = vec![[0.0; 2]; network.flat_len()];
    for step in 1..=STEPS {
        let (weights, slopes) = (network.to_flat(), gradient(&network).to_flat());
        let new = (0..weights.len()).map(|at| rule(step, weights[at], slopes[at], &mut states[at]));
        network = with_floats(&network, &Vec::from_iter(new));
    }
    network
}

fn adam_move(
    step: i32,
    slope: f64,
    [mean, square]: &mut [f64; 2],
    [beta1, beta2, epsilon]: [f64; 3],
) -> f64 {
    *mean = beta1 * *mean + (1.0 - beta1) * slope;
    *square = beta2 * *square + (1.0 - beta2) * slope.powi(2);
    *mean / (1.0 - beta1.powi(step)) / ((*square / (1.0 - beta2.powi(step))).sqrt() + epsilon)
}

/// Checks an optimiser in plain Rust, and compiled.
macro_rules! follows {
    ($ty:ty, $optimiser:expr, $rule:expr) => {
        let compiled = compile!(|network: &mut Network<f64>,
                                 optimiser: &mut $ty,
                                 slopes: &Network<f64>| optimiser
            .step(network, slopes));
        for step in [&compiled as &dyn Fn(&mut _, &mut $ty, &_), &|it, optimiser, slopes| {
            optimiser.step(it, slopes)
        }] {
            let (mut network, mut optimiser) = (network(1), $optimiser);
            for _ in 0..STEPS {
                let slopes = gradient(&network);
                step(&mut network, &mut optimiser, &slopes);
            }
            near(&network, &trained($rule), 1e-12);
        }
    };
}

#[test]
fn sgd_with_momentum_and_decay() {
    let sgd = Sgd { momentum: 0.8, weight_decay: 0.1, ..Sgd::new(&network(1), 0.05) };
    follows!(Sgd<Network<f64>>, sgd.clone(), |step, weight, slope, [buffer, _]| {
        let slope = slope + 0.1 * weight;
        *buffer = if step == 1 { slope } else { 0.8 * *buffer + slope };
        weight - 0.05 * *buffer
    });
}

#[test]
fn adam_with_all_settings() {
    let adam = Adam {
        beta1: 0.7,
        beta2: 0.9,
        epsilon: 1e-3,
        weight_decay: 0.2,
        ..Adam::new(&network(1), 0.02)
    };
    follows!(Adam<Network<f64>>, adam.clone(), |step, weight, slope, state| {
        weight - 0.02 * adam_move(step, slope + 0.2 * weight, state, [0.7, 0.9, 1e-3])
    });
}

#[test]
fn adam_refuses_settings_that_make_no_mean() {
    let compiled = compile!(|x: &mut [f64; 1], adam: &mut Adam<[f64; 1]>| adam.step(x, &[0.5]));
    for step in [&compiled as &dyn Fn(&mut _, &mut Adam<_>), &|x, adam| adam.step(x, &[0.5])] {
        let runs = |[beta1, beta2, epsilon]: [f64; 3]| {
            let mut adam = Adam { beta1, beta2, epsilon, ..Adam::new(&[1.0], 0.1) };
            outcome(|| step(&mut [1.0], &mut adam)).is_ok()
        };
        assert!(runs([0.0; 3]));
        for bad in [[9.0, 0.9, 0.1], [0.9, 1.0, 0.1], [-0.5, 0.9, 0.1], [0.9, 0.9, -1.0]] {
            assert!(!runs(bad), "{bad:?}");
        }
    }
}

#[test]
fn adamw_decays_the_weights_themselves() {
    follows!(
        AdamW<Network<f64>>,
        AdamW::new(&network(1), 0.02, 0.3),
        |step, weight, slope, state| {
            weight - 0.02 * 0.3 * weight - 0.02 * adam_move(step, slope, state, [0.9, 0.999, 1e-8])
        }
    );
}

#[test]
fn a_whole_step_allocates_nothing_once_warm() {
    let (mut network, x) = (network(1), inputs().map(|x| x as f32));
    let mut adam = Adam::new(&network, 0.02);
    (0..2).for_each(|_| _ = adam_step(&mut network, &mut adam, &x));
    let before = ALLOCATIONS.get();
    (2..STEPS).for_each(|_| _ = adam_step(&mut network, &mut adam, &x));
    assert_eq!(ALLOCATIONS.get() - before, 0);
    let expected = trained(|step, weight, slope, state| {
        weight - 0.02 * adam_move(step, slope, state, [0.9, 0.999, 1e-8])
    });
    near(&network.to_flat(), &expected.to_flat(), 1e-4);
    assert_eq!(adam.steps, STEPS as u64);
}
