//! Integer operations give Rust's results, and panic where Rust's do.
#![allow(clippy::unnecessary_cast, reason = "one closure serves every type")]

use proptest::prelude::*;
use support::{outcome, seeded};

/// Compares outcomes. Without overflow checks, plain Rust is an oracle only where we do not panic.
#[track_caller]
fn same(compiled: impl FnOnce() -> f64, plain: impl FnOnce() -> f64, case: impl std::fmt::Debug) {
    match (outcome(compiled), outcome(plain)) {
        (Err(_), Ok(_)) if !cfg!(debug_assertions) => {}
        (Err(found), Err(expected)) => {
            assert!(expected.message.starts_with(&found.message), "{found:?} for {case:?}")
        }
        (found, expected) => assert_eq!(found, expected, "for {case:?}"),
    }
}

/// A closure that picks one of the operations, since each call site costs build time. A remainder
/// of the result keeps its low bits through the float.
macro_rules! operations {
    ($ty:ty, |$a:ident, $b:ident| $($operation:expr),* $(,)?) => {{
        let (compiled, plain) = both!(|x: f64, $a: $ty, $b: $ty, which: usize| {
            let (mut result, mut number) = (0, 0);
            $(
                if which == number {
                    result = ($operation) as i64;
                }
                number += 1;
            )*
            x * (result % 1_000_003 + (result >> 40) + number as i64) as f64
        });
        let count = [$(stringify!($operation)),*];
        let edges = [0, 1, 2, 3, 7, 63, <$ty>::MAX, <$ty>::MIN, <$ty>::MAX - 1, !0, !1, !6];
        let number = || prop_oneof![proptest::sample::select(edges.to_vec()), any::<$ty>()];
        proptest!(seeded(400), |(a in number(), b in number())| {
            for (which, name) in count.iter().enumerate() {
                same(|| compiled(1.0, a, b, which).1, || plain(1.0, a, b, which), (name, a, b));
            }
        });
    }};
}

macro_rules! types {
    ($($ty:ident)*: |$a:ident, $b:ident| $own:tt) => { $(types!(@ $ty |$a, $b| $own);)* };
    (@ $ty:ident |$a:ident, $b:ident| [$($own:expr),*]) => {
        #[test]
        fn $ty() {
            operations!($ty, |$a, $b|
                $a + $b, $a - $b, $a * $b, $a / $b, $a % $b, $a & $b, $a | $b, $a ^ $b, !$a, $a << $b, $a >> $b,
                $a < $b, $a <= $b, $a > $b, $a >= $b, $a == $b, $a != $b,
                $a.min($b), $a.max($b), $a.clamp(2, 9), $a.abs_diff($b), $a.pow(3), $a.pow($b as u32 % 70),
                $a.div_euclid($b), $a.rem_euclid($b), $a.wrapping_neg(),
                $a.wrapping_add($b), $a.wrapping_sub($b), $a.wrapping_mul($b),
                $a.saturating_add($b), $a.saturating_sub($b), $a.saturating_mul($b),
                $a as i8, $a as u16, $a as u32, $a as usize, $a as f32, ($a as f64 * 1.5) as $ty,
                $($own),*
            );
        }
    };
}

types!(i8 i32 i64 isize: |a, b| [-a, a.abs(), a.signum(), a.unsigned_abs(), a.is_positive(), a.is_negative()]);
types!(u8 u16 u64 usize: |a, b| [a.div_ceil(b), a.is_multiple_of(b), a.is_power_of_two()]);

#[test]
fn float_to_integer_casts_saturate() {
    let (compiled, plain) = both!(|x: f64| x as u8 as f64
        + 1e3 * (x as i16) as f64
        + (x as usize >> 32) as f64
        + (x as f32 as i32) as f64);
    for x in [0.9, -0.9, 255.5, 256.0, -1e5, 1e30, f64::NEG_INFINITY, f64::NAN] {
        assert_eq!(compiled(x), (plain(x), 0.0));
    }
}

#[test]
fn bools_have_operators() {
    let (compiled, plain) = both!(|x: f64, p: bool, q: bool| {
        let bits = (p & q) as u8 + 2 * (p | q) as u8 + 4 * (p ^ q) as u8 + 8 * !p as u8;
        x * (bits as usize + 16 * (p == q) as usize + 32 * (p != q) as usize) as f64
    });
    for (p, q) in [(false, false), (false, true), (true, false), (true, true)] {
        assert_eq!(compiled(1.0, p, q).1, plain(1.0, p, q));
    }
}

#[test]
fn constant_arithmetic_is_rusts() {
    let (compiled, plain) = both!(|x: f64| {
        let small = -128i8 / 3 % 5 + (200u8 as i8 >> 2) + (!5u8 << 3) as i8;
        x * (small as i64
            + 1e10 as i32 as i64
            + (u64::MAX as f32 as u64 >> 60) as i64
            + 2i64.pow(40)) as f64
    });
    assert_eq!(compiled(1.0).1, plain(1.0));
}

/// The closure never says how wide `a` and `b` are.
macro_rules! captured {
    ($($ty:ty),*) => {$(
        let edges = [0, 1, 5, <$ty>::MAX, <$ty>::MAX / 2, <$ty>::MIN, !0];
        for (a, b, which) in edges.into_iter().flat_map(|a| edges.into_iter().flat_map(move |b| (0..7).map(move |which: u8| (a, b, which)))) {
            let (compiled, plain) = both!(|x: f64, which: u8| {
                let result = if which == 0 { a + b } else if which == 1 { a - b } else if which == 2 { a * b }
                    else if which == 3 { a / b } else if which == 4 { a - 1 } else if which == 5 { a.pow(2) } else { (a & b).max(3) + 1 };
                x * result as f64
            });
            same(|| compiled(1.0, which).1, || plain(1.0, which), (which, a, b));
        }
    )*};
}

#[test]
fn captures_of_open_width_overflow_where_their_type_does() {
    captured!(u8, i16, u32, i64);
}

#[test]
fn an_endless_range_panics_at_the_maximum_of_its_type() {
    macro_rules! near_the_end {
        ($($ty:ty),*) => {$({
            let (compiled, plain) = both!(|x: f64, start: $ty, skipped: usize| {
                (start..).skip(skipped).take(3).map(|k| x * (k % 7) as f64).sum::<f64>()
            });
            for (room, skipped) in [(0, 0), (2, 0), (3, 0), (9, 6), (9, 7), (9, 20)] {
                let start = <$ty>::MAX - room;
                same(|| compiled(1.5, start, skipped).0, || plain(1.5, start, skipped), (start, skipped));
            }
        })*};
    }
    near_the_end!(u8, i32, u64);

    let (compiled, plain) = both!(|x: f64, step: usize, count: usize| {
        (0usize..).step_by(step).take(count).map(|k| x * (k % 7) as f64).sum::<f64>()
    });
    for (step, count) in [(3, 5), (usize::MAX / 3, 3), (usize::MAX / 3 + 1, 4)] {
        same(|| compiled(1.5, step, count).0, || plain(1.5, step, count), (step, count));
    }

    let captured = 250u8;
    let (compiled, plain) = both!(|x: f64, count: usize| {
        (captured..).take(count).map(|k| x * k as f64).sum::<f64>()
    });
    for count in [5, 6] {
        same(|| compiled(1.5, count).0, || plain(1.5, count), count);
    }
}
