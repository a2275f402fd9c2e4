//! Attention on tensors with named axes. The model learns to give, at each position of a sequence,
//! the token before it.

use dxir::{Flat, Tensor, axes, compile, differentiable, value_and_grad};

axes!(Batch, Position, Key, Token, Hidden, Feature);

const TOKENS: usize = 6;
const LENGTH: usize = 8;
const WIDTH: usize = 16;

#[differentiable]
type Sequences = Tensor<usize, (Batch, Position)>;

#[differentiable]
struct Model {
    tokens: Tensor<f32, (Token, Hidden)>,
    positions: Tensor<f32, (Position, Hidden)>,
    query: Tensor<f32, (Hidden, Feature)>,
    key: Tensor<f32, (Hidden, Feature)>,
    output: Tensor<f32, (Hidden, Token)>,
}

#[differentiable]
fn logits(model: &Model, input: &Sequences) -> Tensor<f32, (Batch, Position, Token)> {
    // `positions` has no `Batch`, so it is added to each sequence.
    let x = (model.tokens.gather(Token, input) + &model.positions).layer_norm(Hidden, 1e-5);
    // Attention relates two positions, so the second needs a name of its own.
    let seen = x.rename(Position, Key);
    // A contraction sums over the axes that its result leaves out: `Feature`, and then `Key`.
    let scores = x.dot(&model.query).contract(&seen.dot(&model.key), (Batch, Position, Key));
    let weights = (scores / (WIDTH as f32).sqrt()).softmax(Key);
    weights.contract(&seen, (Batch, Position, Hidden)).dot(&model.output)
}

#[differentiable]
fn loss(model: &Model, input: &Sequences, target: &Sequences) -> f32 {
    logits(model, input).cross_entropy(Token, target).mean()
}

/// A linear congruential generator.
struct Random(u64);

impl Random {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1);
        (self.0 >> 33) as usize % limit
    }

    /// Random sequences, and the same rotated by one position.
    fn batch(&mut self, size: usize) -> (Sequences, Sequences) {
        let input = Tensor::from_fn((Batch, Position), [size, LENGTH], |_| self.below(TOKENS));
        let last = input.slice(Position, LENGTH - 1..);
        let target = last.concat(Position, &input.slice(Position, ..LENGTH - 1));
        (input, target)
    }
}

fn main() {
    let mut random = Random(1);
    let mut model = Model {
        tokens: Tensor::zeros((Token, Hidden), [TOKENS, WIDTH]),
        positions: Tensor::zeros((Position, Hidden), [LENGTH, WIDTH]),
        query: Tensor::zeros((Hidden, Feature), [WIDTH, WIDTH]),
        key: Tensor::zeros((Hidden, Feature), [WIDTH, WIDTH]),
        output: Tensor::zeros((Hidden, Token), [WIDTH, TOKENS]),
    };
    model.for_each_float_mut(&mut |weight| *weight = random.below(1000) as f64 / 2000.0 - 0.25);

    // The gradient and the update compile into one function.
    let step = compile!(|model: &mut Model, input: &Sequences, target: &Sequences| {
        let gradient = value_and_grad!(|model: &Model| loss(model, input, target));
        let (loss, slopes) = gradient(model);
        model.tokens -= slopes.tokens * 0.3;
        model.positions -= slopes.positions * 0.3;
        model.query -= slopes.query * 0.3;
        model.key -= slopes.key * 0.3;
        model.output -= slopes.output * 0.3;
        loss
    });
    for count in 0..=400 {
        let (input, target) = random.batch(32);
        let loss = step(&mut model, &input, &target);
        if count % 50 == 0 {
            println!("step {count:3}: loss {loss:.4}");
        }
    }

    // The same functions are plain Rust too.
    let (input, target) = random.batch(3);
    let guess = logits(&model, &input).argmax(Token);
    println!("\nsequences\n{input}\n\nthe token before each\n{guess}");
    assert_eq!(guess, target);
}
