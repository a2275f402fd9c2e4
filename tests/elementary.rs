//! The error of the vectorised elementary functions, as `docs/elementary-functions.md` states it.
//!
//! The gradient by `w` of Σ w[i]·f(x[i]) is f(x[i]). `--nocapture` shows the largest errors.

use dashu_float::{FBig, round::mode::HalfEven};
use dxir::{grad, vmap};
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use std::f64::consts::{FRAC_PI_2, LN_2, SQRT_2};

type Big = FBig<HalfEven>;

/// A multiple of any number of lanes, so that no input is left to a scalar remainder.
const BLOCK: usize = 256;

struct Precision {
    epsilon: f64,
    min_positive: f64,
    max: f64,
    round: fn(f64) -> f64,
    /// The float nearest to the argument, moved by some ULPs.
    step: fn(f64, i32) -> f64,
    from_bits: fn(u64) -> f64,
    /// How many random inputs of each sort to try.
    samples: usize,
}

macro_rules! precision {
    ($float:ty, $samples:expr) => {
        Precision {
            epsilon: <$float>::EPSILON as _,
            min_positive: <$float>::MIN_POSITIVE as _,
            max: <$float>::MAX as _,
            round: |x| x as $float as _,
            step: |x, by| <$float>::from_bits((x as $float).to_bits().wrapping_add(by as _)) as _,
            from_bits: |bits| <$float>::from_bits(bits as _) as _,
            samples: $samples,
        }
    };
}

const SINGLE: Precision = precision!(f32, 20_000);
const DOUBLE: Precision = precision!(f64, 400);

impl Precision {
    /// The special values, and the neighbours of each place where a formula or a result changes.
    fn edges(&self) -> Vec<f64> {
        let (tiny, least, max) = (self.epsilon * self.min_positive, self.min_positive, self.max);
        let formats = [0.0, tiny, least, self.epsilon / 4.0, max / 4.0, max / 2.0, max];
        let exponentials = [LN_2 / 2.0, 20.0, 40.0, max.ln(), least.ln(), tiny.ln() - LN_2];
        let logarithms = [1.0, SQRT_2, SQRT_2 / 2.0, SQRT_2 - 1.0, SQRT_2 / 2.0 - 1.0];
        // 29 and 161 quarter turns are unusually close to an `f64` and to an `f32`.
        let turns = [0.5, 1.0, 2.0, 29.0, 161.0].map(|quarters| quarters * FRAC_PI_2);
        let reaches = [8192.0, 65536.0, 1e7, 1e9];
        [&formats[..], &exponentials, &logarithms, &turns, &reaches]
            .concat()
            .into_iter()
            .flat_map(|edge| (-1..=1).map(move |by| (self.step)(edge, by)))
            .chain([f64::NAN])
            .flat_map(|x| [x, -x])
            .collect()
    }

    fn inputs(&self) -> Vec<f64> {
        let mut rng = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
        let mut inputs = self.edges();
        for _ in 0..self.samples {
            let [u, v] = [(); 2].map(|()| rng.next_u64() as i64 as f64 / 2f64.powi(63));
            inputs.extend([
                (self.from_bits)(rng.next_u64()),
                u * 2.0,
                u * 25.0,
                u * self.max.ln() * 1.2,
                u * (v * 40.0).exp2(),
                u * self.min_positive * self.epsilon.powf(v.abs()),
                u * self.epsilon.powf(v.abs()) + v.signum(),
                self.min_positive.ln() + u.abs() * self.epsilon.ln(),
                (u * (v.abs() * 32.0).exp2()).round() * FRAC_PI_2,
            ]);
        }
        inputs.resize(inputs.len().next_multiple_of(BLOCK), 0.0);
        inputs.into_iter().map(self.round).collect()
    }

    /// The spacing of floats at `y`.
    fn ulp(&self, y: f64) -> f64 {
        let binade = f64::from_bits(y.to_bits() & f64::INFINITY.to_bits());
        binade.max(self.min_positive) * self.epsilon
    }
}

fn identical(a: f64, b: f64) -> bool {
    a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan()
}

/// One function in one precision, with its inputs and results widened to `f64`.
struct Case {
    precision: Precision,
    /// f(x), compiled.
    values: fn(&[f64]) -> Vec<f64>,
    /// 1 / f(x), compiled. It shows the sign of a zero, which a sum may lose.
    reciprocals: fn(&[f64]) -> Vec<f64>,
    /// The standard library's function in this precision, and in `f64`.
    scalar: fn(f64) -> f64,
    double: fn(f64) -> f64,
    big: fn(&Big) -> Big,
}

impl Case {
    /// The error of `y` as f(x), in ULPs. An infinity, a NaN or a zero must be just that.
    fn error(&self, x: f64, y: f64) -> f64 {
        let near = (self.double)(x);
        let rounded = (self.precision.round)(near);
        let saturated = x.abs() > 1000.0 && near.abs() == 1.0;
        if !(rounded.is_finite() && y.is_finite()) || near == 0.0 || saturated {
            return if y == rounded || identical(y, rounded) { 0.0 } else { f64::INFINITY };
        }
        let ulp = self.precision.ulp(near);
        if self.precision.epsilon > f64::EPSILON {
            return (y - near).abs() / ulp;
        }
        let big = |x: f64| Big::try_from(x).unwrap().with_precision(80).value();
        ((big(y) - (self.big)(&big(x))) / big(ulp)).to_f64().value().abs()
    }

    fn check_error(&self, name: &str, bound: f64) {
        let xs = self.precision.inputs();
        let results: Vec<_> = xs.iter().copied().zip((self.values)(&xs)).collect();
        let errors = results.iter().map(|&(x, y)| (self.error(x, y), x, y));
        let (worst, x, y) = errors.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
        println!("{name}: {worst:.3} ULP at {x:e}");
        assert!(worst <= bound, "{name}({x:e}) gave {y:e}, off by {worst} ULP");
        assert!(
            results.iter().any(|&(x, y)| y.is_normal() && y != (self.scalar)(x)),
            "every result is the standard library's, so the loop was not vectorised"
        );
    }

    fn check_signs_of_zero(&self) {
        for x in [0.0, -0.0, 1.0, f64::NEG_INFINITY] {
            let expected = (self.double)(x).recip();
            if expected.is_infinite() {
                assert_eq!((self.reciprocals)(&[x; BLOCK]), [expected; BLOCK], "at {x:?}");
            }
        }
    }

    /// A lane that takes the rare branch must not change its neighbours.
    fn check_lanes(&self) {
        let calm: Vec<_> = (0..4 * BLOCK).map(|at| (at + 1) as f64 / 128.0).collect();
        let expected = (self.values)(&calm);
        for rare in [0.0, -1.0, 1e-40, 1e-310, 1e30, f64::INFINITY, f64::NAN] {
            let mut xs = calm.clone();
            xs.iter_mut().step_by(3).for_each(|x| *x = rare);
            let alone = (self.values)(&[rare; BLOCK])[0];
            for (at, y) in (self.values)(&xs).into_iter().enumerate() {
                let expected = if at % 3 == 0 { alone } else { expected[at] };
                assert!(identical(y, expected), "{y:e} is not {expected:e}, beside {rare:e}");
            }
        }
    }
}

/// The gradient by `w` of Σ w[i] `op` f(x[i]), at w = 1.
macro_rules! compiled {
    ($float:ident, $op:tt, $function:ident) => {
        |xs| {
            let gradient = grad!(
                |w: &[$float], x: &[$float]| {
                    let mut sum = 0.0;
                    for i in 0..w.len() {
                        sum += w[i] $op x[i].$function();
                    }
                    sum
                },
                wrt = [w]
            );
            let xs: Vec<$float> = xs.iter().map(|&x| x as _).collect();
            gradient(&vec![1.0; xs.len()], &xs).into_iter().map(|y| y as _).collect()
        }
    };
}

macro_rules! test {
    ($name:ident, $float:ident, $precision:ident, $function:ident, $bound:literal) => {
        #[test]
        fn $name() {
            let case = Case {
                precision: $precision,
                values: compiled!($float, *, $function),
                reciprocals: compiled!($float, /, $function),
                scalar: |x| (x as $float).$function() as _,
                double: f64::$function,
                big: Big::$function,
            };
            case.check_error(concat!(stringify!($float), "::", stringify!($function)), $bound);
            case.check_signs_of_zero();
            case.check_lanes();
        }
    };
}

macro_rules! bounds {
    ($($function:ident: $single:literal, $double:literal;)*) => {$(
        mod $function {
            use super::*;
            test!(single, f32, SINGLE, $function, $single);
            test!(double, f64, DOUBLE, $function, $double);
        }
    )*};
}

bounds! {
    exp: 1.1, 1.1;
    exp_m1: 1.9, 2.4;
    tanh: 2.7, 2.7;
    ln: 1.0, 1.0;
    ln_1p: 1.6, 1.6;
    sin: 2.5, 2.5;
    cos: 2.5, 2.5;
}

/// Arguments whose range is known take shorter formulas, which must give the same bits.
macro_rules! known_ranges {
    ($name:ident, $float:ident, $precision:ident) => {
        #[test]
        fn $name() {
            let xs: Vec<$float> = $precision.inputs().into_iter().map(|x| x as _).collect();
            let map =
                |f: fn($float) -> $float, xs: &[$float]| Vec::from_iter(xs.iter().map(|&x| f(x)));
            let exp = vmap!(|x: $float| x.exp());
            let small = exp(&map(|x| -x.abs(), &xs));
            let sums = map(|t| 1.0 + t, &small);
            // Softplus is ln(1 + t), and what rounding took from that sum over the sum.
            let softplus =
                vmap!(|x: $float| x.ln())(&sums).into_iter().zip(small.iter().zip(&sums));
            let softplus = softplus.map(|(ln, (t, sum))| (t - (sum - 1.0)) * sum.recip() + ln);
            let pairs = [
                (vmap!(|x: $float| (-x.abs()).exp())(&xs), small.clone()),
                (vmap!(|x: $float| (x * x * -0.5).exp())(&xs), exp(&map(|x| x * x * -0.5, &xs))),
                (vmap!(|x: $float| x.exp().ln_1p())(&map(|x| -x.abs(), &xs)), softplus.collect()),
            ];
            for (short, general) in pairs {
                for ((x, short), general) in xs.iter().zip(short).zip(general) {
                    assert!(
                        identical(short as _, general as _),
                        "{short:e}, not {general:e}, at {x:e}"
                    );
                }
            }
        }
    };
}

known_ranges!(known_ranges_in_single, f32, SINGLE);
known_ranges!(known_ranges_in_double, f64, DOUBLE);
