//! What only a build of its own can show. This file has the refusals.

mod claims;
mod editor;
mod folder;
mod linking;
mod lints;
mod renaming;
mod variables;

use support::Project;

#[test]
fn refusals_are_at_the_users_token() {
    trybuild::TestCases::new().compile_fail("tests/builds/refusals/*.rs");
}

/// Its `cudarc` would set the version of CUDA for a crate that never asked for the GPU.
#[test]
fn the_gpu_is_a_feature_to_ask_for() {
    let main = "fn main() { dxir::grad!(|x: f64| x * x, target = gpu); }";
    let run = Project::new("no_gpu", main).run(&[]);
    assert!(!run.succeeded && run.stderr.contains("the `gpu` feature"), "{run:?}");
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

#[test]
fn too_much_code_is_refused_at_a_token_of_its_own() {
    let doubling = |at| format!("let f{} = |x: f64| f{at}(f{at}(x));", at + 1);
    let deriving = |inner: String, _| format!("grad!(|x: f64| {inner} * x.sin())(x)");
    let cases = [
        (format!("[{}][0] * x", "0.0,".repeat(500_000)), "the limit is 1000000 tokens"),
        (
            format!("let f0 = |x: f64| x; {} f40(x)", String::from_iter((0..40).map(doubling))),
            "it has over a million expressions",
        ),
        ((0..15).fold("x".into(), deriving), "cannot take a derivative of order 1"),
        (format!("{} x", "if x > 1.0 { return x; }".repeat(401)), "exits: the limit is 400"),
        (format!("let t = x; {} x", "let t = (t, t);".repeat(40)), "a type of over 4096 parts"),
    ];
    let sites = cases.iter().map(|(body, _)| format!("let _ = grad!(|x: f64| {{ {body} }});\n"));
    let main = format!("use dxir::grad; fn main() {{\n{}}}", String::from_iter(sites));
    let errors = format!("\n{}", Project::new("large", &main).run(&[]).stderr);
    for (line, (_, message)) in (2..).zip(cases) {
        let at = format!("--> src/main.rs:{line}:");
        let is_it = |error: &str| error.contains(message) && error.contains(&at);
        assert!(
            errors.split("\nerror").any(is_it),
            "no `{message}` in line {line}:\n{errors:.5000}"
        );
    }
}
