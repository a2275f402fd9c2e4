//! Generic structs and enums.

use dxir::{Flat, differentiable, grad, grad_into, value_and_grad};

#[differentiable]
mod linear {
    use std::ops::{Add, Index, Mul};

    #[derive(Clone, Copy, Debug, PartialEq)]
    pub struct Vector<const N: usize>(pub [f64; N]);

    impl<const N: usize> Vector<N> {
        pub fn zero() -> Self {
            Self([0.0; N])
        }

        pub fn dimension() -> usize {
            N
        }

        pub fn dot(&self, other: &Self) -> f64 {
            (0..N).map(|i| self[i] * other[i]).sum()
        }
    }

    impl Vector<2> {
        pub fn turned(self) -> Self {
            Vector([-self[1], self[0]])
        }
    }

    impl<const N: usize> Index<usize> for Vector<N> {
        type Output = f64;

        fn index(&self, i: usize) -> &f64 {
            &self.0[i]
        }
    }

    impl<const N: usize> Add for Vector<N> {
        type Output = Self;

        fn add(self, other: Self) -> Self::Output {
            Self(std::array::from_fn(|i| self[i] + other[i]))
        }
    }

    #[derive(Clone, Debug, PartialEq)]
    pub struct Layer<const IN: usize, const OUT: usize> {
        pub rows: [Vector<IN>; OUT],
        pub bias: Vector<OUT>,
    }

    impl<const IN: usize, const OUT: usize> Layer<IN, OUT> {
        pub fn apply(&self, x: Vector<IN>) -> Vector<OUT> {
            Vector(self.rows.map(|row| row.dot(&x))) + self.bias
        }
    }

    #[derive(Clone, Copy, Debug, PartialEq)]
    pub struct Complex<T = f32> {
        pub re: T,
        pub im: T,
    }

    impl<T> Complex<T> {
        pub fn new(re: T, im: T) -> Self {
            Self { re, im }
        }
    }

    impl<T: dxir::Float> Mul for Complex<T> {
        type Output = Self;

        fn mul(self, z: Self) -> Self {
            Self::new(self.re * z.re - self.im * z.im, self.re * z.im + self.im * z.re)
        }
    }

    impl<T: Copy + Mul<Output = T>> Mul<T> for Complex<T> {
        type Output = Self;

        fn mul(self, k: T) -> Self {
            Complex { re: self.re * k, im: self.im * k }
        }
    }

    pub enum Either<A, B> {
        Left(A),
        Right(B),
    }

    pub fn square<const N: usize>(v: &Vector<N>) -> f64 {
        v.dot(v)
    }

    pub fn output(layer: &Layer<3, 2>) -> f64 {
        square(&layer.apply(Vector([1.0, 2.0, 3.0])).turned())
    }
}

use linear::{Complex, Either, Layer, Vector, output, square};

#[test]
fn a_struct_is_generic_over_lengths() {
    let layer = Layer {
        rows: [Vector([1.0, 0.0, 0.0]), Vector([0.0, 1.0, 1.0])],
        bias: Vector([1.0, -2.0]),
    };
    // The outputs are 2 and 3, and the slope by each is twice that.
    let expected = Layer {
        rows: [Vector([4.0, 8.0, 12.0]), Vector([6.0, 12.0, 18.0])],
        bias: Vector([4.0, 6.0]),
    };
    assert_eq!(value_and_grad!(output)(&layer), (13.0, expected.clone()));
    let mut buffer = layer.clone();
    grad_into!(|layer: &Layer<3, 2>| output(layer))(&layer, &mut buffer);
    assert_eq!(buffer.to_flat(), expected.to_flat());

    let f = grad!(|a: Vector<2>, b: &Vector<3>| {
        square(&(a + Vector::zero())) * square(b) * Vector::<4>::dimension() as f64
    });
    assert_eq!(
        f(Vector([1.0, 2.0]), &Vector([1.0, 0.0, 0.0])),
        (Vector([8.0, 16.0]), Vector([40.0, 0.0, 0.0]))
    );
}

#[test]
fn a_struct_or_an_enum_is_generic_over_types() {
    let f = grad!(|z: Complex<f64>| (z * z * 3.0).re);
    assert_eq!(f(Complex::new(1.0, 2.0)), Complex::new(6.0, -12.0));

    let f = grad!(|x: f64| {
        let side = if x > 0.0 { Either::Left(Complex::new(x, 2.0)) } else { Either::Right(3u8) };
        match side {
            Either::Left(z) => (z * z).im,
            Either::Right(n) => x * n as f64,
        }
    });
    assert_eq!((f(1.0), f(-1.0)), (4.0, 3.0));
}

#[test]
fn a_turbofish_and_a_default_decide_the_width_of_a_literal() {
    let f = grad!(|x: f64| {
        let by_default: Complex = Complex { re: 0.1, im: 0.0 };
        x * (Complex::<f32>::new(0.1, 0.0).re as f64 + by_default.re as f64)
    });
    assert_eq!(f(1.0), 2.0 * f64::from(0.1f32));
}

#[test]
fn a_generic_struct_is_a_cotangent_and_a_batch() {
    let pulled = dxir::vjp!(|x: f64| Vector([x, x * x]))(2.0, &Vector([1.0, 4.0]));
    assert_eq!(pulled, (Vector([2.0, 4.0]), 17.0));
    let each = dxir::vmap!(grad!(|v: Vector<2>| square(&v)));
    assert_eq!(
        each(&[Vector([1.0, 2.0]), Vector([3.0, 0.0])]),
        [Vector([2.0, 4.0]), Vector([6.0, 0.0])]
    );
}
