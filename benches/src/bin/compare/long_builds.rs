//! How the time of a build grows with the length of a [model](crate::models).

use crate::call_sites::{compiler, failed, output};
use crate::models::{self, Shape};
use dxir_benches::{Error, Result};
use harness::table::{print_header, print_row};
use std::{fs, io, path::Path, process::Command};

const LINES: [usize; 2] = [500, 2000];

/// How far a derivative may be from central differences, relative to those.
const TOLERANCE: f64 = 1e-5;

/// One shape under one macro.
pub struct Build {
    pub label: String,
    shape: Shape,
    name: &'static str,
}

pub fn all() -> impl Iterator<Item = Build> {
    models::ALL.iter().flat_map(|&(label, shape, names)| {
        names.iter().map(move |name| Build {
            label: format!("build/long/{label}/{name}"),
            shape,
            name,
        })
    })
}

pub fn print(builds: &[Build]) -> Result {
    println!("\nCPU time to compile a model of so many lines, unoptimised.\n");
    let lines = LINES.map(|lines| lines.to_string());
    print_header(&[&["shape", "macro"], &lines.each_ref().map(String::as_str)[..]].concat());
    for build in builds {
        let mut cells: Vec<_> = build.label.split('/').skip(2).map(String::from).collect();
        for lines in LINES {
            cells.push(format!("{:.1} s", build.time(lines)?));
        }
        print_row(&cells);
    }
    Ok(())
}

impl Build {
    /// The seconds that rustc takes, if the derivative is right.
    fn time(&self, lines: usize) -> Result<f64> {
        let model = (self.shape)(&mut fastrand::Rng::with_seed(1), lines);
        let folder = tempfile::tempdir().map_err(failed)?;
        let (_, expected) = run(&model.plain(self.name), folder.path()).map_err(failed)?;
        let (seconds, found) = run(&model.derived(self.name), folder.path()).map_err(failed)?;
        if (found - expected).abs() <= TOLERANCE * expected.abs() {
            return Ok(seconds);
        }
        let what = format!("{} at {lines} lines", self.label);
        Err(Error::Disagreement { who: "DXIR".into(), what, found, expected })
    }
}

/// The seconds that a program takes to compile, and the number that it prints.
fn run(program: &str, folder: &Path) -> io::Result<(f64, f64)> {
    let (source, start) = (folder.join("model.rs"), seconds_of_children()?);
    fs::write(&source, program)?;
    output(compiler(&source)?.args(["-Cdebuginfo=2", "-Awarnings"]))?;
    let seconds = seconds_of_children()? - start;
    let printed = output(&mut Command::new(source.with_extension("")))?;
    Ok((seconds, printed.parse().map_err(io::Error::other)?))
}

/// The CPU time of the child processes that have ended. Linux gives it in hundredths of a second.
fn seconds_of_children() -> io::Result<f64> {
    let status = fs::read_to_string("/proc/self/stat")?;
    let fields = status.rsplit(')').next().unwrap_or_default().split_whitespace();
    let ticks = fields.skip(13).take(2).map(str::parse::<f64>).sum::<std::result::Result<f64, _>>();
    Ok(ticks.map_err(io::Error::other)? / 100.0)
}
