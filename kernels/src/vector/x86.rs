//! The vectors of AVX2 and AVX-512.

// Each body is intrinsics alone, which are sound on the trait's conditions.
#![allow(unsafe_op_in_unsafe_fn)]

use super::{Mask, Vector, first};
use std::arch::x86_64::*;
use std::convert::identity;
use std::marker::PhantomData;
use std::mem::transmute;

/// 32 bytes of `T`.
#[derive(Clone, Copy)]
pub(crate) struct Avx2<T>(__m256, PhantomData<T>);

/// 64 bytes of `T`.
#[derive(Clone, Copy)]
pub(crate) struct Avx512<T>(__m512, PhantomData<T>);

/// For each 32-bit word of a vector with `lanes` lanes, the word that gives it the lane `source` names.
#[inline(always)]
fn words<const N: usize>(lanes: usize, source: impl Fn(usize) -> usize) -> [u32; N] {
    let (mut words, each) = ([0; N], N / lanes);
    for (at, word) in words.iter_mut().enumerate() {
        *word = (source(at / each) * each + at % each) as u32;
    }
    words
}

/// The words of a vector with `lanes` lanes, whose signs say whether the mask has their lane.
#[inline(always)]
unsafe fn signs(mask: Mask, lanes: usize) -> __m256i {
    let shifts = words::<8>(8, |word| 31 - word * lanes / 8);
    _mm256_sllv_epi32(_mm256_set1_epi32(mask as i32), transmute::<[u32; 8], __m256i>(shifts))
}

/// What differs between vectors only in the names of the intrinsics.
macro_rules! arithmetic {
    ($float:ty, $features:literal, $wrap:ident, $open:ident, $splat:ident, $add:ident, $fma:ident) => {
        type Float = $float;

        #[inline(never)]
        #[target_feature(enable = $features)]
        unsafe fn compiled<R>(work: impl FnOnce() -> R) -> R {
            work()
        }

        #[inline(always)]
        unsafe fn splat(value: $float) -> Self {
            Self($wrap($splat(value)), PhantomData)
        }

        #[inline(always)]
        unsafe fn add(self, other: Self) -> Self {
            Self($wrap($add($open(self.0), $open(other.0))), PhantomData)
        }

        #[inline(always)]
        unsafe fn mul_add(self, factor: Self, sum: Self) -> Self {
            Self($wrap($fma($open(self.0), $open(factor.0), $open(sum.0))), PhantomData)
        }
    };
}

macro_rules! avx2 {
    ($float:ty, $($intrinsics:ident),*) => {
        impl Vector for Avx2<$float> {
            const ACROSS: usize = 2;

            arithmetic!($float, "avx2,fma", $($intrinsics),*);

            #[inline(always)]
            unsafe fn load_some(from: *const $float, lanes: Mask) -> Self {
                Self(_mm256_maskload_ps(from.cast(), signs(lanes, Self::LANES)), PhantomData)
            }

            #[inline(always)]
            unsafe fn store_some(self, to: *mut $float, lanes: Mask) {
                // A masked store is slow on AMD's processors.
                match lanes == first(Self::LANES) {
                    true => self.store(to),
                    false => _mm256_maskstore_ps(to.cast(), signs(lanes, Self::LANES), self.0),
                }
            }

            #[inline(always)]
            unsafe fn pick(self, other: Self, source: impl Fn(usize) -> usize) -> Self {
                let words = transmute::<[u32; 8], __m256i>(words(Self::LANES, source));
                let is_other = _mm256_castsi256_ps(_mm256_slli_epi32::<28>(words));
                let ours = _mm256_permutevar8x32_ps(self.0, words);
                let theirs = _mm256_permutevar8x32_ps(other.0, words);
                Self(_mm256_blendv_ps(ours, theirs, is_other), PhantomData)
            }
        }
    };
}

macro_rules! avx512 {
    ($float:ty, $load:ident, $store:ident, $wrap:ident, $open:ident, $($intrinsics:ident),*) => {
        impl Vector for Avx512<$float> {
            const ACROSS: usize = 4;

            arithmetic!($float, "avx512f,avx512dq,avx512bw,avx512vl", $wrap, $open, $($intrinsics),*);

            #[inline(always)]
            unsafe fn load_some(from: *const $float, lanes: Mask) -> Self {
                Self($wrap($load(lanes as _, from)), PhantomData)
            }

            #[inline(always)]
            unsafe fn store_some(self, to: *mut $float, lanes: Mask) {
                $store(to, lanes as _, $open(self.0))
            }

            #[inline(always)]
            unsafe fn pick(self, other: Self, source: impl Fn(usize) -> usize) -> Self {
                let words = transmute::<[u32; 16], __m512i>(words(Self::LANES, source));
                Self(_mm512_permutex2var_ps(self.0, words, other.0), PhantomData)
            }
        }
    };
}

avx2!(f32, identity, identity, _mm256_set1_ps, _mm256_add_ps, _mm256_fmadd_ps);
avx2!(f64, _mm256_castpd_ps, _mm256_castps_pd, _mm256_set1_pd, _mm256_add_pd, _mm256_fmadd_pd);
avx512! {
    f32, _mm512_maskz_loadu_ps, _mm512_mask_storeu_ps, identity, identity,
    _mm512_set1_ps, _mm512_add_ps, _mm512_fmadd_ps
}
avx512! {
    f64, _mm512_maskz_loadu_pd, _mm512_mask_storeu_pd, _mm512_castpd_ps, _mm512_castps_pd,
    _mm512_set1_pd, _mm512_add_pd, _mm512_fmadd_pd
}
