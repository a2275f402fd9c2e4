//! What the macros compile for the GPU, against what they compile for the CPU.

use dxir::gpu::{Device, Transfer, Upload};
use dxir::tensor::Axes;
use dxir::{Flat, Float, Tensor, axes};
use support::alike;

/// A macro's closure for the CPU, and that for the GPU.
macro_rules! both {
    ($name:ident!($($arguments:tt)*)) => {{
        dxir_mock_cuda::install();
        (dxir::$name!($($arguments)*), dxir::$name!($($arguments)*, target = gpu))
    }};
}

/// Asserts that those agree within a tolerance, on values and then plain numbers, and that the GPU
/// gives the same bits twice.
macro_rules! agree {
    ($both:expr, $tolerance:expr, $($value:expr),* $(; $($number:expr),*)?) => {{
        let (cpu, gpu) = &$both;
        let run = || super::Fetch::floats(&gpu($(&super::up($value),)* $($($number),*)?));
        let expected = dxir::Flat::to_flat(&cpu($($value,)* $($($number),*)?));
        super::check(&run(), &run(), &expected, $tolerance);
    }};
}

mod batches;
mod checks;
mod loops;
mod modes;
mod networks;
mod products;

axes!(Batch, Input, Hidden, Output, Channel, Row, Column, Token);

/// None, one, an odd count, and several blocks with a remainder.
const SIZES: [usize; 4] = [0, 1, 37, 2311];

fn up<U: Upload + ?Sized>(value: &U) -> Device<U::Owned> {
    Device::new(value).unwrap()
}

/// A result on the device.
trait Fetch {
    fn floats(&self) -> Vec<f64>;
}

impl<T: Transfer + Flat> Fetch for Device<T> {
    fn floats(&self) -> Vec<f64> {
        self.to_host().unwrap().to_flat()
    }
}

impl<A: Fetch, B: Fetch> Fetch for (A, B) {
    fn floats(&self) -> Vec<f64> {
        [self.0.floats(), self.1.floats()].concat()
    }
}

impl<A: Fetch, B: Fetch, C: Fetch> Fetch for (A, B, C) {
    fn floats(&self) -> Vec<f64> {
        [self.0.floats(), self.1.floats(), self.2.floats()].concat()
    }
}

#[track_caller]
fn check(first: &[f64], second: &[f64], expected: &[f64], tolerance: f64) {
    let bits = |floats: &[f64]| floats.iter().map(|x| x.to_bits()).collect::<Vec<_>>();
    assert!(bits(first) == bits(second), "two runs differ");
    alike(first, expected, tolerance);
}

/// Numbers between -1 and 1, with no pattern that a wrong index would keep.
fn noise<T: Float>(count: usize, seed: usize) -> Vec<T> {
    (0..count).map(|at| T::of((((at * at + 7 * seed) % 1009 + at) as f64 * 0.731).sin())).collect()
}

fn tensor<T: Float, A: Axes>(shape: A::Shape, seed: usize) -> Tensor<T, A> {
    let count = Tensor::<T, A>::zeros(A::default(), shape).len();
    Tensor::from_vec(A::default(), shape, noise(count, seed))
}

fn indices(count: usize, end: usize) -> Vec<usize> {
    (0..count).map(|at| (at * at + 3 * at) % 101 % end).collect()
}

/// How many kernels `work` launches one by one, and how often it waits for the device.
fn launches_and_waits(work: impl FnOnce()) -> Option<(usize, usize)> {
    dxir_mock_cuda::counts();
    work();
    dxir_mock_cuda::counts().map(|counts| (counts.launches, counts.downloads + counts.waits))
}
