//! The readable derivative of each macro, built by rustc alone, against the compiled one.

use std::fmt::Write;

/// A program that prints what readable derivatives give, and what it should print.
#[derive(Default)]
struct Program {
    modules: String,
    calls: String,
    expected: String,
}

impl Program {
    fn add(&mut self, source: &str, call: &str, expected: impl std::fmt::Debug) {
        let module = format!("case{}", self.expected.lines().count());
        writeln!(self.modules, "#[allow(dead_code)]\nmod {module} {{\n{source}}}").unwrap();
        writeln!(self.calls, "println!(\"{{:?}}\", {module}::{call});").unwrap();
        writeln!(self.expected, "{expected:?}").unwrap();
    }

    fn run(&self) -> String {
        support::rustc::output_of(&format!("{}fn main() {{\n{}}}", self.modules, self.calls), &[])
    }
}

/// The numbers are small multiples of a half, so the order of a sum does not show.
#[test]
fn each_macro_prints_what_it_computes() {
    let mut program = Program::default();
    macro_rules! case {
        ($name:ident!$function:tt $args:tt) => { case!($name!$function $args, |same| same) };
        ($name:ident!$function:tt $args:tt, $flat:expr) => {
            let call = concat!(stringify!($name), stringify!($args));
            let compiled = dxir::$name!$function;
            program.add(dxir::source!($name!$function), call, $flat(compiled$args));
        };
    }
    macro_rules! cases {
        ($scalar:expr, $vector:expr) => {
            let flat = |matrix: dxir::ndarray::Array2<f64>| {
                (Vec::from_iter(matrix.iter().copied()), matrix.nrows(), matrix.ncols())
            };
            case!(compile!($vector)(&[1.5, -2.0, 3.0]));
            case!(jvp!($vector)(&[1.5, -2.0, 3.0], &[1.0, 0.5, -1.0]));
            case!(vjp!($vector)(&[1.5, -2.0, 3.0], [2.0, -0.5]));
            case!(jacobian!($vector)(&[1.5, -2.0, 3.0]), flat);
            case!(jacobian!($vector, mode = forward)(&[1.5, -2.0, 3.0]), flat);
            case!(hessian!($scalar)(&[1.5, -2.0, 3.0]), flat);
            case!(hvp!($scalar)(&[1.5, -2.0, 3.0], &[1.0, 0.5, -1.0]));
        };
    }
    cases!(
        |v: &[f64]| {
            let mut product = 1.0;
            for i in 0..v.len() {
                product = product * v[i] + v[0] * v[i];
            }
            product
        },
        |v: &[f64]| {
            let mut out = [1.0, 0.5];
            for i in 0..v.len() {
                out[i % 2] *= if v[i] > 0.0 { v[i] * v[0] } else { -v[i] };
            }
            out
        }
    );
    case!(hessian!(|x: f64| x * x * x)(1.5));
    case!(vmap!(dxir::value_and_grad!(|x: f64, n: usize| {
        let mut y = x;
        for _ in 0..n {
            y = if y > 1.0 { y - x * x } else { y * x };
        }
        y
    }))(&[1.5, -2.0, 0.5], &[2, 0, 3]));
    case!(grad!(|x: f64| x * dxir::grad!(|y: f64| x * y * y + x)(x))(1.5));
    case!(vjp!(|v: &[f64]| dxir::vmap!(|x: f64| x * v[0])(v))(&[1.5, -2.0], &[1.0, 0.5]));
    let tagged = |found: Option<Vec<f64>>| (found.is_some(), found.unwrap());
    case!(grad!(|v: &[f64]| Some(v.first()? * v.last()?))(&[1.5, -2.0]), tagged);
    assert_eq!(program.run(), program.expected);
}

#[test]
fn ragged_rows_are_their_lengths_and_their_numbers() {
    let mut program = Program::default();
    macro_rules! case {
        ($name:ident!($function:expr), $call:expr, $expected:expr) => {
            program.add(dxir::source!($name!($function)), $call, $expected)
        };
    }
    macro_rules! cases {
        ($either:expr, $ragged:expr) => {
            case!(grad!($either), "grad(&[1.0, 2.0], 2, 1)", ([2.0, 1.0], 2, 1));
            let call = "ragged::grad(&[2, 0, 1], &[1.0, 2.0, 3.0])";
            case!(grad!($either), call, ([2, 0, 1], [3.0, 3.0, 3.0]));
            // The rows of the result are [a, a], [1] and [b, c, b·c].
            let (value, point) =
                (([2, 1, 3], [2.0, 2.0, 1.0, 3.0, 4.0, 12.0]), "&[1, 0, 2], &[2.0, 3.0, 4.0]");
            let tangent = (value.0, [1.0, 1.0, 0.0, 0.5, 1.0, 5.0]);
            let call = format!("jvp({point}, &[1, 0, 2], &[1.0, 0.5, 1.0])");
            case!(jvp!($ragged), &call, (value, tangent));
            let call = format!("vjp({point}, &[2, 1, 3], &[1.0; 6])");
            case!(vjp!($ragged), &call, (value, ([1, 0, 2], [2.0, 5.0, 4.0])));
        };
    }
    cases!(|m: &[Vec<f64>]| m[0].iter().sum::<f64>() * m[m.len() - 1][0], |m: &[Vec<f64>]| {
        let mut rows = m.to_vec();
        rows.iter_mut().for_each(|row| row.push(row.iter().product()));
        rows
    });
    assert_eq!(program.run(), program.expected);
}
