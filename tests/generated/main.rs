//! Random programs against dual numbers and plain Rust.
//!
//! `DXIR_PROGRAMS=first..end` chooses the programs; by default a few run.

mod program;
#[path = "../support/rustc.rs"]
mod rustc;

use program::{Generator, PARAMETERS};
use std::{env, process::Command};

/// The programs in one crate.
const BATCH: usize = 50;

/// A module that defines one program in each form, and checks it.
fn module(seed: u64) -> String {
    let body = Generator::program(seed);
    let closure = format!("|{PARAMETERS}| -> F {body}");
    let plain = closure
        .replace('«', "(")
        .replace('»', ")")
        .replace(": F", ": f64")
        .replace("[F", "[f64")
        .replace("-> F", "-> f64");
    let dual = closure.replace('«', "Dual(").replace('»', ", 0.0)");
    let bind = "let &Captures { data, order, n, m } = captures;
        let (x, y, p, v) = (at[0], at[1], [at[2], at[3], at[4]], &at[5..]);";
    format!(
        "mod p{seed} {{
            use crate::oracle::*;
            fn reverse(at: &[f64], captures: &Captures<f64>) -> (f64, Vec<f64>) {{
                {bind}
                let (value, (dx, dy, dv, dp)) = dxir::value_and_grad!({plain})(x, y, v, p);
                (value, [&[dx, dy][..], &dp, &dv].concat())
            }}
            fn reference(at: &[Dual], captures: &Captures<Dual>) -> Dual {{
                type F = Dual;
                {bind}
                ({dual})(x, y, v, p)
            }}
            pub fn run() {{
                check({seed}, &[(\"reverse\", reverse)], reference);
            }}
        }}\n"
    )
}

#[test]
fn random_programs_agree_with_dual_numbers() {
    let range = env::var("DXIR_PROGRAMS").unwrap_or("0..12".into());
    let (first, end) = range.split_once("..").expect("DXIR_PROGRAMS is a range");
    let seeds: Vec<u64> = (first.parse().unwrap()..end.parse().unwrap()).collect();
    let (mut agreed, mut unstable, mut faults) = (0, 0, Vec::new());
    for batch in seeds.chunks(BATCH) {
        let modules: String = batch.iter().map(|&seed| module(seed)).collect();
        let calls: String = batch.iter().map(|seed| format!("p{seed}::run();")).collect();
        let oracle = include_str!("oracle.rs");
        let source = format!(
            "#![allow(warnings)]\nmod oracle {{\n{oracle}}}\n{modules}fn main() {{ {calls} }}"
        );
        let binary = rustc::build(&format!("generated_{}", batch[0]), &source);
        for level in ["baseline", "avx2", "avx512"] {
            let output = Command::new(&binary).env("DXIR_CPU", level).output().unwrap();
            assert!(output.status.success(), "{}: {output:?}", binary.display());
            for line in str::from_utf8(&output.stdout).unwrap().lines() {
                match line {
                    "agreed" => agreed += 1,
                    "unstable" => unstable += 1,
                    fault => faults.push(format!("{level}: {fault}")),
                }
            }
        }
        std::fs::remove_file(binary).unwrap();
    }
    println!("{agreed} comparisons agreed; {unstable} were too sensitive to rounding to make");
    assert!(faults.is_empty(), "{faults:#?}");
    assert!(agreed > 5 * unstable);
}
