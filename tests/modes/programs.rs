//! Marked structs at the boundary, and whole programs in every mode.

use crate::jacobian_of;
use dxir::{
    compile, differentiable, grad, grad_into, hessian, jacobian, jvp, value_and_grad, vmap,
};
use support::near;

#[differentiable]
mod net {
    #[derive(Clone, Debug, PartialEq)]
    pub struct Layer {
        pub w: Vec<f64>,
        pub b: [f64; 2],
    }

    #[derive(Clone, Debug, PartialEq)]
    pub struct Net {
        pub first: Layer,
        pub points: Vec<Point>,
        pub scale: f64,
        pub depth: usize,
        pub name: String,
    }

    #[derive(Clone, Copy, Debug, PartialEq)]
    pub struct Point {
        pub x: f64,
        pub y: f64,
    }

    pub struct Config {
        pub at: usize,
    }

    pub fn loss(net: &Net, config: &Config) -> f64 {
        let spread: f64 = net.points.iter().map(|p| p.x * p.y).sum();
        net.scale * net.first.w[config.at] * net.first.b[1] + spread * net.depth as f64
    }
}
use net::{Config, Layer, Net, Point};

#[test]
fn the_gradient_of_a_struct_is_that_struct() {
    let first = Layer { w: vec![1.0, 2.0], b: [3.0, 4.0] };
    let points = vec![Point { x: 5.0, y: 6.0 }];
    let model = Net { first, points, scale: 0.5, depth: 2, name: "net".into() };
    let first = Layer { w: vec![0.0, 2.0], b: [0.0, 1.0] };
    let points = vec![Point { x: 12.0, y: 10.0 }];
    let expected = Net { first, points, scale: 8.0, depth: 0, name: String::new() };
    let config = Config { at: 1 };
    assert_eq!(value_and_grad!(net::loss)(&model, &config), (64.0, expected.clone()));
    assert_eq!(jvp!(net::loss)(&model, &config, &model), (64.0, 132.0));

    let (into, mut buffer) = (grad_into!(net::loss), model.clone());
    assert_eq!(into(&model, &config, &mut buffer), 64.0);
    assert_eq!(buffer, Net { name: "net".into(), ..expected });
    support::panic_of(|| into(&model, &Config { at: 2 }, &mut buffer));
    assert!(buffer.scale.is_nan() && buffer.first.w[0].is_nan() && buffer.points[0].y.is_nan());
}

#[test]
fn structs_are_results_and_items_of_a_batch() {
    let points = [Point { x: 1.0, y: 2.0 }, Point { x: 3.0, y: 4.0 }];
    let swapped = [Point { x: 2.0, y: 1.0 }, Point { x: 4.0, y: 3.0 }];
    assert_eq!(vmap!(grad!(|p: &Point| p.x * p.y))(&points), swapped);
    let swap =
        compile!(|all: &[Point]| all.iter().map(|p| Point { x: p.y, y: p.x }).collect::<Vec<_>>());
    assert_eq!(swap(&points), swapped);
    let polar = jacobian!(|p: Point| Point { x: p.x * p.y, y: p.y });
    assert_eq!(polar(points[1]), dxir::ndarray::array![[4.0, 3.0], [0.0, 1.0]]);
    let pulled = dxir::vjp!(|t: f64| Point { x: t * t, y: t })(3.0, &points[0]);
    assert_eq!(pulled, (Point { x: 9.0, y: 3.0 }, 8.0));
}

#[differentiable]
mod model {
    pub struct Obs {
        pub group: usize,
        pub x: f64,
        pub hit: bool,
    }

    #[derive(Debug, PartialEq)]
    pub enum Error {
        BadScale,
    }

    pub fn log_density(theta: &[f64], obs: &[Obs]) -> Result<f64, Error> {
        let [log_tau, slope, raw @ ..] = theta else { unreachable!() };
        let tau = log_tau.exp();
        if !tau.is_finite() {
            return Err(Error::BadScale);
        }
        let effects: Vec<f64> = raw.iter().map(|z| tau * z).collect();
        let mut lp = -0.5 * tau * tau;
        for o in obs {
            if o.x.is_nan() {
                continue;
            }
            let eta = effects[o.group] + slope * o.x;
            lp -= (if o.hit { -eta } else { eta }).exp().ln_1p();
        }
        Ok(lp)
    }
}

#[test]
fn a_model_that_can_fail_has_a_hessian() {
    let obs = [(0, 1.0, true), (0, -2.0, false), (1, f64::NAN, true), (1, 0.5, true)]
        .map(|(group, x, hit)| model::Obs { group, x, hit });
    let gradient = grad!(model::log_density, wrt = [theta]);
    let second = hessian!(model::log_density, wrt = [theta]);
    let (theta, huge) = ([0.3, -0.2, 0.7, 0.1], [1e3, 0.0, 0.0, 0.0]);
    let expected = jacobian_of(|at| vec![model::log_density(at, &obs).unwrap()], &theta);
    near(&gradient(&theta, &obs).unwrap(), &expected, 1e-8);
    let expected = jacobian_of(|at| gradient(at, &obs).unwrap(), &theta);
    near(&second(&theta, &obs).unwrap(), &expected, 1e-8);
    assert_eq!(gradient(&huge, &obs), Err(model::Error::BadScale));
    assert_eq!(second(&huge, &obs), Err(model::Error::BadScale));
}

#[test]
fn second_derivatives_follow_early_returns() {
    macro_rules! all {
        ($f:expr) => {
            (grad!($f), hessian!($f), grad!(grad!($f)), vmap!(hessian!($f)))
        };
    }
    let (first, second, reverse, batch) = all!(|x: f64| {
        if x < 0.0 {
            return x * x * x;
        }
        let mut y = x;
        while y < 10.0 {
            y *= x;
            if y > 15.0 {
                return 2.0 * y;
            }
        }
        y
    });
    let (points, curvatures) = ([-2.0, 12.0, 3.0, 3.5], [-12.0, 0.0, 36.0, 2.0]);
    assert_eq!(points.map(first), [12.0, 1.0, 54.0, 7.0]);
    assert_eq!([points.map(second), points.map(reverse)], [curvatures; 2]);
    assert_eq!(batch(&points), curvatures);
}
