//! Arrays in control flow, in calls and in other arrays.

use dxir::{differentiable, stop_gradient};
use ndarray::{Array1, Array2, ArrayRef2, ArrayView2, ArrayViewMut1, Axis, aview1, s};

#[differentiable]
fn squash(mut line: ArrayViewMut1<f64>, by: f64) {
    for i in 0..line.len() {
        line[i] = (line[i] * by).tanh();
    }
}

#[differentiable]
fn power(a: &ArrayRef2<f64>, exponent: u32) -> Array2<f64> {
    if exponent == 0 { Array2::eye(a.nrows()) } else { power(&a.t(), exponent - 1).dot(a) }
}

#[test]
fn arrays_pass_through_branches_loops_and_calls() {
    check!(|a, b|
        chosen: {
            let view = if a.sum() > 0.0 { a.t() } else { b.slice(s![..;-1, ..]) };
            view.mapv(f64::sin)
        },
        carried: {
            let (mut view, mut sum) = (a.view(), Array1::zeros(a.ncols()));
            while view.nrows() > 1 {
                sum += &view.row(0);
                sum = sum.sin() * b.row(1);
                view = view.slice_move(s![1..;-1, ..]);
            }
            sum
        },
        lent: {
            let mut c = &a + &b;
            c.mapv_inplace(f64::cos);
            c.axis_iter_mut(Axis(1)).for_each(|line| squash(line, b.sum()));
            c
        },
        recursed: power(&a.t().dot(&b), 2),
    );
}

#[test]
fn arrays_may_be_kept_in_a_vector() {
    check!(|a, b| total: {
        let mut all = vec![a.to_owned(), b.t().to_owned()];
        all.push(a.dot(&all[1]));
        all[0] *= &b;
        all.iter().map(|each| each.sin().sum() * each.nrows() as f64).sum::<f64>()
    });
}

#[test]
fn slices_and_stopped_arrays_mix_with_others() {
    let slope = dxir::grad!(|v: &[f64]| {
        let square = ArrayView2::from_shape((2, 2), v).unwrap();
        (&square * &stop_gradient(square.t())).sum() + aview1(&v[3..]).sum()
    });
    assert_eq!(slope(&[1.0, 2.0, 3.0, 4.0, 5.0]), [1.0, 3.0, 2.0, 5.0, 1.0]);
}

#[test]
fn a_custom_rule_may_take_an_array() {
    #[differentiable(slopes = |a| a.mapv(|x| 3.0 * x))]
    fn total(a: ArrayView2<f64>) -> f64 {
        a.sum()
    }
    let a = ndarray::array![[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]];
    assert_eq!(dxir::grad!(|a: ArrayView2<f64>| total(a.t()))(a.view()), &a * 3.0);
}
