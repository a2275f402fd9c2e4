//! The inputs: seeded random numbers, and Fashion-MNIST.

use crate::{Error, Result};
use flate2::read::GzDecoder;
use std::io::{self, Read};
use std::{env, fs::File, path::PathBuf};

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
        let pixels = read_idx("train-images-idx3-ubyte.gz", 3)?;
        let classes = read_idx("train-labels-idx1-ubyte.gz", 1)?;
        let all = pixels.chunks_exact(28 * 28).zip(classes);
        let mut images = Self::default();
        for (image, class) in all.filter(|(_, class)| [T_SHIRT, SHIRT].contains(class)).take(count)
        {
            images.pixels.extend(image);
            images.labels.push(if class == SHIRT { 1 } else { -1 });
        }
        Ok(images)
    }
}

/// The bytes of an IDX file after its header: four for the type, and four for each axis.
fn read_idx(name: &str, axes: usize) -> Result<Vec<u8>> {
    let folder = env::var_os("FASHION_MNIST").unwrap_or("/usr/share/datasets/fashion-mnist".into());
    let path = PathBuf::from(folder).join(name);
    let read = || -> io::Result<_> {
        let mut file = GzDecoder::new(File::open(&path)?);
        file.read_exact(&mut vec![0; 4 + 4 * axes])?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        Ok(bytes)
    };
    read().map_err(|error| Error::Data(path, error))
}
