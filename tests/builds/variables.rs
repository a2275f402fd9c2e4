//! The variables that the macros read.

use std::fs;
use support::Project;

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
        let _ = fs::remove_dir_all(project.folder.join(directory));
        assert!(project.run(&[("DXIR_DUMP_DIR", directory)]).succeeded);
        let read =
            |name: &str| fs::read_to_string(project.folder.join(directory).join(name)).unwrap();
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
