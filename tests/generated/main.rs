//! Random programs, in both modes, compiled and printed, against dual numbers in plain Rust.
//!
//! `DXIR_PROGRAMS=first..end` chooses the programs; by default a few run.

mod expressions;
mod program;
#[path = "../support/rustc.rs"]
mod rustc;

use program::{Generator, PARAMETERS};
use std::{env, fs, process::Command};

/// The programs in one crate.
const BATCH: usize = 50;

const UNPACK: &str = "let &Captures { data, order, n, m } = captures;
    let (x, y, p, v) = (at[0], at[1], [at[2], at[3], at[4]], &at[5..]);";

const SIGNATURE: &str = "(at: &[f64], t: &[f64], captures: &Captures<f64>) -> Dual";

/// The program as a closure on `ty`, whose literals stand between `open` and `close`.
fn closure(seed: u64, ty: &str, open: &str, close: &str) -> String {
    let generic = format!("|{PARAMETERS}| -> Φ {}", Generator::program(seed));
    generic.replace('Φ', ty).replace('«', open).replace('»', close)
}

/// A module whose `run` checks the functions `ways`, which `items` defines.
fn module(seed: u64, items: &str, ways: &[&str]) -> String {
    let ways: String = ways.iter().map(|way| format!("({way:?}, {way}),")).collect();
    format!(
        "mod p{seed} {{
            use crate::oracle::*;
            {items}
            fn reference(at: &[Dual], captures: &Captures<Dual>) -> Dual {{ {UNPACK} ({})(x, y, v, p) }}
            pub fn run() {{ check({seed}, &[{ways}], reference); }}
        }}\n",
        closure(seed, "Dual", "Dual(", ", 0.0)")
    )
}

fn compiled(seed: u64) -> String {
    let closure = closure(seed, "f64", "(", ")");
    let items = format!(
        "fn reverse{SIGNATURE} {{ {UNPACK} along(dxir::value_and_grad!({closure})(x, y, v, p), t) }}
        fn forward{SIGNATURE} {{
            {UNPACK}
            let (value, slope) = dxir::jvp!({closure})(x, y, v, p, t[0], t[1], &t[5..], [t[2], t[3], t[4]]);
            Dual(value, slope)
        }}
        pub fn source(at: &[f64], captures: &Captures<f64>) -> &'static str {{
            {UNPACK} dxir::source!(value_and_grad!({closure}))
        }}"
    );
    module(seed, &items, &["reverse", "forward"])
}

/// Calls a printed derivative, whose parameters are named after what it reads.
fn printed(seed: u64, source: &str) -> String {
    let signature =
        source.split_once("fn value_and_grad(").unwrap().1.split_once(") ->").unwrap().0;
    let params = signature.split(',').filter_map(|param| param.split_once(':'));
    let argument = |name: &str| match name.trim().trim_start_matches("mut ").trim_start_matches('_')
    {
        name if name.ends_with("_type_min") => "0".into(),
        name if name.ends_with("_type_max") => "i64::MAX".into(),
        name @ ("n" | "m") => format!("{name} as _"),
        name => name.replace("_len", ".len()"),
    };
    let arguments: Vec<_> = params.map(|(name, _)| argument(name)).collect();
    let call = format!("along(value_and_grad({}), t)", arguments.join(", "));
    module(seed, &format!("{source}fn printed{SIGNATURE} {{ {UNPACK} {call} }}"), &["printed"])
}

#[derive(Debug, Default)]
struct Tally {
    agreed: usize,
    /// Too sensitive to rounding to compare.
    unstable: usize,
    faults: Vec<String>,
}

impl Tally {
    /// Builds a crate of modules, and runs its checks at each level. Gives what `epilogue` prints.
    fn run(
        &mut self,
        name: &str,
        seeds: &[u64],
        modules: &str,
        epilogue: &str,
        levels: &[&str],
    ) -> String {
        let calls: String = seeds.iter().map(|seed| format!("p{seed}::run();")).collect();
        let oracle = include_str!("oracle.rs");
        let source = format!(
            "#![allow(warnings)]\nmod oracle {{\n{oracle}}}\n{modules}fn main() {{ {calls} {epilogue} }}"
        );
        let (binary, mut rest) =
            (rustc::build(&format!("{name}_{}", seeds[0]), &source), Vec::new());
        for level in levels {
            let output = Command::new(&binary).env("DXIR_CPU", level).output().unwrap();
            assert!(output.status.success(), "{}: {output:?}", binary.display());
            for line in str::from_utf8(&output.stdout).unwrap().lines() {
                match line {
                    "agreed" => self.agreed += 1,
                    "unstable" => self.unstable += 1,
                    fault => self.faults.push(format!("{level}: {fault}")),
                }
            }
            rest = output.stderr;
        }
        fs::remove_file(binary).unwrap();
        String::from_utf8(rest).unwrap()
    }
}

#[test]
fn random_programs_agree_with_dual_numbers() {
    let range = env::var("DXIR_PROGRAMS").unwrap_or("0..10".into());
    let (first, end) = range.split_once("..").expect("DXIR_PROGRAMS is a range");
    let seeds: Vec<u64> = (first.parse().unwrap()..end.parse().unwrap()).collect();
    let mut tally = Tally::default();
    for batch in seeds.chunks(BATCH) {
        let modules: String = batch.iter().map(|&seed| compiled(seed)).collect();
        let nothing = "&[0.0; 5], &oracle::Captures { data: &[], order: &[], n: 0, m: 0 }";
        let print: String = batch
            .iter()
            .map(|seed| format!("eprint!(\"{{}}\\0\", p{seed}::source({nothing}));"))
            .collect();
        let sources =
            tally.run("compiled", batch, &modules, &print, &["baseline", "avx2", "avx512"]);
        let modules: String = batch
            .iter()
            .zip(sources.split('\0'))
            .map(|(&seed, source)| printed(seed, source))
            .collect();
        tally.run("printed", batch, &modules, "", &["baseline"]);
    }
    println!("{tally:?}");
    assert!(tally.faults.is_empty() && tally.agreed > 5 * tally.unstable, "{tally:#?}");
}
