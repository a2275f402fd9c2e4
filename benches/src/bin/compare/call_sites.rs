//! What a call site adds to a build: the same program compiled with a plain closure, and with `grad!`.

use dxir_benches::{Error, Result};
use harness::rounds::{Timer, interleave};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, io, path::Path};

const ROUNDS: usize = 5;

pub struct Site {
    pub label: &'static str,
    pub kind: &'static str,
    /// Binds what the closure captures.
    captures: &'static str,
    closure: &'static str,
    arguments: &'static str,
}

pub const ALL: &[Site] = &[
    Site {
        label: "build/swish",
        kind: "scalar",
        captures: "",
        closure: "|x: f32| x / (1.0 + (-x).exp()) / (1.0 + (1.0 + x.exp()).ln()).sqrt()",
        arguments: "black_box(0.5)",
    },
    Site {
        label: "build/free_throw",
        kind: "scalar",
        captures: "",
        closure: "|angle: f32, speed: f32| {
            let mut x: f32 = 0.0;
            let mut y: f32 = 2.0;
            let mut vx = speed * angle.cos();
            let mut vy = speed * angle.sin();
            for _ in 0..38 {
                vx -= 0.24 * vx * 0.025;
                vy -= (9.81 + 0.24 * vy) * 0.025;
                x += vx * 0.025;
                y += vy * 0.025;
            }
            (x - 4.6).powi(2) + (y - 3.05).powi(2)
        }",
        arguments: "black_box(0.62), black_box(6.4)",
    },
    Site {
        label: "build/log_sum_exp",
        kind: "array",
        captures: "",
        closure: "|x: &[f64]| {
            let mut top = f64::NEG_INFINITY;
            for i in 0..x.len() { top = top.max(x[i]); }
            let mut sum: f64 = 0.0;
            for i in 0..x.len() { sum += (x[i] - top).exp(); }
            top + sum.ln()
        }",
        arguments: "black_box(&[1.0, 2.0])",
    },
    Site {
        label: "build/logistic",
        kind: "array",
        captures: "let (xs, ys, width): (&[f32], &[f32], usize) = black_box((&[1.0], &[1.0], 1));",
        closure: "|w: &[f32]| {
            let mut loss = 0.0;
            for i in 0..ys.len() {
                let mut z = w[width];
                for j in 0..width { z += w[j] * xs[i * width + j]; }
                loss += (1.0 + (-ys[i] * z).exp()).ln();
            }
            loss / ys.len() as f32
        }",
        arguments: "black_box(&[1.0, 2.0])",
    },
];

impl Site {
    /// The seconds that rustc takes without the macro, and with it. The second includes loading the
    /// macro's library, which a crate does once for all its call sites.
    pub fn time(&self) -> Result<[f64; 2]> {
        let folder = tempfile::tempdir().map_err(failed)?;
        let folder = folder.path();
        let mut timers = ["", "dxir::grad!"].map(|wrapper| -> Timer<Error> {
            Box::new(move |builds| {
                (0..builds).map(|_| self.compile(wrapper, folder).map_err(failed)).sum()
            })
        });
        let timings = interleave(&mut timers, ROUNDS)?;
        Ok([timings[0].least, timings[1].least])
    }

    fn compile(&self, wrapper: &str, folder: &Path) -> io::Result<Duration> {
        let Self { captures, closure, arguments, .. } = self;
        let source = folder.join("site.rs");
        let body = format!("{captures} let f = {wrapper}({closure}); black_box(f({arguments}));");
        fs::write(&source, format!("use std::hint::black_box; fn main() {{ {body} }}"))?;

        let mut rustc = compiler(&source)?;
        rustc.args(["-Copt-level=3", "-Cstrip=debuginfo", "-Aunused_parens"]);
        let start = Instant::now();
        output(&mut rustc)?;
        Ok(start.elapsed())
    }
}

/// The command that makes a program of `source`, beside it.
pub fn compiler(source: &Path) -> io::Result<Command> {
    // Cargo leaves `dxir` beside this program when it is asked for both.
    let this = env::current_exe()?;
    let mut rustc = rustc();
    rustc.arg(format!("--extern=dxir={}", this.with_file_name("libdxir.rlib").display()));
    rustc.arg("-L").arg(this.with_file_name("deps")).arg("--edition=2024");
    rustc.arg("-o").args([&source.with_extension(""), source]);
    Ok(rustc)
}

pub fn rustc_version() -> Result<String> {
    output(rustc().arg("--version")).map_err(failed)
}

fn rustc() -> Command {
    Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()))
}

pub fn output(command: &mut Command) -> io::Result<String> {
    let output = command.stderr(Stdio::inherit()).output()?;
    if !output.status.success() {
        return Err(io::Error::other(output.status.to_string()));
    }
    Ok(String::from_utf8_lossy(&output.stdout).trim().into())
}

pub fn failed(error: io::Error) -> Error {
    Error::Tool("rustc", error)
}
