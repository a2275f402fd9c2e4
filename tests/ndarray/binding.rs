//! Arrays as captures, buffers and `&mut` parameters.

use crate::checker::{assert_near, matrix};
use dxir::{compile, differentiable, grad, grad_into, value_and_grad};
use ndarray::{Array, Array1, Array2, ArrayRef1, ArrayView1, ArrayView2, ArrayViewMut2};
use ndarray::{Axis, Ix2, Zip, array, s};
use support::allocations::ALLOCATIONS;
use support::outcome;

#[test]
fn the_ranks_of_captures_come_from_their_use() {
    let (x, y, shift) = (matrix((5, 3), 0, 1), Array1::linspace(0.0, 1.0, 5), 0.25);
    let labels: Array1<usize> = array![2, 0];
    let slope = grad!(|w: &ArrayRef1<f64>| {
        let rest = x.dot(w) - &y + shift;
        rest.pow2().sum() / x.nrows() as f64 + x[[4, 1]] * w[labels[0]]
    });
    let w = array![0.5, -1.0, 2.0];
    let expected = x.t().dot(&(x.dot(&w) - &y + shift)) * 0.4 + array![0.0, 0.0, x[[4, 1]]];
    assert_near(&slope(&w), &expected, 1e-14, "the gradient");
}

#[test]
fn elements_may_be_integers_or_narrow() {
    let f = compile!(|a: &Array<i32, Ix2>, x: ArrayView1<f32>| {
        let square = a.dot(&a.t()) % 7 - 1;
        (square.mean().unwrap(), square.mapv(|n| n > 0), square.mapv(|n| n as f32).dot(&x))
    });
    let found = f(&array![[1, 2, 3], [4, 5, -6]], array![0.5, 2.0].view());
    assert_eq!(found, (-3, Array2::from_elem((2, 2), false), array![-10.5, -4.5]));
    assert!(outcome(|| f(&array![[i32::MAX]], array![1.0].view())).is_err());
}

#[test]
fn a_buffer_may_have_any_layout_and_only_one_shape() {
    let fit = grad_into!(|w: ArrayView2<f64>, row: usize| w.pow2().sum() + w[[row, 0]]);
    let w = matrix((3, 4), 0, 2);
    for layout in 0..3 {
        let mut buffer = matrix((3, 4), 1, layout);
        fit(w.view(), 1, &mut buffer);
        buffer[[1, 0]] -= 1.0;
        assert_near(&buffer, &(&w * 2.0), 1e-15, "the gradient");

        let before = ALLOCATIONS.get();
        fit(w.view(), 1, &mut buffer);
        assert_eq!(ALLOCATIONS.get(), before);

        let panic = outcome(|| fit(w.view(), 3, &mut buffer)).unwrap_err();
        assert_eq!(panic.message, "ndarray: index out of bounds");
        assert!(buffer.iter().all(|x| x.is_nan()));
    }
    let panic = outcome(|| fit(w.view(), 0, &mut Array2::zeros((4, 3)))).unwrap_err();
    assert_eq!(
        panic.message,
        "`w` has shape [3, 4], but the buffer for its gradient has shape [4, 3]"
    );
}

#[test]
fn outputs_may_be_views_trade_places_or_change_shape() {
    let update = compile!(|mut out: ArrayViewMut2<f64>, x: ArrayView1<f64>| {
        out.row_mut(0).assign(&x);
        out.reversed_axes().slice_move(s![1.., ..]).mapv_inplace(|y| 2.0 * y);
    });
    let mut all = Array2::ones((2, 4));
    update(all.slice_mut(s![..;-1, ..;2]), array![3.0, 4.0].view());
    assert_eq!(all, array![[1.0, 1.0, 2.0, 1.0], [3.0, 1.0, 8.0, 1.0]]);

    let shuffle = compile!(|a: &mut Array1<f64>, b: &mut Array1<f64>, c: &mut Array2<f64>| {
        let old = a.clone();
        *a = Array1::from_shape_fn(a.len(), |i| a[a.len() - 1 - i] + b[i]);
        *b = b.mapv(|y| y * old.sum());
        *c = c.t().to_owned();
        old
    });
    let (mut a, mut b, mut c) = (array![1.0, 2.0], array![10.0, 20.0], array![[1.0, 2.0]]);
    assert_eq!(shuffle(&mut a, &mut b, &mut c), array![1.0, 2.0]);
    assert_eq!((a, b, c), (array![12.0, 21.0], array![30.0, 60.0], array![[1.0], [2.0]]));
}

#[test]
fn a_copy_that_is_read_often_outlasts_a_write() {
    #[differentiable]
    fn eight(a: &Array1<f64>, i: usize) -> f64 {
        a[i] + a[i + 1] + a[i + 2] + a[i + 3] + a[i + 4] + a[i + 5] + a[i + 6] + a[i + 7]
    }
    let replace = compile!(|a: &mut Array1<f64>, at: usize| {
        let old = a.clone();
        a[at] = 100.0;
        let half = |i| eight(&old, i) + eight(&old, i + 8) + eight(&old, i + 16);
        half(0) + half(24) + half(48)
    });
    let mut a = Array1::ones(72);
    assert_eq!((replace(&mut a, 3), a.sum()), (72.0, 171.0));
}

#[test]
fn a_panic_leaves_an_output_as_it_was_or_not_finite() {
    let bump = compile!(|a: &mut Array1<f64>, first: usize, second: usize| {
        a[first] += 1.0;
        a[second] += 1.0;
    });
    let mut a = array![1.0, 2.0];
    assert!(outcome(|| bump(&mut a, 2, 0)).is_err() && a == array![1.0, 2.0]);
    assert!(outcome(|| bump(&mut a, 0, 2)).is_err() && a.iter().all(|x| x.is_nan()));

    // Integers have no NaN.
    let count = compile!(|a: &mut Array1<i32>, first: usize, second: usize| {
        let mut next = a.clone();
        next[first] += 1;
        next[second] += 1;
        *a = next;
    });
    let mut a = array![1, 2];
    assert!(outcome(|| count(&mut a, 0, 2)).is_err());
    assert_eq!(a, array![1, 2]);
    count(&mut a, 0, 1);
    assert_eq!(a, array![2, 3]);
    let flip = compile!(|mut a: ArrayViewMut2<bool>| a.row_mut(0).mapv_inplace(|it| !it));
    let mut a = array![[true, false], [true, false]];
    flip(a.view_mut().reversed_axes());
    assert_eq!(a, array![[false, false], [false, false]]);
}

#[differentiable]
mod training {
    use ndarray::{Array1, Array2, ArrayView2};

    #[derive(Clone)]
    pub struct Dense {
        pub w: Array2<f64>,
        pub b: Array1<f64>,
    }

    pub fn error(layer: &Dense, x: ArrayView2<f64>, y: ArrayView2<f64>) -> f64 {
        ((x.dot(&layer.w) + &layer.b).tanh() - y).pow2().mean().unwrap()
    }
}

#[test]
fn a_training_step_allocates_nothing() {
    use training::{Dense, error};
    let step =
        compile!(|layer: &mut Dense, speed: &mut Dense, x: ArrayView2<f64>, y: ArrayView2<f64>| {
            let (loss, slope) = value_and_grad!(error, wrt = [layer])(layer, x, y);
            speed.w *= 0.9;
            speed.w += &slope.w;
            layer.w.scaled_add(-0.1, &speed.w);
            Zip::from(&mut layer.b).and(&mut speed.b).and(&slope.b).for_each(|b, speed, slope| {
                *speed = 0.9 * *speed + slope;
                *b -= 0.1 * *speed;
            });
            loss
        });
    let (x, y) = (matrix((9, 4), 0, 0), matrix((9, 3), 1, 0));
    let start = Dense { w: matrix((4, 3), 2, 0), b: array![0.1, 0.2, 0.3] };
    let (mut layer, mut speed) =
        (start.clone(), Dense { w: matrix((4, 3), 3, 1), ..start.clone() });
    for pass in 0..3 {
        let out = (x.dot(&layer.w) + &layer.b).tanh();
        let back = (&out - &y) * (1.0 - out.pow2()) * (2.0 / 27.0);
        let w = &layer.w - (&speed.w * 0.9 + x.t().dot(&back)) * 0.1;
        let b = &layer.b - (&speed.b * 0.9 + back.sum_axis(Axis(0))) * 0.1;
        let (before, expected) = (ALLOCATIONS.get(), error(&layer, x.view(), y.view()));
        let allocated = ALLOCATIONS.get();
        assert!((step(&mut layer, &mut speed, x.view(), y.view()) - expected).abs() < 1e-14);
        assert!(allocated > before && (pass == 0 || ALLOCATIONS.get() == allocated));
        assert_near(&layer.w, &w, 1e-14, "w");
        assert_near(&layer.b, &b, 1e-14, "b");
    }

    let decay = compile!(|layers: &mut Vec<Dense>| {
        for layer in layers.iter_mut() {
            layer.w *= 0.5;
            layer.b[0] += layer.w.sum();
        }
    });
    let mut layers = vec![start, Dense { w: array![[4.0], [8.0]], b: array![1.0] }];
    decay(&mut layers);
    let before = ALLOCATIONS.get();
    decay(&mut layers);
    assert_eq!(ALLOCATIONS.get(), before);
    assert_eq!((&layers[1].w, &layers[1].b), (&array![[1.0], [2.0]], &array![10.0]));
}

#[test]
fn an_array_whose_bytes_overflow_panics() {
    let f = dxir::compile!(|x: f64, n: usize| {
        let mut a = ndarray::Array1::<f64>::zeros(n);
        a[n / 2] = x;
        a[n / 3]
    });
    assert_eq!(f(2.0, 1), 2.0);
    assert!(support::outcome(|| f(2.0, (1 << 61) + 1)).is_err());
}

#[test]
fn a_step_that_would_wrap_to_a_negative_one_panics() {
    let sum = compile!(|a: &Array1<f64>, step: usize| a.slice(ndarray::s![..;step]).sum());
    let a = array![1.0, 2.0, 4.0];
    assert_eq!(sum(&a, 2), 5.0);
    assert!(outcome(|| sum(&a, usize::MAX)).is_err());
}
