//! Every method of floats, in both precisions.
#![allow(deprecated, reason = "`abs_sub` is one of them")]

use support::{close, differences};

const ORDINARY: [f64; 8] = [-2.625, -0.8125, -0.3125, 0.1875, 0.6875, 1.3125, 3.375, 7.25];
const SPECIAL: [f64; 12] = {
    let (tiny, huge) = (f32::MIN_POSITIVE as f64 / 4.0, f32::MAX as f64);
    [
        0.0,
        -0.0,
        1.0,
        -1.0,
        2.5,
        -0.5,
        tiny,
        5e-324,
        huge,
        f64::INFINITY,
        f64::NEG_INFINITY,
        f64::NAN,
    ]
};

/// Checks values everywhere, and slopes at the ordinary points where the function is defined.
fn check(
    tolerance: f64,
    compiled: impl Fn(f64, f64) -> [f64; 3],
    plain: impl Fn(f64, f64) -> f64,
    exact: fn(f64, f64) -> f64,
) {
    for (x, y) in SPECIAL.into_iter().flat_map(|x| SPECIAL.map(|y| (x, y))) {
        let (found, expected) = (compiled(x, y)[0], plain(x, y));
        // std's inverse hyperbolic functions overflow early in some releases.
        if expected.is_finite() || x.abs() != f32::MAX as f64 {
            assert!(
                support::outcome(|| close(found, expected, tolerance)).is_ok(),
                "{found} at {x}, {y}, not {expected}"
            );
        }
    }
    for (x, y) in ORDINARY.into_iter().flat_map(|x| [-1.71875, 0.59375, 2.46875].map(|y| (x, y))) {
        let [value, slopes @ ..] = compiled(x, y);
        close(value, plain(x, y), tolerance);
        let expected = differences(|at| exact(at[0], at[1]), &[x, y]);
        for (found, expected) in slopes.into_iter().zip(expected).filter(|_| value.is_finite()) {
            let bound = (1e-7 + 10.0 * tolerance) * (1.0 + expected.abs());
            assert!((found - expected).abs() <= bound, "slope {found} at {x}, {y}, not {expected}");
        }
    }
}

macro_rules! methods {
    (|$x:ident, $y:ident| $($name:ident: $body:expr),* $(,)?) => {$(
        #[test]
        #[allow(unused_variables)]
        fn $name() {
            let (compiled, exact) = both!(|$x: f64, $y: f64| $body);
            let flat = |(value, (dx, dy))| [value, dx, dy];
            check(1e-14, |x, y| flat(compiled(x, y)), exact, exact);
            let (compiled, plain) = both!(|$x: f32, $y: f32| $body);
            let widened = |(value, (dx, dy))| [value, dx, dy].map(<f64 as From<f32>>::from);
            check(1e-6, |x, y| widened(compiled(x as f32, y as f32)), |x, y| plain(x as f32, y as f32).into(), exact);
        }
    )*};
}

methods! { |x, y|
    operators: -(x + y) * (x - y) / y,
    remainder: x % y,
    abs: x.abs(), signum: x.signum(), copysign: x.copysign(y),
    floor: x.floor(), ceil: x.ceil(), trunc: x.trunc(), fract: x.fract(),
    round: x.round(), round_ties_even: x.round_ties_even(),
    next_up: x.next_up(), next_down: x.next_down(),
    max: x.max(y), min: x.min(y), clamp: x.clamp(-0.5, 1.5), abs_sub: x.abs_sub(y), midpoint: x.midpoint(y),
    div_euclid: x.div_euclid(y), rem_euclid: x.rem_euclid(y), mul_add: x.mul_add(y, x),
    recip: x.recip(), sqrt: x.sqrt(), cbrt: x.cbrt(), hypot: x.hypot(y),
    powi: x.powi(3) + y.powi(-2) + x.powi(0), powf: x.powf(y),
    exp: x.exp(), exp2: x.exp2(), exp_m1: x.exp_m1(),
    ln: x.ln(), log: x.log(y), log2: x.log2(), log10: x.log10(), ln_1p: x.ln_1p(),
    sin: x.sin(), cos: x.cos(), tan: x.tan(), sin_cos: x.sin_cos().0 + 2.0 * y.sin_cos().1,
    asin: x.asin(), acos: x.acos(), atan: x.atan(), atan2: x.atan2(y),
    sinh: x.sinh(), cosh: x.cosh(), tanh: x.tanh(),
    asinh: x.asinh(), acosh: x.acosh(), atanh: x.atanh(),
    to_degrees: x.to_degrees(), to_radians: x.to_radians(),
}

macro_rules! by_precision {
    ($($module:ident: $ty:ident),*) => {$(
        mod $module {
            use super::SPECIAL;

            #[test]
            fn tests_and_comparisons() {
                let (compiled, plain) = both!(|x: $ty, y: $ty| {
                    let tests = [
                        x.is_nan(), x.is_infinite(), x.is_finite(), x.is_normal(), x.is_subnormal(),
                        x.is_sign_positive(), x.is_sign_negative(),
                        x == y, x != y, x < y, x <= y, x > y, x >= y,
                    ];
                    let mut bits = 0;
                    for i in 0..tests.len() {
                        bits |= (tests[i] as u32) << i;
                    }
                    bits as $ty
                });
                for (x, y) in SPECIAL.into_iter().flat_map(|x| SPECIAL.map(|y| (x as $ty, y as $ty))) {
                    assert_eq!(compiled(x, y), (plain(x, y), (0.0, 0.0)), "at {x}, {y}");
                }
            }

            #[test]
            fn neighbours_are_exact() {
                let (up, down) = (dxir::value_and_grad!(|x: $ty| x.next_up()), dxir::value_and_grad!(|x: $ty| x.next_down()));
                for x in [0.0, -0.0, 1.0, -1.0, $ty::MAX, $ty::MIN, $ty::INFINITY, $ty::NEG_INFINITY] {
                    assert_eq!([up(x), down(x)], [(x.next_up(), 1.0), (x.next_down(), 1.0)]);
                }
            }

            #[test]
            fn functions_and_constants_of_std() {
                use std::$ty::consts::{self, TAU};
                let (compiled, plain) = both!(|x: $ty| {
                    let limits = $ty::EPSILON + $ty::MIN_POSITIVE * $ty::MAX + ($ty::DIGITS as i32 + $ty::MIN_10_EXP) as $ty;
                    $ty::max($ty::sin(x), <$ty>::NEG_INFINITY) * std::$ty::consts::PI + limits * TAU + consts::E * $ty::from(3u8)
                });
                assert_eq!(compiled(0.5), (plain(0.5), $ty::cos(0.5) * consts::PI));
            }

            #[test]
            fn kinks() {
                assert_eq!(dxir::grad!(|x: $ty| x.abs())(0.0), 0.0);
                assert_eq!(dxir::grad!(|x: $ty, y: $ty| x.min(y))(2.0, 2.0), (0.5, 0.5));
                assert_eq!(dxir::grad!(|x: $ty, y: $ty| x.hypot(y))(0.0, 0.0), (0.0, 0.0));
                let clamp = dxir::grad!(|x: $ty, low: $ty, high: $ty| x.sqrt().clamp(low, high));
                assert_eq!([clamp(0.0, 1.0, 2.0), clamp(9.0, 1.0, 2.0)], [(0.0, 1.0, 0.0), (0.0, 0.0, 1.0)]);
            }
        }
    )*};
}

by_precision!(single: f32, double: f64);

#[test]
#[allow(clippy::excessive_precision, clippy::unnecessary_cast)]
fn literals_have_the_types_that_rustc_gives_them() {
    // This is just above the middle of two `f32`s, and rounds to that middle as an `f64`.
    let (compiled, plain) = both!(|x: f32| x * 1.00000005960464477539062500001);
    assert_eq!((compiled(1.0).0, plain(1.0)), (1f32.next_up(), 1f32.next_up()));
    let (compiled, plain) = both!(|x: f32| {
        let wide = 1.00000005960464477539062500001;
        let narrow = -{ 1.00000005960464477539062500001 } as f32;
        x * (wide as f32 + narrow) + (3_000_000_000 as u64 - 2_999_999_999) as f32 + (7 / 2) as f32
    });
    assert_eq!(compiled(1e7), (plain(1e7), -f32::EPSILON));
}

#[test]
fn casts_between_precisions_carry_the_slope() {
    let f = dxir::value_and_grad!(|x: f32, y: f64| (x as f64 * y + f64::from(x)) as f32);
    assert_eq!(f(2.0, 3.0), (8.0, (4.0, 2.0)));
}
