//! Each operation, beside its definition by indices.

use crate::checker::SHAPES;
use crate::{Batch, Column, Other, Row};
use dxir::tensor::{Axes, Axis0, Unnamed};
use dxir::{Tensor, axes, differentiable};
use support::values::sample;

#[differentiable]
type Cube = Tensor<f64, (Batch, Row, Column)>;

fn each<A: Axes<Shape = [usize; N]>, const N: usize>(
    shape: [usize; N],
    element: impl Fn([usize; N]) -> f64,
) -> Tensor<f64, A> {
    Tensor::from_fn(A::default(), shape, element)
}

fn sum(count: usize, term: impl Fn(usize) -> f64) -> f64 {
    (0..count).map(term).sum()
}

#[test]
fn arithmetic_broadcasts_by_name() {
    check!(
        SHAPES,
        |x: &Cube| {
            let flipped = x.sum_axis(Row).transpose((Column, Batch));
            let mut y = 2.0 - x * &flipped;
            y /= x.map(|x| x.exp()) + 1.0;
            let mask = Tensor::from_fn((Row,), [x.len_of(Row)], |[j]| j % 2 == 0);
            (
                y,
                x.select(&mask, -&flipped),
                x.zip_map(&flipped, |y, x| y.atan2(x)).select(&mask, 0.5),
            )
        },
        |x| {
            let total = |i, k| sum(x.shape()[1], |j| x[[i, j, k]]);
            (
                each(x.shape(), |at @ [i, _, k]| (2.0 - x[at] * total(i, k)) / (x[at].exp() + 1.0)),
                each(x.shape(), |at @ [i, j, k]| if j % 2 == 0 { x[at] } else { -total(i, k) }),
                each(
                    x.shape(),
                    |at @ [i, j, k]| if j % 2 == 0 { x[at].atan2(total(i, k)) } else { 0.5 },
                ),
            )
        },
    );
}

#[test]
fn reductions() {
    check!(
        SHAPES,
        |x: &Cube| (x.mean_axis(Axis0) + x.mean(), x.max_axis(Column), x.min_axis(Row)),
        |x| {
            let [b, r, c] = x.shape();
            let mean = x.to_vec().iter().sum::<f64>() / (b * r * c) as f64;
            (
                each([r, c], |[j, k]| sum(b, |i| x[[i, j, k]]) / b as f64 + mean),
                each([b, r], |[i, j]| {
                    (0..c).fold(f64::NEG_INFINITY, |top, k| top.max(x[[i, j, k]]))
                }),
                each([b, c], |[i, k]| (0..r).fold(f64::INFINITY, |low, j| low.min(x[[i, j, k]]))),
            )
        },
    );
}

#[test]
fn contractions() {
    check!(
        SHAPES,
        |x: &Cube| {
            let other = x.rename(Row, Other);
            let square = x.contract(&x.rename(Column, Other), (Column, Other));
            (
                x.contract(&other, (Other, Batch, Row)),
                x.dot(&square.with_axes((Column, Column))),
                x.contract(x, ()),
            )
        },
        |x| {
            let [b, r, c] = x.shape();
            let square = |k, l| sum(b, |i| sum(r, |j| x[[i, j, k]] * x[[i, j, l]]));
            (
                each([r, b, r], |[l, i, j]| sum(c, |k| x[[i, j, k]] * x[[i, l, k]])),
                each([b, r, c], |[i, j, l]| sum(c, |k| x[[i, j, k]] * square(k, l))),
                each([], |[]| sum(c, |k| square(k, k))),
            )
        },
    );
}

#[test]
fn shapes() {
    check!(
        SHAPES,
        |x: &Cube| {
            let [b, r, c] = x.shape();
            (
                x.transpose((Column, Batch, Row))
                    .reshape((Other, Row), [c * b, r])
                    .broadcast(Batch, 2),
                x.slice(Row, r / 2..).concat(Row, x).pad(Column, 1, 2),
                x.pad(Batch, 0, 1).index_axis(Batch, 0).windows(Column, Other, 3, 2),
            )
        },
        |x| {
            let [b, r, c] = x.shape();
            let row = |j| if j < r - r / 2 { j + r / 2 } else { j - (r - r / 2) };
            (
                each([2, c * b, r], |[_, at, j]| x[[at % b, j, at / b]]),
                each([b, 2 * r - r / 2, c + 3], |[i, j, k]| {
                    if (1..=c).contains(&k) { x[[i, row(j), k - 1]] } else { 0.0 }
                }),
                each([r, c.saturating_sub(1) / 2, 3], |[j, k, l]| {
                    if b > 0 { x[[0, j, 2 * k + l]] } else { 0.0 }
                }),
            )
        },
    );
}

#[test]
fn indices() {
    check!(
        SHAPES.into_iter().filter(|shape| shape[1] > 0),
        |x: &Cube| {
            let rows = x.len_of(Row);
            let at = Tensor::from_fn((Other, Unnamed), [2, 3], |[m, n]| (m + n * n) % rows);
            let parts = x.gather(Row, &at);
            let spread = x.scatter_add(Row, &at, &(&parts * &parts));
            (parts, spread, x.pick(Row, &x.argmax(Row)))
        },
        |x| {
            let [b, r, c] = x.shape();
            let count = |j| sum(2, |m| sum(3, |n| f64::from((m + n * n) % r == j)));
            (
                each([2, 3, b, c], |[m, n, i, k]| x[[i, (m + n * n) % r, k]]),
                each([b, r, c], |at| x[at] + count(at[1]) * x[at] * x[at]),
                each([b, c], |[i, k]| {
                    (0..r).fold(f64::NEG_INFINITY, |top, j| top.max(x[[i, j, k]]))
                }),
            )
        },
    );
}

#[test]
fn softmax_and_its_kin() {
    check!(SHAPES, |x: &Cube| (x.softmax(Column), x.log_softmax(Row), x.log_sum_exp(Batch)), |x| {
        let [b, r, c] = x.shape();
        (
            each([b, r, c], |at @ [i, j, _]| x[at].exp() / sum(c, |k| x[[i, j, k]].exp())),
            each([b, r, c], |at @ [i, _, k]| x[at] - sum(r, |j| x[[i, j, k]].exp()).ln()),
            each([r, c], |[j, k]| sum(b, |i| x[[i, j, k]].exp()).ln()),
        )
    },);
}

#[test]
fn cross_entropy_and_layer_norm() {
    check!(
        SHAPES.into_iter().filter(|shape| shape[2] > 0),
        |x: &Cube| {
            let [b, r, c] = x.shape();
            let labels = Tensor::from_fn((Batch, Row), [b, r], |[i, j]| (i + 2 * j) % c);
            let corner = if x.is_empty() { 0.0 } else { x[[0, 0, c - 1]] };
            let mut given = Tensor::from_vec((Other,), [2], vec![corner, 0.0]);
            given[[1]] += 0.5 * x.sum();
            given.as_array_mut()[1] *= 2.0;
            (x.cross_entropy(Column, &labels), x.layer_norm(Column, 0.01), given)
        },
        |x| {
            let [b, r, c] = x.shape();
            let mean = |i, j| sum(c, |k| x[[i, j, k]]) / c as f64;
            let variance = |i, j| sum(c, |k| (x[[i, j, k]] - mean(i, j)).powi(2)) / c as f64;
            let corner = x.to_vec().get(c - 1).copied().unwrap_or(0.0);
            (
                each([b, r], |[i, j]| {
                    sum(c, |k| x[[i, j, k]].exp()).ln() - x[[i, j, (i + 2 * j) % c]]
                }),
                each([b, r, c], |at @ [i, j, _]| {
                    (x[at] - mean(i, j)) / (variance(i, j) + 0.01).sqrt()
                }),
                each([2], |[at]| [corner, x.to_vec().iter().sum()][at]),
            )
        },
    );
}

#[test]
fn convolution_and_pooling() {
    axes!(Channel);
    let kernel: Tensor<f64, (Other, Channel, Row, Column)> =
        sample(Default::default(), [3, 2, 3, 2], 5.0);
    check!(
        [[2, 2, 5, 7], [1, 2, 1, 1], [0, 2, 3, 3], [1, 2, 0, 4]],
        |x: &Tensor<f64, (Batch, Channel, Row, Column)>, float| {
            (
                (x * x).conv2d(&(kernel.map(float) * x.sum()), 2, 1),
                x.max_pool2d(2, 2),
                x.mean_pool2d(3, 1),
            )
        },
        |x| {
            let ([b, _, r, c], total) = (x.shape(), x.to_vec().iter().sum::<f64>());
            let padded = |i, ch, j: usize, k: usize| {
                let is_inside = (1..=r).contains(&j) && (1..=c).contains(&k);
                if is_inside { x[[i, ch, j - 1, k - 1]].powi(2) } else { 0.0 }
            };
            let window = |[i, ch, j, k]: [usize; 4], size: usize, stride: usize| {
                (0..size * size)
                    .map(move |at| x[[i, ch, stride * j + at / size, stride * k + at % size]])
            };
            (
                each([b, 3, r.div_ceil(2), c / 2 + 1], |[i, o, j, k]| {
                    let term =
                        |ch, p, q| padded(i, ch, 2 * j + p, 2 * k + q) * kernel[[o, ch, p, q]];
                    total * sum(2, |ch| sum(3, |p| sum(2, |q| term(ch, p, q))))
                }),
                each([b, 2, r / 2, c / 2], |at| window(at, 2, 2).fold(f64::NEG_INFINITY, f64::max)),
                each([b, 2, r.saturating_sub(2), c.saturating_sub(2)], |at| {
                    window(at, 3, 1).sum::<f64>() / 9.0
                }),
            )
        },
    );
}
