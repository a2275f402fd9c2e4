//! Contractions, in each way that the runtime plans them.

use super::{Batch, Channel, Column, Hidden, Input, Row, tensor};
use dxir::{Tensor, relu};

#[test]
fn matrices_of_every_proportion() {
    let f =
        both!(value_and_grad!(|x: &Tensor<f64, (Batch, Input)>,
                               w: &Tensor<f64, (Input, Hidden)>| {
            x.dot(w).map(|y| relu(y) * y).sum()
        }));
    let small = [[0, 3, 2], [3, 0, 2], [1, 1, 1], [37, 5, 19]];
    // Long sums that are cut into parts, and tiles with and without that.
    for [m, k, n] in small.into_iter().chain([[2, 30011, 1], [67, 1901, 17], [259, 33, 257]]) {
        agree!(f, 1e-11, &tensor([m, k], 0), &tensor([k, n], 1));
    }
}

#[test]
fn an_absent_slope_is_not_spoilt_by_an_infinite_factor() {
    let f = both!(grad!(|x: &Tensor<f32, (Batch, Input)>, w: &Tensor<f32, (Input, Hidden)>| x
        .dot(w)
        .map(relu)
        .sum()));
    // Directly, in tiles, and by cuBLAS.
    for [m, k, n] in [[3, 2, 2], [130, 129, 128], [170, 160, 161]] {
        let (mut x, w) = (tensor([m, k], 0), tensor::<f32, _>([k, n], 1).map(|w| w.abs() + 0.1));
        x[[1, 1]] = f32::NEG_INFINITY;
        assert!(f.0(&x, &w).1.to_vec().iter().all(|slope| slope.is_finite()));
        agree!(f, 1e-4, &x, &w);
    }
}

#[test]
fn batches_of_tiles_and_a_factor_that_is_used_twice() {
    let f = both!(value_and_grad!(
        |x: &Tensor<f32, (Batch, Row, Input)>, y: &Tensor<f32, (Batch, Column, Input)>| {
            let scores = x.contract(y, (Batch, Row, Column)).map(relu);
            scores.contract(y, (Batch, Row, Input)).map(relu).mean()
        }
    ));
    agree!(f, 1e-5, &tensor([9, 65, 70], 0), &tensor([9, 53, 70], 1));
}

#[dxir::differentiable]
type Images = Tensor<f32, (Batch, Channel, Row, Column)>;

#[test]
fn convolutions_and_pools() {
    let f = both!(value_and_grad!(|x: &Images,
                                   kernel: &Tensor<f32, (Channel, Channel, Row, Column)>,
                                   stride: usize| {
        x.conv2d(kernel, stride, 1).map(|y| y * y).max_pool2d(3, 2).mean()
    }));
    for (images, kernel, stride) in [
        ([0, 2, 5, 5], [3, 2, 3, 3], 1),
        ([2, 3, 9, 8], [2, 3, 3, 2], 2),
        ([4, 16, 15, 15], [17, 16, 3, 3], 1),
    ] {
        agree!(f, 1e-5, &tensor(images, 0), &tensor(kernel, 1); stride);
    }
}
