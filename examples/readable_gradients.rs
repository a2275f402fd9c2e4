//! Prints a gradient as Rust, compiles that text on its own, and finds that it gives the same bits.

mod support;

use dxir::grad;
use std::{env, error::Error, fs, process::Command};
use support::{check_gradient, with_source};

/// Points, and the slope at each.
const SLOPES: [(f32, f64); 9] = [
    (-3.0, -0.08289664),
    (-1.0, 0.08714630),
    (-0.25, 0.31185718),
    (0.0, 0.38425776),
    (0.5, 0.49173249),
    (1.75, 0.50086807),
    (4.0, 0.29834050),
    (89.0, 0.05329023),
    (100.0, 0.05024445),
];

fn main() -> Result<(), Box<dyn Error>> {
    // A damped swish: x·σ(x) / √(1 + ln(1 + eˣ)).
    let (slope, text) = with_source!(grad!(|x: f32| {
        let sigmoid = 1.0 / (1.0 + (-x).exp());
        let softplus = (1.0 + x.exp()).ln();
        x * sigmoid / (1.0 + softplus).sqrt()
    }));
    println!("{text}");

    let printed = run_alone(text, SLOPES.map(|(x, _)| x))?;
    assert_eq!(printed.len(), SLOPES.len());
    println!("{:>6} {:>12} {:>12}", "x", "compiled", "printed");
    for ((x, known), printed) in SLOPES.into_iter().zip(printed) {
        let compiled = slope(x);
        println!("{x:>6} {compiled:>12.8} {printed:>12.8}");
        assert_eq!(compiled.to_bits(), printed.to_bits());
        check_gradient(damped_swish, [x], [compiled], [known]);
    }
    println!("\nThe compiled gradient and the printed file agree to the bit.");

    // The statements of `grad` itself. Those of its two stable functions are indented further.
    let operations = text.lines().filter(|line| line.starts_with("    let ")).count();
    println!("It takes {operations} operations, and stays finite where eˣ overflows.");
    assert!(operations <= 18);
    Ok(())
}

/// The same function in plain Rust and `f64`, to check against.
fn damped_swish([x]: [f64; 1]) -> f64 {
    x * x.exp() / (1.0 + x.exp()) / (1.0 + x.exp().ln_1p()).sqrt()
}

/// Compiles a printed `grad` with `rustc` and nothing else, and calls it at each point.
fn run_alone<const N: usize>(text: &str, points: [f32; N]) -> Result<Vec<f32>, Box<dyn Error>> {
    let main = r#"
        mod printed;
        fn main() {
            for x in std::env::args().skip(1) {
                println!("{}", printed::grad(x.parse().unwrap()).to_bits());
            }
        }"#;
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("printed.rs"), text)?;
    fs::write(folder.path().join("main.rs"), main)?;

    let program = folder.path().join("main");
    let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()));
    rustc.args(["--edition=2024", "-O", "-o"]).args([&program, &folder.path().join("main.rs")]);
    if !rustc.status()?.success() {
        return Err("the printed file does not compile".into());
    }
    let output = Command::new(program).args(points.map(|x| x.to_string())).output()?;
    String::from_utf8(output.stdout)?
        .lines()
        .map(|bits| Ok(f32::from_bits(bits.parse()?)))
        .collect()
}
