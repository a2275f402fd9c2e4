//! The few operations on vectors that the kernels are written in, for each instruction set.

#[cfg(target_arch = "x86_64")]
mod x86;

use crate::Element;

#[cfg(target_arch = "x86_64")]
pub(crate) use x86::{Avx2, Avx512};

/// The most lanes of any vector.
pub(crate) const MAX_LANES: usize = 16;

/// A set of lanes, one bit each.
pub(crate) type Mask = u32;

/// The first `count` lanes.
pub(crate) fn first(count: usize) -> Mask {
    ((1_u64 << count) - 1) as Mask
}

/// A value at any address. Unlike `read_unaligned`, reading one costs nothing more with debug assertions.
#[repr(C, packed)]
struct Unaligned<V>(V);

/// A register of floats.
///
/// # Safety
///
/// Each method needs a processor with the vector's instruction set, and memory that is valid for the
/// lanes that it reads or writes, at any alignment.
pub(crate) trait Vector: Copy {
    type Float: Element;
    const LANES: usize = size_of::<Self>() / size_of::<Self::Float>();
    /// The most vectors across a tile: the registers hold six rows of them.
    const ACROSS: usize;

    /// Compiles `work` for the instruction set. It and all that it calls must be `#[inline(always)]`.
    unsafe fn compiled<R>(work: impl FnOnce() -> R) -> R;
    unsafe fn splat(value: Self::Float) -> Self;
    /// The other lanes are 0.
    unsafe fn load_some(from: *const Self::Float, lanes: Mask) -> Self;
    unsafe fn store_some(self, to: *mut Self::Float, lanes: Mask);
    unsafe fn add(self, other: Self) -> Self;
    /// `self · factor + sum`, fused if the instruction set can.
    unsafe fn mul_add(self, factor: Self, sum: Self) -> Self;
    /// Takes each lane from the lane `source` names, where those of `other` follow ours.
    unsafe fn pick(self, other: Self, source: impl Fn(usize) -> usize) -> Self;

    /// Asks for the cache line at an address, which need not be valid.
    #[inline(always)]
    fn prefetch(_at: *const Self::Float) {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: every such processor has SSE, and a prefetch never faults.
        unsafe {
            use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
            _mm_prefetch::<_MM_HINT_T0>(_at.cast());
        }
    }

    #[inline(always)]
    unsafe fn zero() -> Self {
        // SAFETY: a float of zero bits is 0.
        unsafe { std::mem::zeroed() }
    }

    #[inline(always)]
    unsafe fn load(from: *const Self::Float) -> Self {
        // SAFETY: the caller's promise.
        unsafe { from.cast::<Unaligned<Self>>().read().0 }
    }

    #[inline(always)]
    unsafe fn store(self, to: *mut Self::Float) {
        // SAFETY: the caller's promise.
        unsafe { to.cast::<Unaligned<Self>>().write(Unaligned(self)) }
    }

    /// Stores some lanes, or adds them to what is there.
    #[inline(always)]
    unsafe fn put_some(self, to: *mut Self::Float, lanes: Mask, adds: bool) {
        // SAFETY: the caller's promise.
        unsafe {
            if adds { self.add(Self::load_some(to, lanes)) } else { self }.store_some(to, lanes)
        }
    }

    /// The sum of the lanes.
    #[inline(always)]
    unsafe fn sum(mut self) -> Self::Float {
        // SAFETY: the caller's promise, and a vector starts with its first lane.
        unsafe {
            macro_rules! fold {
                ($($half:literal)*) => {$(if $half < Self::LANES {
                    self = self.add(self.pick(self, |lane| lane ^ $half));
                })*};
            }
            fold!(8 4 2 1);
            std::mem::transmute_copy(&self)
        }
    }

    /// Transposes the square in the first `LANES` vectors, by swapping ever smaller corners.
    #[inline(always)]
    unsafe fn transpose(rows: &mut [Self; MAX_LANES]) {
        macro_rules! swap {
            ($($side:literal)*) => {$(if $side < Self::LANES {
                for pair in 0..Self::LANES / 2 {
                    let at = pair + pair / $side * $side;
                    let (upper, lower) = (rows[at], rows[at + $side]);
                    let left = |lane| if lane & $side == 0 { lane } else { Self::LANES + lane - $side };
                    // SAFETY: the caller's promise.
                    unsafe {
                        rows[at] = upper.pick(lower, left);
                        rows[at + $side] = upper.pick(lower, |lane| left(lane) + $side);
                    }
                }
            })*};
        }
        swap!(8 4 2 1);
    }
}

/// Sixteen bytes of floats, for whatever vectors the target always has.
#[derive(Clone, Copy)]
#[repr(C, align(16))]
pub(crate) struct Portable<T, const N: usize>([T; N]);

impl<T: Element, const N: usize> Vector for Portable<T, N> {
    type Float = T;
    const ACROSS: usize = 2;

    #[inline(never)]
    unsafe fn compiled<R>(work: impl FnOnce() -> R) -> R {
        work()
    }

    #[inline(always)]
    unsafe fn splat(value: T) -> Self {
        Self([value; N])
    }

    #[inline(always)]
    unsafe fn load_some(from: *const T, lanes: Mask) -> Self {
        // SAFETY: the caller's promise.
        unsafe {
            if lanes == first(N) {
                return Self::load(from);
            }
            let lane = |at: usize| if lanes >> at & 1 == 1 { *from.add(at) } else { T::default() };
            Self(std::array::from_fn(lane))
        }
    }

    #[inline(always)]
    unsafe fn store_some(self, to: *mut T, lanes: Mask) {
        // SAFETY: the caller's promise.
        unsafe {
            if lanes == first(N) {
                return self.store(to);
            }
            (0..N).filter(|at| lanes >> at & 1 == 1).for_each(|at| *to.add(at) = self.0[at]);
        }
    }

    #[inline(always)]
    unsafe fn add(self, other: Self) -> Self {
        Self(std::array::from_fn(|at| self.0[at] + other.0[at]))
    }

    #[inline(always)]
    unsafe fn mul_add(self, factor: Self, sum: Self) -> Self {
        Self(std::array::from_fn(|at| self.0[at].times_plus(factor.0[at], sum.0[at])))
    }

    #[inline(always)]
    unsafe fn pick(self, other: Self, source: impl Fn(usize) -> usize) -> Self {
        Self(std::array::from_fn(|at| [self.0, other.0].as_flattened()[source(at)]))
    }
}
