//! The loss of a stack of LSTM cells with diagonal weights, which predicts a text bit by bit.

use crate::timing::{Call, Result};
use dxir::{compile, differentiable, grad, sigmoid};
use serde::Deserialize;

/// All arrays are rows of `bits` numbers.
///
/// | array | rows |
/// |---|---|
/// | `main` | for each layer, the weights and then the biases of forget, in, out and change |
/// | `extra` | the weights of the input, and the weights and biases of the output |
/// | `state` | for each layer, the hidden state and the cell |
/// | `text` | one for each character |
#[differentiable]
fn loss(main: &[f64], extra: &[f64], state: &[f64], text: &[f64], bits: usize) -> f64 {
    let (layers, steps) = (main.len() / (8 * bits), text.len() / bits - 1);
    let mut state = state.to_vec();
    let mut total = 0.0;
    for t in 0..steps {
        let mut x: Vec<f64> = (0..bits).map(|i| text[t * bits + i] * extra[i]).collect();
        for layer in 0..layers {
            for i in 0..bits {
                let affine = |gate: usize, input: f64| {
                    let weight = (8 * layer + gate) * bits + i;
                    input * main[weight] + main[weight + 4 * bits]
                };
                let (hidden, cell) = (2 * layer * bits + i, (2 * layer + 1) * bits + i);
                let forget = sigmoid(affine(0, x[i]));
                let ingate = sigmoid(affine(1, state[hidden]));
                let outgate = sigmoid(affine(2, x[i]));
                let change = affine(3, state[hidden]).tanh();
                let kept = state[cell] * forget + ingate * change;
                x[i] = outgate * kept.tanh();
                (state[hidden], state[cell]) = (x[i], kept);
            }
        }
        let y: Vec<f64> = (0..bits).map(|i| x[i] * extra[bits + i] + extra[2 * bits + i]).collect();
        let normalizer = (y.iter().map(|y| y.exp()).sum::<f64>() + 2.0).ln();
        total += (0..bits).map(|i| text[(t + 1) * bits + i] * (y[i] - normalizer)).sum::<f64>();
    }
    -total / (steps * bits) as f64
}

#[derive(Deserialize)]
struct Input {
    main_params: Vec<Vec<f64>>,
    extra_params: Vec<Vec<f64>>,
    state: Vec<Vec<f64>>,
    sequence: Vec<Vec<f64>>,
}

pub fn evaluate(call: Call) -> Result {
    let Input { main_params, extra_params, state, sequence } = call.input()?;
    let bits = sequence.first().map_or(1, Vec::len);
    let [main, extra, state, text] =
        [main_params, extra_params, state, sequence].map(|rows| rows.concat());
    match call.function {
        "objective" => call.time(|| compile!(loss)(&main, &extra, &state, &text, bits)),
        "jacobian" => call.time_as(
            || grad!(loss, wrt = [main, extra])(&main, &extra, &state, &text, bits),
            |(main, extra)| [main, extra].concat(),
        ),
        _ => call.unknown(),
    }
}
