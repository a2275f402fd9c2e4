//! Values go to the device and come back.

use dxir::gpu::{Device, Error, Transfer};
use dxir::ndarray::{Array2, array, s};
use dxir::{Tensor, axes, differentiable};
use std::fmt::Debug;

axes!(Row, Column);

#[differentiable]
#[derive(Clone, Debug, PartialEq)]
enum Activation {
    Plain,
    Leaky(f32),
    Clamped { low: f64, high: f64 },
}

#[differentiable]
#[derive(Clone, Debug, PartialEq)]
struct Layer<T> {
    weights: Array2<T>,
    gate: Option<(bool, i8)>,
    corners: [[T; 2]; 2],
    activation: Activation,
}

#[differentiable]
struct Named {
    name: String,
}

#[differentiable]
struct Tree {
    children: Vec<Tree>,
}

fn comes_back<T: Transfer + Debug + PartialEq>(value: T) {
    dxir_mock_cuda::install();
    let device = Device::new(&value).unwrap();
    assert_eq!(device.try_clone().unwrap().to_host().unwrap(), value);
    assert_eq!(device.to_host().unwrap(), value);
}

#[test]
fn every_kind_of_value_comes_back() {
    comes_back(());
    comes_back((1.5f32, -2i16, true, usize::MAX));
    comes_back((Vec::<(f64, Vec<u8>)>::new(), 7u8));
    comes_back(vec![vec![1.0], vec![], vec![2.0; 999]]);
    comes_back((Array2::<f32>::zeros((0, 3)), [0.0; 0], 1.0));
    let layer = |rows, gate, activation| Layer {
        weights: Array2::from_shape_fn((rows, 70), |(i, j)| (100 * i + j) as f32).reversed_axes(),
        gate,
        corners: [[1.0, 2.0], [3.0, rows as f32]],
        activation,
    };
    comes_back(vec![
        layer(2, None, Activation::Clamped { low: -1.0, high: 6.0 }),
        layer(0, Some((true, -3)), Activation::Plain),
        layer(9, None, Activation::Leaky(0.1)),
    ]);
}

#[test]
fn slices_views_and_tensors() {
    dxir_mock_cuda::install();
    assert_eq!(Device::new(&[1, 2, 3][1..]).unwrap().to_host(), Ok(vec![2, 3]));
    let array = array![[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]];
    let mut device = Device::new(&array.slice(s![..;-1, ..;2])).unwrap();
    assert_eq!(device.to_host(), Ok(array![[4.0, 6.0], [1.0, 3.0]]));
    device.set(&array.t()).unwrap();
    assert_eq!(device.to_host().unwrap(), array.t());
    let tensor = Device::new(&Tensor::from_array((Row, Column), array.clone())).unwrap();
    assert_eq!(tensor.to_host().unwrap().into_array(), array);
}

/// Together they are several times the page-locked memory that they go through.
#[test]
fn uploads_do_not_overtake_each_other() {
    dxir_mock_cuda::install();
    let values = [700_001, 2_500_000, 300, 900_000].map(|length| vec![length; length as usize]);
    let devices = values.each_ref().map(|value: &Vec<u32>| Device::new(value).unwrap());
    assert!(devices.iter().zip(&values).all(|(device, value)| device.to_host().unwrap() == *value));
}

#[test]
fn what_is_not_data_is_an_error() {
    dxir_mock_cuda::install();
    let error = Device::new(&vec![Named { name: "x".into() }]).unwrap_err();
    assert!(error.to_string().ends_with("because it holds a `alloc::string::String`"), "{error}");
    let error = Device::new(&Tree { children: Vec::new() }).unwrap_err();
    assert!(matches!(error, Error::Unsupported { .. }), "{error}");
}
