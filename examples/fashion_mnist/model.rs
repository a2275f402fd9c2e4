//! The network and its loss.

use dxir::nn::{Dense, Random};
use dxir::{Tensor, axes, differentiable, relu};

axes!(Image, Batch, Pixel, Hidden, Class);

#[differentiable]
pub struct Data {
    pub pixels: Tensor<u8, (Image, Pixel)>,
    pub labels: Tensor<usize, (Image,)>,
}

/// Some images, by their numbers.
#[differentiable]
pub type Chosen = Tensor<usize, (Batch,)>;

#[differentiable]
#[derive(Clone)]
pub struct Network {
    first: Dense<f32, Pixel, Hidden>,
    second: Dense<f32, Hidden, Hidden>,
    last: Dense<f32, Hidden, Class>,
}

impl Network {
    pub fn new(pixels: usize, classes: usize, random: &mut Random) -> Self {
        Self {
            first: Dense::new(pixels, 256, random),
            second: Dense::new(256, 128, random),
            last: Dense::new(128, classes, random),
        }
    }
}

#[differentiable]
fn logits(network: &Network, data: &Data, chosen: &Chosen) -> Tensor<f32, (Batch, Class)> {
    let x = data.pixels.gather(Image, chosen).map(|pixel| f32::from(pixel) * (1.0 / 255.0));
    let hidden = network.first.forward(&x).map(relu);
    network.last.forward(&network.second.forward(&hidden).map(relu))
}

#[differentiable]
pub fn loss(network: &Network, data: &Data, chosen: &Chosen) -> f32 {
    logits(network, data, chosen).cross_entropy(Class, &data.labels.gather(Image, chosen)).mean()
}

/// How many of the chosen images it gets right.
#[differentiable]
pub fn hits(network: &Network, data: &Data, chosen: &Chosen) -> f32 {
    let (guesses, labels) =
        (logits(network, data, chosen).argmax(Class), data.labels.gather(Image, chosen));
    guesses.zip_map(&labels, |guess, label| if guess == label { 1.0 } else { 0.0 }).sum()
}
