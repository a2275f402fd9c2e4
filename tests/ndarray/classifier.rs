//! A classifier whose layers differ in shape.

use crate::checker::{assert_near, matrix};
use dxir::{Flat, differentiable, grad_into, value_and_grad};
use model::{Layer, Mlp, loss};
use ndarray::{Array1, Array2, ArrayView2, array};

#[differentiable]
mod model {
    use ndarray::{Array1, Array2, ArrayView2, Axis};

    pub struct Layer {
        pub w: Array2<f64>,
        pub b: Array1<f64>,
    }

    pub struct Mlp {
        pub layers: Vec<Layer>,
        pub name: String,
    }

    impl Mlp {
        fn logits(&self, x: ArrayView2<f64>) -> Array2<f64> {
            let mut h = x.to_owned();
            for (i, layer) in self.layers.iter().enumerate() {
                h = h.dot(&layer.w) + &layer.b;
                if i + 1 < self.layers.len() {
                    h.mapv_inplace(f64::tanh);
                }
            }
            h
        }
    }

    /// Returns the loss, and the number of right answers for logging.
    pub fn loss(net: &Mlp, x: ArrayView2<f64>, labels: &[usize], decay: f64) -> (f64, usize) {
        let logits = net.logits(x);
        let (mut nll, mut right) = (0.0, 0);
        for (row, &y) in logits.axis_iter(Axis(0)).zip(labels) {
            let top = row.fold(f64::NEG_INFINITY, |m, &v| m.max(v));
            nll += top + row.mapv(|v| (v - top).exp()).sum().ln() - row[y];
            if row[y] == top {
                right += 1;
            }
        }
        let l2: f64 = net.layers.iter().map(|l| l.w.mapv(|v| v * v).sum()).sum();
        (nll / labels.len() as f64 + decay * l2, right)
    }
}

#[test]
#[allow(deprecated, reason = "the count of right answers tests for equality")]
fn its_gradient_is_the_known_one() {
    let layer = |w| Layer { w, b: Array1::zeros(2) };
    let layers = vec![layer(array![[0.1, -0.2], [0.3, 0.4]]), layer(Array2::zeros((2, 2)))];
    let (net, x) = (Mlp { layers, name: "net".into() }, array![[1., 2.], [-1., 0.5], [0., 1.]]);
    let ((value, right), d) = value_and_grad!(loss, wrt = [net])(&net, x.view(), &[0, 1, 0], 0.01);

    assert!((value - 0.696147180559945).abs() < 1e-14 && right == 3, "{value}, {right}");
    let (first, second) = (0.140953669101812, 0.0895082611663392);
    assert_near(&d.layers[0].w, &array![[0.002, -0.004], [0.006, 0.008]], 1e-14, "dw1");
    assert_near(&d.layers[0].b, &array![0.0, 0.0], 1e-14, "db1");
    assert_near(&d.layers[1].w, &array![[-first, first], [-second, second]], 1e-14, "dw2");
    assert_near(&d.layers[1].b, &array![-1.0 / 6.0, 1.0 / 6.0], 1e-14, "db2");
}

#[test]
#[allow(deprecated, reason = "the count of right answers tests for equality")]
fn its_layers_may_differ_in_shape_and_layout() {
    let new = || {
        let layer = |(at, shape): (usize, (usize, usize))| Layer {
            w: matrix(shape, at, at),
            b: matrix((1, shape.1), 5, 0).row(0).to_owned(),
        };
        let layers = [(4, 7), (7, 1), (1, 3)].into_iter().enumerate().map(layer).collect();
        Mlp { layers, name: String::new() }
    };
    let (net, mut gradient, x, labels) = (new(), new(), matrix((5, 4), 9, 1), [0, 2, 1, 1, 0]);
    let fit = grad_into!(|net: &Mlp, x: ArrayView2<f64>| loss(net, x, &labels, 0.1).0, wrt = [net]);
    let value = fit(&net, x.view(), &mut gradient);

    let plain = |flat: &[f64]| {
        let mut net = new();
        net.copy_from_flat(flat);
        loss(&net, x.view(), &labels, 0.1).0
    };
    assert!((value - plain(&net.to_flat())).abs() < 1e-13);
    let expected = Array1::from(support::differences(plain, &net.to_flat()));
    assert_near(&Array1::from(gradient.to_flat()), &expected, 1e-7, "the gradient");
}
