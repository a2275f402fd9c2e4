//! The types that the kernels take. Each kernel is compiled here for both, and not again in the crates
//! that call it.

use crate::Routine;
use crate::contract::Job;
use std::cell::Cell;
use std::ops::{AddAssign, Mul};

/// `f32` or `f64`.
pub trait Element: Sealed {}

pub trait Sealed:
    faer::traits::RealField + Copy + Default + From<u8> + AddAssign + Mul<Output = Self>
{
    fn contraction(job: Job<Self>);
    fn routine(routine: Routine, order: usize, matrix: &[Self], target: &mut [Self]);
    fn natural_log(self) -> Self;
}

macro_rules! elements {
    ($($float:ty),*) => {$(
        impl Element for $float {}

        impl Sealed for $float {
            #[inline(never)]
            fn contraction(job: Job<Self>) {
                thread_local!(static COPIES: Cell<Vec<$float>> = const { Cell::new(Vec::new()) });
                let mut copies = COPIES.try_with(Cell::take).unwrap_or_default();
                job.run(&mut copies, <$float>::is_finite);
                _ = COPIES.try_with(|kept| kept.set(copies));
            }

            #[inline(never)]
            fn routine(routine: Routine, order: usize, matrix: &[Self], target: &mut [Self]) {
                routine.dispatch(order, matrix, target);
            }

            fn natural_log(self) -> Self {
                self.ln()
            }
        }
    )*};
}
elements!(f32, f64);
