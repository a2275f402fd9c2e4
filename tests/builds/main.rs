//! What only a build of its own can show: refusals, warnings, and the variables that the macros read.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::{env, fs};

#[test]
fn refusals_are_at_the_users_token() {
    trybuild::TestCases::new().compile_fail("tests/builds/refusals/*.rs");
}

/// A user's crate of one file.
struct Project(PathBuf);

impl Project {
    fn new(name: &str, main: &str) -> Self {
        let (root, directory) =
            (env!("CARGO_MANIFEST_DIR"), Path::new(env!("CARGO_TARGET_TMPDIR")).join(name));
        let _ = fs::remove_dir_all(&directory);
        fs::create_dir_all(directory.join("src")).unwrap();
        let manifest = format!(
            "[package]\nname = {name:?}\nedition = '2021'\n\
             [dependencies]\ndxir.path = {root:?}\n\
             [profile.dev]\ndebug = false\n\
             [workspace]\n"
        );
        fs::write(directory.join("Cargo.toml"), manifest).unwrap();
        fs::copy(Path::new(root).join("Cargo.lock"), directory.join("Cargo.lock")).unwrap();
        fs::write(directory.join("src/main.rs"), main).unwrap();
        Self(directory)
    }

    /// Builds and runs it. All projects share trybuild's directory, so the compiler is built once.
    fn run(&self, variables: &[(&str, &str)]) -> Run {
        let Output { status, stdout, stderr } = Command::new(env!("CARGO"))
            .args(["run", "--quiet", "--offline", "--color=never"])
            .current_dir(&self.0)
            .env(
                "CARGO_TARGET_DIR",
                Path::new(env!("CARGO_TARGET_TMPDIR")).join("../tests/trybuild"),
            )
            .env("CARGO_INCREMENTAL", "0")
            .env_remove("DXIR_BUILD_CPU")
            .env_remove("DXIR_DEBUG")
            .env_remove("DXIR_DUMP_DIR")
            .env_remove("DXIR_STRICT")
            .envs(variables.iter().copied())
            .output()
            .unwrap();
        let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Run { succeeded: status.success(), stdout, stderr }
    }
}

#[derive(Debug)]
struct Run {
    succeeded: bool,
    stdout: String,
    stderr: String,
}

#[test]
fn the_dump_follows_its_variable() {
    let main = "macro_rules! slope { ($f:expr) => { dxir::grad!($f) } }
fn main() {
    let f = dxir::value_and_grad!(|angle: f64| angle.sin());
    assert_eq!((f(0.0), slope!(|x: f64| x * x)(1.0)), ((0.0, 1.0), 2.0));
    print!(\"{}\", dxir::source!(value_and_grad!(|angle: f64| angle.sin())));
}";
    let project = Project::new("dump", main);
    let plain = project.run(&[]);
    assert!(plain.succeeded && !plain.stderr.contains("src/main.rs"), "{plain:?}");
    for directory in ["first", "second/nested"] {
        assert!(project.run(&[("DXIR_DUMP_DIR", directory)]).succeeded);
        let read = |name: &str| fs::read_to_string(project.0.join(directory).join(name)).unwrap();
        assert_eq!(read("main_3_13_value_and_grad.rs"), plain.stdout);
        assert!(read("main_4_32_grad.rs").contains("pub fn grad(x: f64) -> f64"));
        let [before, after] =
            ["before", "after"].map(|when| read(&format!("main_3_13_value_and_grad.{when}.mlir")));
        assert!(before.contains("dxir.vjp") && !after.contains("dxir.vjp"));
        assert!(after.contains("math.cos") && after.contains("\"src/main.rs\":3:54"), "{after}");
    }
    let blocked = project.run(&[("DXIR_DUMP_DIR", "Cargo.toml")]);
    assert!(blocked.stderr.contains("set DXIR_DUMP_DIR to a writable directory"), "{blocked:?}");
}

#[test]
fn code_for_one_level_refuses_a_lower_one() {
    let main = "fn main() {
    print!(\"{} \", dxir::grad!(|x: f64| x * x)(1.0));
    print!(\"{:?}\", dxir::grad!(|v: &[f64]| v.iter().map(|x| x * x).sum::<f64>())(&[1.0, 2.0]));
}";
    let project = Project::new("one_level", main);
    let run = |level| project.run(&[("DXIR_BUILD_CPU", level), ("DXIR_CPU", "baseline")]);
    assert_eq!(run("baseline").stdout, "2 [2.0, 4.0]");
    let higher = run("avx2");
    assert!(higher.stdout == "2 " && higher.stderr.contains("DXIR_BUILD_CPU=avx2"), "{higher:?}");
    assert!(run("sse").stderr.contains("use baseline, avx2 or avx512"));
}

#[test]
fn a_lenient_build_warns_and_the_first_call_panics() {
    let main = "struct Point(f64);
fn main() {
    let mut total = 0.0;
    let f = dxir::value_and_grad!(|x: f64, v: &[f64]| { total += x; v[0] });
    let _: fn(&Point, &mut Point) -> f64 = dxir::grad_into!(|p: &Point| p.0);
    let _ = || dxir::source!(grad!(|x: f64| { return x; })).len();
    print!(\"built {}\", dxir::grad!(|x: f64| x * x)(1.0));
    let (_, (_, _)): (f64, (f64, Vec<f64>)) = f(total, &[2.0]);
}";
    let project = Project::new("lenient", main);
    let message = "cannot differentiate an assignment to the captured variable `total`";
    let lenient = project.run(&[("DXIR_STRICT", "0")]);
    let (warnings, panic) =
        lenient.stderr.split_once("panicked at src/main.rs:4:57").expect(&lenient.stderr);
    assert!(
        warnings.contains(message)
            && warnings.contains("--> src/main.rs:4:57")
            && panic.contains(message),
        "{lenient:?}"
    );
    assert_eq!(lenient.stdout, "built 2");
    let strict = project.run(&[]);
    assert!(
        strict.stdout.is_empty() && strict.stderr.contains(&format!("error: {message}")),
        "{strict:?}"
    );
}

/// rustc words these itself, and differently from one release to the next, so they are not pinned.
#[test]
fn rustc_confirms_what_the_macro_assumed() {
    let run = Project::new("assumptions", include_str!("assumptions.rs")).run(&[]);
    let errors: Vec<_> = run.stderr.lines().filter(|line| line.starts_with("error[")).collect();
    let expected = [
        ("DXIR read another value for `SCALE` than rustc has", "15:24"),
        ("mismatched types", "24:32"),
        ("the closure uses this as `f64`, and it is `f32`", "29:31"),
        ("the closure uses this as a slice, and it is `VecDeque<f64>`", "30:32"),
        ("the closure indexes the rows of this, and they are `VecDeque<f64>`", "31:32"),
        ("the closure uses this as a slice, and it is `VecDeque<f64>`", "31:32"),
        ("mismatched types", "32:42"),
        ("attempt to use a non-constant value in a constant", "37:43"),
        ("mismatched types", "43:39"),
    ];
    assert_eq!(errors.len(), expected.len(), "{}", run.stderr);
    for (message, position) in expected {
        let is_it = |error: &str| {
            error.contains(message) && error.contains(&format!("--> src/main.rs:{position}\n"))
        };
        assert!(
            run.stderr.split("\nerror").any(is_it),
            "no `{message}` at {position}:\n{}",
            run.stderr
        );
    }
}

/// A name in a macro means what it does at the call, though the macro's own file has another.
#[test]
fn each_reading_of_a_name_is_confirmed() {
    let main = "#[macro_use]
mod other;
use std::cmp::min as pick;
const SCALE: f64 = 3.0;
fn main() {
    print!(\"{} \", scaled!(SCALE)(1.0));
    print!(\"{}\", picked!(pick)(1));
}";
    let other = "use std::cmp::max as pick;
const SCALE: f64 = 2.0;
macro_rules! scaled { ($by:expr) => { dxir::grad!(|x: f64| SCALE * x * $by) } }
macro_rules! picked { ($f:ident) => { dxir::compile!(|n: u32| pick(n, 5) + $f(n, 5)) } }";
    let project = Project::new("two_files", main);
    fs::write(project.0.join("src/other.rs"), other).unwrap();
    let errors = project.run(&[]).stderr;
    for expected in ["DXIR read another value for `SCALE`", "mismatched types"] {
        assert!(errors.contains(expected), "{errors}");
    }
}

/// Its `cudarc` would set the version of CUDA for a crate that never asked for the GPU.
#[test]
fn the_gpu_is_a_feature_to_ask_for() {
    let main = "fn main() { dxir::grad!(|x: f64| x * x, target = gpu); }";
    let run = Project::new("no_gpu", main).run(&[]);
    assert!(!run.succeeded && run.stderr.contains("the `gpu` feature"), "{run:?}");
}

#[test]
fn a_generic_derivative_crosses_crates() {
    let main =
        "fn main() { print!(\"{}\", crossing::slope(2u8) + dxir::grad!(|x: f64| x * x)(1.0)); }";
    let project = Project::new("crossing", main);
    let library =
        "pub fn slope<T: Into<f64>>(at: T) -> f64 { dxir::grad!(|x: f64| x * x)(at.into()) }";
    fs::write(project.0.join("src/lib.rs"), library).unwrap();
    let run = project.run(&[]);
    assert_eq!(run.stdout, "6", "{run:?}");
}

#[test]
fn a_type_that_only_rustc_accepts_stops_the_build() {
    let main =
        "fn main() { dxir::grad!(|x: f64| x * (x > 0.0).clamp(false, true) as u8 as f64)(1.0); }";
    let run = Project::new("mismatch", main).run(&[]);
    assert!(!run.succeeded && run.stderr.contains("it needs a number, and has `bool`"), "{run:?}");
}

#[test]
fn deep_nesting_is_refused_and_crashes_nothing() {
    let nested =
        |open: &str, close: &str, depth| format!("{}x{}", open.repeat(depth), close.repeat(depth));
    let site = |body| format!("let _ = dxir::grad!(|x: f64| {body});\n");
    let too_deep = [
        nested("(", ")", 200),
        nested("-", "", 20_000),
        nested("", " + x", 20_000),
        nested("|a, b| ", "", 5000),
    ];
    let run =
        Project::new("deep", &format!("fn main() {{\n{}}}", too_deep.map(site).concat())).run(&[]);
    assert_eq!(
        run.stderr.matches("error: cannot differentiate code nested this deeply").count(),
        4,
        "{run:?}"
    );

    let deep = [nested("{(", ").sin()}", 60), nested("", " + x", 1000), nested("- ", "", 1000)];
    let run =
        Project::new("deep", &format!("fn main() {{\n{}}}", deep.map(site).concat())).run(&[]);
    assert!(run.succeeded, "{run:?}");
}

/// Asserts that the build stops at the lines that end in `// hidden`, and gives those of all errors.
fn stops_where_hidden(name: &str, source: &str) -> Vec<usize> {
    let run = Project::new(name, source).run(&[]);
    let line =
        |error: &str| error.split_once("--> src/main.rs:")?.1.split_once(':')?.0.parse().ok();
    let errors: Vec<usize> =
        format!("\n{}", run.stderr).split("\nerror").skip(1).filter_map(line).collect();
    for (line, _) in (1..).zip(source.lines()).filter(|(_, text)| text.ends_with("// hidden")) {
        assert!(errors.contains(&line), "no error in line {line}:\n{}", run.stderr);
    }
    errors
}

#[test]
fn a_name_that_hides_a_marked_item_stops_the_build() {
    stops_where_hidden("shadowing", include_str!("shadowing.rs"));
}

#[test]
fn what_only_looks_like_std_stops_the_build() {
    for source in [include_str!("own_macros.rs"), include_str!("meanings.rs")] {
        for line in stops_where_hidden("meanings", source) {
            let text = source.lines().nth(line - 1).unwrap();
            assert!(text.ends_with("// hidden"), "an error in line {line}: {text}");
        }
    }
}

#[test]
fn an_inner_macro_is_the_one_that_its_name_says() {
    let main = "use dxir::{hessian as grad, vmap};
fn main() { vmap!(grad!(|x: f64| x * x)); grad!(|x: f64| grad!(|y: f64| x * y)(x)); }";
    let run = Project::new("renamed", main).run(&[]);
    assert_eq!(run.stderr.matches("expected `hessian`, found `grad`").count(), 2, "{run:?}");
}

#[test]
fn the_debug_mode_names_the_line_and_the_pass() {
    let main = "fn main() {
    let f = dxir::grad!(|v: &[f64]| {
        v.iter().map(|x|
            x.ln() * x).sum::<f64>()
    });
    print!(\"{:?} {:?}\", f(&[1.0]), f(&[1.0, 1.0, -1.0]));
}";
    let project = Project::new("debugging", main);
    assert_eq!(project.run(&[]).stdout, "[1.0] [1.0, 1.0, NaN]");
    let run = project.run(&[("DXIR_DEBUG", "1")]);
    assert!(run.stderr.contains("src/main.rs:4:15") && run.stderr.contains("in pass 2"), "{run:?}");
}
