//! Layers and optimisers, in ordinary `#[differentiable]` Rust. `docs/training.md` is the guide.
//!
//! A model is a marked struct of layers. Its gradient and its update compile into one function.
//!
//! ```
//! use dxir::nn::{Adam, Dense, Random};
//! use dxir::{Tensor, axes, compile, differentiable, value_and_grad};
//!
//! axes!(Batch, Input, Hidden, Class);
//!
//! #[differentiable]
//! #[derive(Clone)]
//! struct Model {
//!     hidden: Dense<f32, Input, Hidden>,
//!     output: Dense<f32, Hidden, Class>,
//! }
//!
//! let step = compile!(|model: &mut Model,
//!                      adam: &mut Adam<Model>,
//!                      x: &Tensor<f32, (Batch, Input)>,
//!                      labels: &Tensor<usize, (Batch,)>| {
//!     let (loss, slopes) = value_and_grad!(|model: &Model| {
//!         let hidden = model.hidden.forward(x).map(f32::tanh);
//!         model.output.forward(&hidden).cross_entropy(Class, labels).mean()
//!     })(model);
//!     adam.step(model, &slopes);
//!     loss
//! });
//!
//! let x = Tensor::from_vec((Batch, Input), [4, 2], vec![0.0, 0.0, 0.0, 1.0, 1.0, 0.0, 1.0, 1.0]);
//! let labels = Tensor::from_vec((Batch,), [4], vec![0_usize, 1, 1, 0]);
//! let random = &mut Random::new(1);
//! let mut model = Model { hidden: Dense::new(2, 8, random), output: Dense::new(8, 2, random) };
//! let mut adam = Adam::new(&model, 0.05);
//! let losses: Vec<f32> = (0..200).map(|_| step(&mut model, &mut adam, &x, &labels)).collect();
//! assert!(losses[199] < 0.01);
//! ```

mod init;
mod layers;
mod optimisers;
mod random;

pub use layers::marked::{Attention, Conv2d, Dense, Embedding, LayerNorm};
pub use optimisers::marked::{Adam, AdamW, Sgd};
pub use random::Random;
