//! The two float types, for functions that are written once for both.

use crate::kernels::Routine;
use std::ops::{Add, AddAssign, Div, Mul, Neg, Sub};

mod sealed {
    pub trait Sealed: Sized {
        /// [`dxir_kernels::contract`], whose own bound would bring those of `faer` into users' code.
        fn __contract(axes: &[dxir_kernels::Axis], lhs: &[Self], rhs: &[Self], sum: &mut [Self]);

        /// The same for [`Routine::run`](super::Routine::run).
        fn __run(routine: super::Routine, order: usize, matrix: &[Self], target: &mut [Self]);
    }
}

macro_rules! float {
    ($(fn $method:ident($($other:ident)?) -> $result:ty;)*) => {
        /// `f32` or `f64`. Its methods are those of `std`.
        pub trait Float:
            sealed::Sealed
            + Copy
            + PartialOrd
            + Add<Output = Self>
            + Sub<Output = Self>
            + Mul<Output = Self>
            + Div<Output = Self>
            + Neg<Output = Self>
            + AddAssign
        {
            /// `self as f64`. In a marked function, write it as `T::widen(x)`.
            fn widen(self) -> f64;

            /// `value as Self`.
            fn of(value: f64) -> Self;

            $(
                #[doc = concat!("[`f64::", stringify!($method), "`].")]
                fn $method(self $(, $other: Self)?) -> $result;
            )*
        }

        float!(f32: $(fn $method($($other)?) -> $result;)*);
        float!(f64: $(fn $method($($other)?) -> $result;)*);
    };
    ($ty:ty: $(fn $method:ident($($other:ident)?) -> $result:ty;)*) => {
        impl sealed::Sealed for $ty {
            fn __contract(axes: &[dxir_kernels::Axis], lhs: &[$ty], rhs: &[$ty], sum: &mut [$ty]) {
                dxir_kernels::contract(axes, (lhs, 0), (rhs, 0), (sum, 0));
}

            fn __run(routine: Routine, order: usize, matrix: &[Self], target: &mut [Self]) {
                routine.run(order, matrix, target);
            }
        }

        impl Float for $ty {
            #[inline]
            fn widen(self) -> f64 {
                self.into()
            }

            #[inline]
            fn of(value: f64) -> Self {
                value as Self
            }

            $(
                #[inline]
                fn $method(self $(, $other: Self)?) -> $result {
                    <$ty>::$method(self $(, $other)?)
                }
            )*
        }
    };
}

float! {
    fn abs() -> Self;
    fn sqrt() -> Self;
    fn exp() -> Self;
    fn exp_m1() -> Self;
    fn ln() -> Self;
    fn ln_1p() -> Self;
    fn sin() -> Self;
    fn cos() -> Self;
    fn tanh() -> Self;
    fn powf(exponent) -> Self;
    fn max(other) -> Self;
    fn min(other) -> Self;
    fn is_finite() -> bool;
    fn is_infinite() -> bool;
}
