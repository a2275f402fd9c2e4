//! Closures, local functions, recursion and marked types.

use dxir::{differentiable, grad, stop_gradient};

#[test]
fn closures_borrow_and_move() {
    check!(|v: &[f64]| {
        let (mut total, mut scale) = (0.0, v[0]);
        let frozen = move |x: f64| x * scale;
        scale *= 3.0;
        let mut add = |x: f64| {
            if x < -1.0 {
                return;
            }
            total += frozen(x) * scale;
        };
        v.iter().for_each(|&x| add(x));
        add(0.5);
        total
    });
}

#[test]
fn a_capture_that_only_an_unused_closure_reads_is_not_bound() {
    let scale = 2.0;
    check!(|v: &[f64]| {
        let _unused = || scale;
        v[0] * v[1]
    });
}

#[test]
fn functions_take_and_give_functions() {
    check!(|v: &[f64]| {
        fn twice(f: impl Fn(f64) -> f64, x: f64) -> f64 {
            f(f(x))
        }
        fn scaled<F>(f: F, by: f64) -> impl Fn(f64) -> f64
        where
            F: Fn(f64) -> f64,
        {
            move |x| by * f(x)
        }
        fn spread<const N: usize>(a: &[f64; N]) -> [f64; N] {
            let mut out = [0.0; N];
            shift(&mut out, a[N - 1] * N as f64);
            out
        }
        fn shift(out: &mut [f64], by: f64) {
            out.iter_mut().for_each(|x| *x += by);
        }
        let (f, g) = (scaled(f64::sin, v[0]), scaled(|x| x * v[2], v[1]));
        twice(f, v[1]) * twice(&g, 0.3) + spread(&[v[0], v[1]])[0] + spread(&[v[2]; 3])[1]
    });
}

#[test]
fn recursion() {
    check_any_length!(
        |v: &[f64]| {
            fn tree(v: &[f64]) -> f64 {
                match v {
                    [] => 1.0,
                    [x] => x.sin(),
                    _ => {
                        let (left, right) = v.split_at(v.len() / 2);
                        tree(left) * tree(right) + v[0]
                    }
                }
            }
            tree(v)
        },
        |v: &[f64]| {
            fn even(n: usize, x: f64, sum: &mut f64) {
                if n > 0 {
                    *sum += x * x;
                    odd(n - 1, x.cos(), sum);
                }
            }
            fn odd(n: usize, x: f64, sum: &mut f64) {
                even(n, x + *sum, sum);
            }
            let mut sum = 0.0;
            even(v.len(), v.iter().sum(), &mut sum);
            sum
        },
    );
}

#[differentiable]
mod shapes {
    use std::ops::{Add, AddAssign, Mul, Neg};

    #[derive(Clone, Copy)]
    pub struct Point(pub f64, pub f64);

    #[derive(Clone, Copy, PartialEq)]
    pub enum Side {
        Left,
        On,
        Right,
    }

    pub enum Shape {
        Dot,
        Disc(f64),
        Box { corner: Point, scale: f64 },
    }

    impl Point {
        pub fn norm(self) -> f64 {
            self.0.hypot(self.1)
        }

        pub fn turn(&mut self) {
            *self = Self(-self.1, self.0);
        }

        pub fn side(&self) -> Side {
            if self.0.abs() < 0.5 {
                Side::On
            } else if self.0 < 0.0 {
                Side::Left
            } else {
                Side::Right
            }
        }
    }

    impl Shape {
        pub fn area(&self) -> f64 {
            match *self {
                Self::Dot => 0.0,
                Self::Disc(r) => 3.0 * r * r,
                Self::Box { corner: Point(x, y), scale } => x * y * scale,
            }
        }
    }

    impl Add for Point {
        type Output = Self;
        fn add(self, other: Self) -> Self {
            Point(self.0 + other.0, self.1 + other.1)
        }
    }

    impl AddAssign for Point {
        fn add_assign(&mut self, other: Self) {
            *self = *self + other;
        }
    }

    impl Mul<Point> for f64 {
        type Output = Point;
        fn mul(self, point: Point) -> Point {
            Point(self * point.0, self * point.1)
        }
    }

    impl Neg for Point {
        type Output = Self;
        fn neg(self) -> Self::Output {
            -1.0 * self
        }
    }
}

#[test]
fn structs_enums_and_operators() {
    use shapes::{Point, Shape, Side};
    check!(|v: &[f64]| {
        let mut points: Vec<Point> = v.windows(2).map(|w| Point(w[0], w[1])).collect();
        let (mut sum, mut area) = (Point(0.1, 0.2), 0.0);
        for point in &mut points {
            point.turn();
            sum += 0.5 * -*point;
            let shape = match point.side() {
                Side::On => Shape::Dot,
                side if side == Side::Left => Shape::Disc(point.1),
                _ => Shape::Box { scale: sum.0, corner: *point },
            };
            area += shape.area();
        }
        sum.norm() * area + points.iter().copied().map(Point::norm).sum::<f64>()
    });
}

#[differentiable(slopes = |x| 7.0 * rounded(x))]
fn rounded(x: f64) -> f64 {
    x.round()
}

#[differentiable]
fn straight_through(x: f64) -> f64 {
    x + stop_gradient(x.floor() - x)
}

#[test]
fn stated_derivatives() {
    assert_eq!(dxir::value_and_grad!(straight_through)(2.5), (2.0, 1.0));
    assert_eq!(grad!(|x: f64| x * stop_gradient(x * x))(3.0), 9.0);
    assert_eq!(grad!(|v: &[f64]| v[0] * stop_gradient(v)[1])(&[2.0, 5.0]), [5.0, 0.0]);
    assert_eq!(grad!(|x: f64| rounded(2.0 * x))(1.1), 28.0);
    assert_eq!(dxir::hessian!(|x: f64| rounded(x))(2.2), 98.0);
}

#[test]
fn functions_of_std_may_be_imported() {
    use std::cmp::min;
    use std::iter::zip;

    #[dxir::differentiable]
    fn difference(mut a: f64, mut b: f64) -> f64 {
        use std::mem::swap as exchange;
        exchange(&mut a, &mut b);
        a - 2.0 * b
    }

    check!(|v: &[f64]| {
        use std::mem::replace;
        let mut last = v[min(5, v.len() - 1)];
        zip(v, &v[1..]).map(|(a, &b)| difference(*a, b) * replace(&mut last, b)).sum::<f64>()
    });
}
