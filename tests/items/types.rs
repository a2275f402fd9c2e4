//! Structs and enums, with their methods, operators and gradients.

use dxir::{Flat, differentiable, grad, grad_into, value_and_grad};
use support::outcome;

#[differentiable]
mod plane {
    use std::ops::{Add, AddAssign, Mul, Neg};

    pub type Real = f64;

    #[derive(Clone, Copy, Debug, PartialEq)]
    pub struct Point {
        pub x: Real,
        pub y: Real,
    }

    impl Point {
        const AXES: usize = 2;
        const UP: Self = Self { x: 0.0, y: 1.0 };

        pub fn dot(self, other: Self) -> Real {
            self.x * other.x + self.y * other.y
        }

        pub fn height(&self) -> Real {
            self.dot(Self::UP) * [1.0; Self::AXES].len() as Real
        }
    }

    impl Add for Point {
        type Output = Self;
        fn add(self, other: Self) -> Self::Output {
            Point { x: self.x + other.x, y: self.y + other.y }
        }
    }

    impl AddAssign for Point {
        fn add_assign(&mut self, other: Self) {
            *self = *self + other;
        }
    }

    impl Mul<Point> for f64 {
        type Output = Point;
        fn mul(self, p: Point) -> Point {
            Point { x: self * p.x, y: self * p.y }
        }
    }

    impl Neg for Point {
        type Output = Self;
        fn neg(self) -> Self {
            -1.0 * self
        }
    }

    pub trait Energy {
        fn energy(&self) -> f64;
    }

    impl Energy for Point {
        fn energy(&self) -> f64 {
            self.dot(*self)
        }
    }

    #[derive(Clone, Copy)]
    pub enum Penalty {
        Free,
        Ridge(f64),
    }

    pub fn cost(p: &Point, penalty: Penalty) -> f64 {
        match penalty {
            Penalty::Free => p.x,
            Penalty::Ridge(weight) => p.x + weight * p.energy(),
        }
    }
}

use plane::{Penalty, Point};

#[test]
fn methods_and_operators_are_visible() {
    check_slice!(
        |v: &[f64]| {
            let mut p = Point { x: v[0], y: v[1] };
            p += v[2] * -p + Point { x: 1.0, y: v[0] };
            p.dot(p) * p.height()
        },
        [0.5, -1.0, 2.0]
    );
}

#[test]
fn an_enum_chooses() {
    let (cost, p) = (grad!(plane::cost, wrt = [p]), Point { x: 1.0, y: 2.0 });
    assert_eq!(cost(&p, Penalty::Free), Point { x: 1.0, y: 0.0 });
    assert_eq!(cost(&p, Penalty::Ridge(0.5)), Point { x: 2.0, y: 2.0 });
}

#[differentiable]
#[derive(Clone, Debug, PartialEq)]
struct Path {
    name: String,
    stops: Vec<Point>,
    pull: (f64, [f64; 2]),
}

#[differentiable]
fn tension(path: &Path) -> f64 {
    path.stops.iter().map(|stop| path.pull.0 * stop.x * stop.y).sum::<f64>() + path.pull.1[1]
}

fn path(flat: [f64; 7]) -> Path {
    let [a, b, c, d, e, f, g] = flat;
    let stops = vec![Point { x: a, y: b }, Point { x: c, y: d }];
    Path { name: String::new(), stops, pull: (e, [f, g]) }
}

#[test]
fn a_gradient_has_the_shape_of_its_struct() {
    let at = path([1.0, 2.0, 3.0, 4.0, 0.5, 6.0, 7.0]);
    let expected = path([1.0, 0.5, 2.0, 1.5, 14.0, 0.0, 1.0]);
    assert_eq!(value_and_grad!(tension)(&at), (14.0, expected.clone()));
    let mut buffer = at.clone();
    assert_eq!(grad_into!(|path: &Path| tension(path))(&at, &mut buffer), 14.0);
    assert_eq!(buffer, expected);
}

#[test]
fn a_struct_goes_to_and_from_a_flat_slice() {
    let (flat, mut value) = ([1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0], path([0.0; 7]));
    value.copy_from_flat(&flat);
    assert_eq!((&value, value.flat_len(), value.to_flat()), (&path(flat), 7, flat.to_vec()));
    let mut copy = [0.0; 7];
    value.copy_to_flat(&mut copy);
    assert_eq!(copy, flat);

    let panic = outcome(|| value.copy_from_flat(&[0.0; 6])).unwrap_err();
    assert_eq!(panic.message, "the value holds 7 floats, but the slice has length 6");
    assert_eq!(value, path(flat));
}

#[differentiable]
mod network {
    use std::ops::Sub;

    static BIAS: [f64; 2] = [0.25, -0.5];

    #[derive(Clone, Copy, Debug, PartialEq)]
    pub enum Activation {
        Linear,
        Tanh,
    }

    pub struct Layer(pub f64, pub Activation);

    pub struct Samples<'a> {
        pub xs: &'a [f64],
    }

    impl Activation {
        pub fn apply(self, x: f64) -> f64 {
            match self {
                Activation::Linear => x,
                Self::Tanh => x.tanh(),
            }
        }
    }

    impl Layer {
        pub fn scale(&mut self, by: f64) {
            self.0 *= by;
        }
    }

    impl Sub for &Layer {
        type Output = f64;
        fn sub(self, other: &Layer) -> f64 {
            self.0 - other.0
        }
    }

    impl<'a> Samples<'a> {
        pub fn slope(&self, weight: f64) -> f64 {
            dxir::grad!(|weight: f64| self.misfit(weight))(weight)
        }

        fn misfit(&self, weight: f64) -> f64 {
            self.xs.iter().map(|x| (weight - x).powi(2)).sum()
        }
    }

    impl Samples<'_> {
        pub fn through(&self, layers: &[Layer; 2]) -> f64 {
            let step = |h, (at, layer): (usize, &Layer)| layer.1.apply(layer.0 * h + BIAS[at]);
            layers.iter().enumerate().fold(self.xs[0], step) * (&layers[0] - &layers[1])
        }
    }
}

#[test]
fn types_may_borrow_and_methods_may_write() {
    use network::{Activation, Layer, Samples};
    check_slice!(
        |v: &[f64]| {
            let mut first = Layer(v[1], Activation::Tanh);
            first.scale(v[0]);
            Samples { xs: v }.through(&[first, Layer(v[2], Activation::Linear)])
        },
        [0.5, -1.0, 2.0]
    );
}

#[test]
fn a_method_differentiates_another() {
    assert_eq!(network::Samples { xs: &[1.0, 2.0] }.slope(4.0), 10.0);
}

#[test]
fn a_type_without_floats_has_no_gradient() {
    use network::Activation;
    assert_eq!(grad!(Activation::apply)(Activation::Tanh, 0.0), 1.0);
    let slope = grad!(|x: f64, all: &[Activation]| all[0].apply(x) * x);
    assert_eq!(slope(3.0, &[Activation::Linear]), 6.0);
}
