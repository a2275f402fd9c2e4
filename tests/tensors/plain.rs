//! Tensors outside the macros.

use crate::{Batch, Column, Row};
use dxir::Tensor;
use dxir::ndarray::{Array2, array};
use dxir::tensor::{Axis1, Unnamed};

#[test]
fn conversions_copy_nothing() {
    let array = array![[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]].reversed_axes();
    let address = array.as_ptr();
    let tensor = Tensor::from_array((Row, Column), array);
    assert_eq!(format!("{tensor:?}"), "(Row: 3, Column: 2) [1.0, 4.0, 2.0, 5.0, 3.0, 6.0]");
    assert_eq!(tensor.dot(&tensor.transpose((Column, Row)))[[2, 0]], 27.0);
    assert_eq!(tensor.reshape((Batch,), [6]).to_vec(), tensor.to_vec());
    assert_eq!(Array2::from(tensor).as_ptr(), address);
}

#[test]
fn names_are_optional() {
    let a: Tensor<f32, (Unnamed, Unnamed)> = array![[1.0, 2.0], [3.0, 4.0]].into();
    assert_eq!((a.dot(&a) + a.sum_axis(Axis1)).into_array(), array![[10.0, 17.0], [18.0, 29.0]]);
}
