//! The other macros, and the other kinds of programs.

use super::{Batch, Fetch, Hidden, Input, Token, alike, indices, noise, tensor, up};
use dxir::ndarray::{Array1, Array2, ArrayView1, s};
use dxir::{Flat, Tensor, differentiable, grad};

#[differentiable]
fn chain(x: &[f64]) -> f64 {
    x.windows(2).map(|it| (it[1] - it[0] * it[0]).powi(2) + it[0].sin()).sum()
}

#[test]
fn directions_and_matrices() {
    let forward = both!(jvp!(|x: &[f64]| chain(x)));
    let curvature = both!(hvp!(|x: &[f64]| chain(x)));
    let hessian = both!(hessian!(|x: &[f64]| chain(x)));
    let jacobian = both!(jacobian!(|x: &[f64]| vec![chain(x), x.iter().map(|x| x * x).sum()]));
    let pulled = both!(vjp!(|x: &[f64]| x.iter().map(|x| x.exp()).collect::<Vec<f64>>()));
    for n in [0, 1, 21] {
        let (x, t) = (&noise::<f64>(n, 0)[..], &noise::<f64>(n, 1)[..]);
        agree!(forward, 1e-13, x, t);
        agree!(curvature, 1e-13, x, t);
        agree!(hessian, 1e-13, x);
        agree!(jacobian, 1e-13, x);
        agree!(pulled, 1e-13, x, t);
    }
}

#[differentiable]
fn branches(x: f64, depth: usize) -> f64 {
    if depth == 0 {
        x.sin()
    } else {
        branches(x * 0.9, depth - 1) * branches(x + 0.1, depth / 2) + x
    }
}

#[test]
fn recursion_and_failure() {
    let f = both!(vmap!(grad!(|x: f64, depth: usize| branches(x, depth))));
    agree!(f, 1e-12, &noise::<f64>(40, 0)[..], &indices(40, 7)[..]);

    let root = grad!(|x: f64| if x > 0.0 { Some(x.sqrt()) } else { None }, target = gpu);
    assert_eq!([4.0, -1.0].map(|x| root(x).to_host().unwrap()), [Some(0.25), None]);
}

#[test]
fn a_gradient_for_each_example() {
    let (cpu, gpu) = both!(vmap!(grad!(|x: ArrayView1<f64>| {
        let w = Array2::from_shape_fn((3, x.len()), |(i, j)| (i as f64 - j as f64).cos());
        w.dot(&x).mapv(f64::tanh).sum()
    })));
    for count in [0, 1, 37] {
        let x = Array2::from_shape_vec((count, 5), noise(count * 5, 0)).unwrap();
        let (items, mut slopes) = (up(&x), None);
        let counts = super::launches_and_waits(|| slopes = Some(gpu(&items)));
        assert!(counts.is_none_or(|(launches, _)| launches <= 1), "{counts:?}");
        let found: Vec<Array1<f64>> = slopes.unwrap().to_host().unwrap();
        alike(&found.to_flat(), &cpu(x.view()).to_flat(), 1e-13);
    }
}

#[test]
fn items_whose_results_differ_in_length() {
    let (cpu, gpu) = both!(vmap!(|x: f64, count: usize| vec![x * x; count]));
    let (x, counts) = (noise(5, 0), [2, 0, 40, 1, 2]);
    assert_eq!(gpu(&up(&x), &up(&counts[..])).to_host().unwrap(), cpu(&x, &counts));
}

#[test]
fn views_that_run_backwards_or_skip() {
    let f = both!(value_and_grad!(|a: &Array2<f64>| {
        let mut b = a.clone();
        b.slice_mut(s![..;2, ..;-1]).assign(&a.slice(s![..;2, ..]));
        b.t().dot(&a.slice(s![..;-1, ..])).diag().mapv(|x| x * x).sum()
    }));
    for (rows, columns) in [(0, 2), (1, 1), (37, 20)] {
        agree!(
            f,
            1e-12,
            &Array2::from_shape_vec((rows, columns), noise(rows * columns, 0)).unwrap()
        );
    }
}

#[test]
fn cutting_joining_and_indexing() {
    let f =
        both!(value_and_grad!(|x: &Tensor<f64, (Batch, Input)>, to: &Tensor<usize, (Hidden,)>| {
            let wide = x.pad(Input, 1, 2).concat(Input, &x.softmax(Input));
            let best = wide.pick(Input, &wide.argmax(Input));
            let rows = wide.rename(Batch, Hidden);
            let table = Tensor::zeros((Token, Input), [4, rows.len_of(Input)])
                .scatter_add(Token, to, &rows);
            table.map(|y| y * y).min_axis(Token).sum()
                + best.sum()
                + wide.mean_axis(Batch).map(|y| y * y).sum()
        }));
    for [rows, columns] in [[1, 1], [37, 19]] {
        let to = Tensor::from_vec((Hidden,), [rows], indices(rows, 4));
        agree!(f, 1e-12, &tensor([rows, columns], 0), &to);
    }
}

#[test]
fn integers_and_results_of_a_length_that_the_data_decides() {
    dxir_mock_cuda::install();
    let f = dxir::compile!(
        |x: &[f32]| {
            let kept: Vec<f32> = x.iter().copied().filter(|&x| x > 0.5).collect();
            let bytes = x.iter().map(|&x| (x * 100.0) as i8);
            (kept, bytes.fold(i8::MIN, i8::max), x.iter().filter(|&&x| x < 0.0).count())
        },
        target = gpu
    );
    let x = noise::<f32>(700, 0);
    let (kept, top, count) = f(&up(&x));
    assert_eq!(
        kept.floats(),
        x.iter().filter(|&&x| x > 0.5).map(|&x| x.into()).collect::<Vec<f64>>()
    );
    assert_eq!(top.to_host().ok(), x.iter().map(|&x| (x * 100.0) as i8).max());
    assert_eq!(count.to_host().unwrap(), x.iter().filter(|&&x| x < 0.0).count());
}
