//! The readable derivative, compiled on its own, against the compiled one.
#![allow(clippy::needless_range_loop, reason = "the closures are written as plain loops")]

use dxir::{grad, grad_into, source, value_and_grad};
use std::fmt::Write;

/// Defines items both here and, as `SHARED`, in the program of printed files.
macro_rules! shared {
    ($($item:item)*) => {
        $($item)*
        const SHARED: &str = stringify!($($item)*);
    };
}

shared! {
    /// Kinks, zeros of both signs, extremes, and a sweep of ordinary numbers.
    fn points() -> impl Iterator<Item = f64> {
        let special = [0.0, -0.0, 1.0, -1.0, 0.5, 1e-310, 1e30, -750.0, f64::INFINITY, f64::NAN];
        special.into_iter().chain((1..400).map(|k| f64::from(k) * 0.0137 - 2.6))
    }

    fn each<T>(f: impl Fn(f64) -> T) -> Vec<T> {
        points().map(f).collect()
    }

    fn wave(count: usize) -> Vec<f64> {
        (0..count).map(|k| (k as f64 * 0.7 + 0.2).sin()).collect()
    }

    /// What `f` gives for slices that are empty, short, and longer than a few vectors.
    fn sizes<T>(f: impl Fn(&[f64]) -> T) -> Vec<T> {
        [0, 1, 3, 37].iter().map(|&count| f(&wave(count))).collect()
    }

    fn panics<T>(f: impl FnOnce() -> T) -> bool {
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(f)).is_err()
    }
}

/// A derivative's printed source, a use of it as `f`, and what that gives with the compiled one.
struct Case {
    name: &'static str,
    source: &'static str,
    usage: &'static str,
    compiled: String,
}

macro_rules! case {
    ($name:expr, $macro:ident!($($closure:tt)*), |$f:ident| $usage:expr) => {
        Case {
            name: $name,
            source: source!($macro!($($closure)*)),
            usage: stringify!($usage),
            compiled: {
                let $f = $macro!($($closure)*);
                format!("{:?}", $usage)
            },
        }
    };
}

/// Compiles the printed files as one program, and gives the line that each case prints.
fn run_printed(cases: &[Case], opt_level: u8) -> Vec<String> {
    let (mut text, mut main) = (
        format!("#[allow(dead_code)] mod shared {{ {} }}\n", SHARED.replace("fn ", "pub fn ")),
        String::new(),
    );
    for (at, Case { source, usage, .. }) in cases.iter().enumerate() {
        let function = source.split("pub fn ").nth(1).and_then(|rest| rest.split('(').next());
        writeln!(text, "mod case{at} {{\n{source}}}").unwrap();
        writeln!(main, "let f = case{at}::{}; println!(\"{{:?}}\", {usage});", function.unwrap())
            .unwrap();
    }
    let program = format!("{text}use shared::*;\nfn main() {{\n{main}}}\n");
    let output = support::rustc::output_of(&program, &[format!("-Copt-level={opt_level}")]);
    output.lines().map(str::to_owned).collect()
}

/// Checks that the printed files give the same text as the compiled code, but for numbers that are
/// `close`. `Debug` tells any two floats apart, unless both are NaN.
fn check(cases: &[Case], close: fn(f64, f64) -> bool) {
    let mut faults = Vec::new();
    for opt_level in [0, 3] {
        let lines = run_printed(cases, opt_level);
        assert_eq!(lines.len(), cases.len());
        for (case, line) in cases.iter().zip(&lines) {
            let [printed, compiled] =
                [line, &case.compiled].map(|text| text.split([',', ' ', '(', ')', '[', ']']));
            assert_eq!(printed.clone().count(), compiled.clone().count(), "{}", case.name);
            let differ = |(a, b): &(&str, &str)| {
                a != b && !matches!((a.parse(), b.parse()), (Ok(a), Ok(b)) if close(a, b))
            };
            if let Some((printed, compiled)) = printed.zip(compiled).find(differ) {
                let name = case.name;
                faults.push(format!(
                    "{name} at -O{opt_level}: printed {printed}, compiled {compiled}"
                ));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// A case in each precision for each function of `x` and `y`.
macro_rules! methods {
    (|$x:ident, $y:ident| $($body:expr),* $(,)?) => {
        [$(
            case!(stringify!($body), value_and_grad!(|$x: f64, $y: f64| $body * $y),
                |f| each(|x| f(x, 1.3))),
            case!(stringify!($body), value_and_grad!(|$x: f32, $y: f32| $body * $y),
                |f| each(|x| f(x as f32, -0.7))),
        )*]
    };
}

#[test]
fn float_methods_agree_to_the_bit() {
    #[rustfmt::skip]
    let cases = methods!(|x, y|
        x.abs(), x.signum(), x.copysign(y), x.recip(), x.mul_add(y, 0.1), x % y,
        x.floor(), x.ceil(), x.trunc(), x.round(), x.round_ties_even(), x.fract(),
        x.sqrt(), x.cbrt(), x.hypot(y), x.exp(), x.exp2(), x.exp_m1(),
        x.ln(), x.log2(), x.log10(), x.ln_1p(), x.log(y),
        x.powi(7), x.powi(-3), x.powf(y), x.powf(2.0), x.powf(3.0), x.powf(0.5), x.powf(1.5),
        x.sin() * x.cos(), x.tan(), x.asin(), x.acos(), x.atan(), x.atan2(y),
        x.sinh(), x.cosh(), x.tanh(), x.asinh(), x.acosh(), x.atanh(),
        x.max(y), x.min(y), x.max(0.0), x.min(0.0), x.clamp(0.0, 1.0),
        x.to_degrees(), x.to_radians(),
    );
    check(&cases, |_, _| false);
}

#[test]
fn scalar_programs_agree_to_the_bit() {
    let cases = [
        case!(
            "swish",
            grad!(|x: f32| x / (1.0 + (-x).exp()) / (1.0 + (1.0 + x.exp()).ln()).sqrt()),
            |f| each(|x| f(x as f32))
        ),
        case!(
            "constant bases",
            value_and_grad!(|x: f64| 2.0_f64.powf(x) + 8.0_f64.powf(x) + 3.0_f64.powf(x)),
            |f| each(f)
        ),
        case!("base 10", value_and_grad!(|x: f64| 10.0_f64.powf(x)), |f| each(f)),
        case!("precisions", value_and_grad!(|x: f64, y: f32| ((x as f32) * y) as f64 * x), |f| {
            each(|x| f(x, 0.3))
        }),
        case!(
            "branches",
            value_and_grad!(|x: f64, flip: bool| {
                let r#type = if x > 0.0 && !flip { x.sqrt() } else { x * x };
                if r#type < 1.0 {
                    r#type.ln()
                } else if x <= 2.0 {
                    3.0
                } else {
                    r#type / x
                }
            }),
            |f| each(|x| (f(x, false), f(x, true)))
        ),
        case!(
            "integers",
            value_and_grad!(|x: f64, n: i32, m: u8| {
                let k = (n * 3 - 7) / 2 % 5 + (x as i32) / 1000;
                x.powi(k) * (m / 3 + 1) as f64 + x * (n as u8) as f64 + (x as u16) as f64
            }),
            |f| each(|x| (f(x, -9, 250), f(x, 300, 0)))
        ),
        case!("overflow", grad!(|x: f64, m: u8| x * (m + 200) as f64), |f| (
            f(1.0, 55),
            panics(|| f(1.0, 56))
        )),
        case!(
            "a tape",
            value_and_grad!(|x: f64, n: usize| {
                let mut y = x;
                for i in 0..n {
                    y = (y * x).sin() + 0.1 * i as f64;
                }
                y
            }),
            |f| each(|x| (f(x, 0), f(x, 9)))
        ),
        case!(
            "values that change places",
            value_and_grad!(|x: f64, n: i32| {
                let mut a = x;
                let mut b = 1.0;
                for _ in -2..n {
                    let old = a;
                    a = b;
                    b = old * x + 0.25;
                }
                a - b
            }),
            |f| each(|x| (f(x, -5), f(x, 6)))
        ),
        case!(
            "nested loops with a branch",
            value_and_grad!(|x: f64, y: f64, n: usize| {
                let mut state = y;
                for i in 0..n {
                    for j in 0..i {
                        if (i + j) % 3 == 0 || state > 1.5 {
                            state = (state * x).cos();
                        } else {
                            state += state * y;
                        }
                    }
                }
                state
            }),
            |f| each(|x| f(x, 0.4, 6))
        ),
    ];
    check(&cases, |_, _| false);
}

#[test]
fn closed_loops_agree_to_the_bit() {
    let cases = [
        case!(
            "affine",
            value_and_grad!(|a: f64, p: f64, n: u32| (0..n).fold(p, |d, _| d - d / a + 0.3)),
            |f| each(|x| [0, 1, 300, 301].map(|n| f(x, 1.7, n)))
        ),
        case!(
            "coupled",
            value_and_grad!(|k: f32, n: i16| {
                (0..n).fold((1.0, k), |(x, v), _| (x + 0.01 * v, v - 0.01 * k * x)).0
            }),
            |f| each(|x| [-1, 5, 1001].map(|n| f(x as f32, n)))
        ),
        case!(
            "a power",
            value_and_grad!(|b: f64, p: f64, n: usize| (0..n).fold(p, |d, _| 1.1 * d.powf(b))),
            |f| each(|x| [2, 77].map(|n| f(x, 0.9, n)))
        ),
        case!(
            "a break",
            value_and_grad!(|k: f64| {
                let (mut y, mut v) = (2.0, 9.0);
                for _ in 0..900 {
                    v -= (9.81 + k * v) * 0.005;
                    y += v * 0.005;
                    if y < 0.0 {
                        break;
                    }
                }
                v
            }),
            |f| each(f)
        ),
    ];
    check(&cases, |_, _| false);
}

#[test]
fn array_programs_agree_to_rounding() {
    let cases = [
        case!(
            "fixed arrays",
            value_and_grad!(|a: [f64; 3], b: &[f64; 2]| a[0] * b[1] + (a[2] * b[0]).sin()),
            |f| f([1.0, 2.0, 3.0], &[0.5, -4.0])
        ),
        case!(
            "log-sum-exp",
            value_and_grad!(|xs: &[f64]| {
                let mut top = f64::NEG_INFINITY;
                for i in 0..xs.len() {
                    top = top.max(xs[i]);
                }
                let mut sum = 0.0;
                for i in 0..xs.len() {
                    sum += (xs[i] - top).exp();
                }
                top + f64::ln(sum)
            }),
            |f| sizes(f)
        ),
        case!(
            "neighbours",
            value_and_grad!(|xs: &[f64]| {
                let mut sum = 0.0;
                for i in 1..xs.len() {
                    sum += (xs[i] - xs[i - 1] * xs[i - 1]).powi(2);
                }
                sum
            }),
            |f| sizes(f)
        ),
        case!(
            "an overwritten array",
            value_and_grad!(|start: [f64; 4], steps: usize| {
                let mut u = start;
                for _ in 0..steps {
                    let old = u;
                    for i in 1..3 {
                        u[i] = (old[i - 1] * old[i + 1]).tanh() + u[i - 1];
                    }
                    if u[1] > 0.5 {
                        u[0] *= u[2];
                    }
                }
                u[0] + u[1] * u[2]
            }),
            |f| [0, 1, 7].map(|steps| f([0.3, -0.2, 0.9, 1.1], steps))
        ),
        case!(
            "indices and flags",
            grad!(|xs: &[f64], at: &[usize], keep: &[bool]| {
                let mut product = 1.0;
                for i in 0..at.len() {
                    if keep[i] {
                        product *= xs[at[i]];
                    }
                }
                product
            }),
            |f| (
                f(&wave(5), &[4, 0, 9, 4], &[true, true, false, true]),
                panics(|| f(&wave(5), &[5], &[true]))
            )
        ),
        case!(
            "buffers",
            grad_into!(|w: &[f64], v: &[f64; 2], bias: f64| {
                let mut loss = 0.0;
                for i in 0..w.len() {
                    loss += (w[i] * v[i % 2] + bias).exp().ln_1p();
                }
                loss
            }),
            |f| sizes(|w| {
                let (mut dw, mut dv, mut dbias) = (vec![7.0; w.len()], [7.0; 2], 7.0);
                (f(w, &[0.5, -2.0], 0.1, &mut dw, &mut dv, &mut dbias), dw, dv, dbias)
            })
        ),
    ];
    check(&cases, |a, b| (a - b).abs() <= 1e-13 * a.abs().max(1.0));
}

#[test]
fn the_text_does_not_depend_on_where_the_closure_is() {
    let here = source!(grad!(|xs: &[f64], i: usize| xs[i] * xs[i + 1]));
    let there = source!(grad!(|xs: &[f64], i: usize| xs[i] * xs[i + 1]));
    assert_eq!(here, there);
}
