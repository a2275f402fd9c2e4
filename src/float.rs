//! The two float types, for functions that are written once for both.

use crate::kernels::Routine;
use dxir_runtime::leaves::{Numbers, NumbersMut};
use ndarray::{ArrayViewD, ArrayViewMutD};
use std::ops::{Add, AddAssign, Div, Mul, Neg, Sub};

mod sealed {
    use super::{ArrayViewD, ArrayViewMutD, Numbers, NumbersMut};

    pub trait Sealed: Sized + 'static {
        /// The leaf, if its elements are of this type.
        fn __view(leaf: Numbers<'_>) -> Option<ArrayViewD<'_, Self>>;

        /// The same, to change it.
        fn __view_mut(leaf: NumbersMut<'_>) -> Option<ArrayViewMutD<'_, Self>>;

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

        float!(f32 as F32: $(fn $method($($other)?) -> $result;)*);
        float!(f64 as F64: $(fn $method($($other)?) -> $result;)*);
    };
    ($ty:ty as $leaf:ident: $(fn $method:ident($($other:ident)?) -> $result:ty;)*) => {
        impl sealed::Sealed for $ty {
            fn __view(leaf: Numbers<'_>) -> Option<ArrayViewD<'_, Self>> {
                if let Numbers::$leaf(view) = leaf { Some(view) } else { None }
            }

            fn __view_mut(leaf: NumbersMut<'_>) -> Option<ArrayViewMutD<'_, Self>> {
                if let NumbersMut::$leaf(view) = leaf { Some(view) } else { None }
            }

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
