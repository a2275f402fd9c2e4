//! The inputs: seeded random numbers, and Fashion-MNIST.

#[path = "../../examples/fashion_mnist/idx.rs"]
mod idx;

use crate::{Error, Result};

/// Numbers spread evenly between `-bound` and `bound`.
pub(crate) fn uniform(seed: u64, count: usize, bound: f64) -> Vec<f64> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..count).map(|_| bound * (2.0 * random.f64() - 1.0)).collect()
}

/// Random points, and `curve` at each with some noise.
pub(crate) fn samples(count: usize, curve: impl Fn(f64) -> f64) -> (Vec<f64>, Vec<f64>) {
    let xs = uniform(1, count, 2.0);
    let ys = xs.iter().zip(uniform(2, count, 0.1)).map(|(&x, noise)| curve(x) + noise).collect();
    (xs, ys)
}

/// Grey images of two classes.
#[derive(Default)]
pub struct Images {
    /// The pixels, one image after another.
    pub pixels: Vec<u8>,
    /// The class of each image: −1 or 1.
    pub labels: Vec<i8>,
}

impl Images {
    /// The first `count` of the 12,000 T-shirts and shirts in Fashion-MNIST's training set.
    pub fn fashion_mnist(count: usize) -> Result<Self> {
        const T_SHIRT: u8 = 0;
        const SHIRT: u8 = 6;
        let set = idx::read(&idx::default_folder(), "train").map_err(Error::Data)?;
        let all = set.pixels.chunks_exact(set.size[0] * set.size[1]).zip(set.labels);
        let mut images = Self::default();
        for (image, class) in all.filter(|(_, class)| [T_SHIRT, SHIRT].contains(class)).take(count)
        {
            images.pixels.extend(image);
            images.labels.push(if class == SHIRT { 1 } else { -1 });
        }
        Ok(images)
    }
}
