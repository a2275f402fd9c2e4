//! Tensors in the other macros, at the boundary, and where things go wrong.

use crate::{Batch, Column, Other, Row};
use dxir::ndarray::{Array2, ShapeBuilder};
use dxir::{Tensor, compile, differentiable, grad, grad_into, hessian, value_and_grad, vmap};
use support::outcome;
use support::values::{near, sample};

#[differentiable]
type Matrix = Tensor<f64, (Row, Column)>;

#[test]
fn a_gradient_goes_to_a_buffer_of_any_layout() {
    let x = Tensor::from_vec((Batch, Row), [1, 2], vec![1.0_f32, 2.0]);
    let slopes = grad_into!(|w: &Tensor<f32, (Row, Column)>| x.dot(w).map(|y| y * y).sum());
    let by_columns =
        |entries: [f32; 4]| Array2::from_shape_vec((2, 2).f(), entries.into()).unwrap().into();
    let mut buffer = by_columns([9.0; 4]);
    assert_eq!(slopes(&by_columns([1.0, 0.0, 1.0, 1.0]), &mut buffer), 10.0);
    assert_eq!(buffer.to_vec(), [2.0, 6.0, 4.0, 12.0]);
}

#[test]
fn second_derivatives() {
    let x = sample((Row,), [3], 0.0);
    let p = x.softmax(Row);
    let expected = Array2::from_shape_fn((3, 3), |(i, j)| p[[i]] * (f64::from(i == j) - p[[j]]));
    near(&hessian!(|x: &Tensor<f64, (Row,)>| x.log_sum_exp(Row).sum())(&x), &expected, 1e-14);
}

#[test]
fn gradients_for_each_item_of_a_batch() {
    let w: Tensor<f64, (Column, Other)> = sample((Column, Other), [3, 2], 1.0);
    let items: Vec<Matrix> = [2, 0, 5].map(|rows| sample((Row, Column), [rows, 3], 0.0)).into();
    let slopes = vmap!(grad!(|x: &Matrix| x.dot(&w).log_sum_exp(Other).sum()));
    let expected = items.iter().map(|x| x.dot(&w).softmax(Other).contract(&w, (Row, Column)));
    near(&slopes(&items), &expected.collect(), 1e-14);
}

#[test]
fn logits_may_be_huge_or_absent() {
    let label = Tensor::from_elem((), [], 1_usize);
    let loss = value_and_grad!(|p: &Tensor<f32, (Column,)>| {
        let logits = p.map(f32::ln) + 1e3;
        logits.cross_entropy(Column, &label).sum() + logits.softmax(Column)[[2]]
    });
    let (value, slopes) = loss(&Tensor::from_vec((Column,), [3], vec![0.0, 1.0, 1.0]));
    near(&value, &(2_f32.ln() + 0.5), 1e-6);
    near(&slopes.to_vec(), &vec![0.0, -0.75, 0.75], 1e-6);
}

#[test]
fn a_panic_names_the_axis_and_both_sizes() {
    macro_rules! both {
        ($closure:expr) => {
            (compile!($closure), $closure)
        };
    }
    let (compiled, plain) = both!(|a: &Matrix, b: &Matrix, case: usize| match case {
        0 => (a + b).sum(),
        1 => a.dot(&b.transpose((Column, Row))).sum(),
        2 => a.concat(Row, b).sum(),
        3 => a.slice(Column, 1..=3).sum(),
        4 => a.pick(Row, &Tensor::from_elem((Column,), [3], 2)).sum(),
        5 => a.reshape((Other,), [7]).sum(),
        _ => a.windows(Row, Other, 1, case - 6).sum(),
    });
    let [a, b] = [[2, 3], [2, 1]].map(|shape| Tensor::zeros((Row, Column), shape));
    let sizes = "the axis `Column` has size 3 on the left and 1 on the right";
    let messages = [
        sizes,
        sizes,
        sizes,
        "range end 4 is out of bounds for the axis `Column` of size 3",
        "index 2 is out of bounds for the axis `Row` of size 2",
        "the shape has 7 elements, but there are 6",
        "a window's size and stride must not be 0",
    ];
    for (case, message) in messages.into_iter().enumerate() {
        let panics = [outcome(|| compiled(&a, &b, case)), outcome(|| plain(&a, &b, case))];
        let [compiled, plain] = panics.map(Result::unwrap_err);
        assert_eq!([compiled.message, plain.message], [message; 2]);
        assert_eq!((compiled.file, compiled.line), (plain.file, plain.line));
    }
}

#[test]
#[allow(non_snake_case, reason = "that is what an axis looks like")]
fn an_argument_of_a_slices_method_is_no_axis() {
    let K = 2;
    let slopes = grad!(|v: &[f64]| v.windows(K).map(|pair| pair[0] * pair[1]).sum::<f64>());
    assert_eq!(slopes(&[1.0, 2.0, 3.0]), [2.0, 4.0, 2.0]);
}
