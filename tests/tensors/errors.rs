//! Axes that do not fit stop the build, with one error each.

use support::rustc::{command, flags};

/// The errors of a program, as their lines and messages.
fn errors(functions: &str) -> Vec<(usize, String)> {
    let header = "use dxir::{Tensor, axes, grad}; axes!(Batch, SeqLen, Hidden); \
        #[dxir::differentiable] type X = Tensor<f32, (Batch, SeqLen)>; \
        #[dxir::differentiable] type W = Tensor<f32, (Hidden, Hidden)>;";
    let directory = tempfile::tempdir().unwrap();
    let output = directory.path().join("program");
    std::fs::write(output.with_extension("rs"), format!("{header}{functions}")).unwrap();
    let mut rustc = command(&output);
    let built =
        support::Run::of(rustc.args(flags()).args(["--crate-type=lib", "--error-format=short"]));
    let error = |line: &str| {
        let (place, message) = line.split_once(": error")?;
        let number = place.split_once("program.rs:").and_then(|it| it.1.split_once(':'));
        let message = message.split_once(": ")?.1.trim_start_matches("evaluation panicked: ");
        Some((number.map_or(0, |it| it.0.parse().unwrap()), message.to_owned()))
    };
    let mut errors = Vec::from_iter(built.stderr.lines().filter_map(error));
    errors.sort();
    errors
}

/// A function of `x` and `w` for each of the bodies, on a line of its own, plain or in a macro.
fn program(cases: &[(&str, &str)], is_plain: bool) -> String {
    let function = |(at, (body, _)): (usize, &(&str, &str))| match is_plain {
        true => format!("\n#[inline(never)] pub fn f{at}(x: &X, w: &W) -> f32 {{ {body}.sum() }}"),
        false => format!("\npub fn f{at}() {{ let _ = grad!(|x: &X, w: &W| {body}.sum()); }}"),
    };
    cases.iter().enumerate().map(function).collect()
}

/// These are errors of types.
const OF_TYPES: [(&str, &str); 2] = [
    (
        "x.dot(w).softmax(Hidden)",
        "cannot contract `(Batch, SeqLen)` with `(Hidden, Hidden)`: the last axis on the left must be the first on the right",
    ),
    ("x.mean_axis(Hidden)", "`Hidden` is not among the axes `(Batch, SeqLen)`"),
];

/// In plain Rust these are errors of constants, which rustc evaluates only if there are no others.
const OF_CONSTANTS: [(&str, &str); 5] = [
    (
        "(x + w)",
        "cannot broadcast `(Hidden, Hidden)` to `(Batch, SeqLen)`: each axis on the right must be on the left, once",
    ),
    (
        "w.contract(w, ())",
        "cannot contract `(Hidden, Hidden)` with `(Hidden, Hidden)` to `()`: `Hidden` is there twice, so rename one",
    ),
    (
        "x.contract(w, (Batch,))",
        "cannot contract `(Batch, SeqLen)` with `(Hidden, Hidden)` to `(Batch,)`: `SeqLen` is on one side only, so the result must keep it",
    ),
    (
        "x.with_axes((Hidden,))",
        "cannot rename `(Batch, SeqLen)` to `(Hidden,)`: there must be as many axes",
    ),
    (
        "x.transpose((SeqLen, Hidden))",
        "cannot transpose `(Batch, SeqLen)` to `(SeqLen, Hidden)`: both must have the same axes, each once",
    ),
];

#[test]
fn in_a_macro_each_error_is_at_its_line() {
    let cases = [&OF_TYPES[..], &OF_CONSTANTS].concat();
    let found = errors(&program(&cases, false));
    assert_eq!(found.len(), cases.len(), "{found:#?}");
    for ((line, (_, expected)), found) in (2..).zip(cases).zip(found) {
        assert!(found.0 == line && found.1.starts_with(expected), "{found:?}");
    }
}

#[test]
fn plain_rust_has_the_same_messages() {
    for cases in [&OF_TYPES[..], &OF_CONSTANTS] {
        let found = errors(&program(cases, true));
        assert_eq!(found.len(), cases.len(), "{found:#?}");
        for (_, expected) in cases {
            assert!(found.iter().any(|it| it.1.starts_with(expected)), "{found:#?}");
        }
    }
}

#[test]
fn a_trait_cannot_hide_a_method() {
    let hiding = "\ntrait Own: Sized { fn mean(self) -> f32 { 0.0 } } impl Own for X {}
        pub fn f() { let _ = grad!(|x: &X| (x * x).mean()); }";
    let found = errors(hiding);
    assert!(
        matches!(&found[..], [(3, text)] if text.starts_with("multiple applicable")),
        "{found:?}"
    );
}

#[test]
fn the_names_of_the_training_kit_cannot_be_hidden() {
    let own = "\nmod own { pub fn zip_floats<Z, F: FnMut(Z)>(_: Z, _: F) {} pub trait Floats<T> {} impl<T, M> Floats<T> for M {} } use own::*;";
    for (program, message) in [
        (
            "pub fn f() { let _ = grad!(|x: f64| { let mut y = x; zip_floats((&mut y,), |(y,)| *y = x * x); y }); }",
            "mismatched types",
        ),
        (
            "#[dxir::differentiable] pub fn f(y: &mut f64) { zip_floats((y,), |(y,)| *y = 0.0) }",
            "mismatched types",
        ),
        (
            "#[dxir::differentiable] pub fn f<T: dxir::Float, M: Floats<T>>(_: &M, x: T) -> T { x } pub fn g() { let _ = grad!(|x: f64| f(&x, x)); }",
            "cannot differentiate `f`, which has a bound other than",
        ),
    ] {
        let found = errors(&format!("{own}\n{program}"));
        assert!(
            matches!(&found[..], [(3, text), ..] if text.starts_with(message)),
            "{program}: {found:?}"
        );
    }
}

#[test]
fn the_floats_of_a_zip_have_one_type() {
    let found = errors("\npub fn f(pair: &mut (X, f64)) { dxir::zip_floats((pair,), |_| {}) }");
    assert!(
        matches!(&found[..], [(2, text)] if text.contains("is not known to hold only floats")),
        "{found:?}"
    );
}

#[test]
fn a_capture_that_a_layer_takes_is_asked_for_its_type() {
    let program = "\npub fn f(all: &[X]) { let input = &all[0];
        let _ = grad!(|layer: &dxir::nn::Dense<f32, SeqLen, Hidden>| layer.forward(input).sum()); }";
    assert_eq!(
        errors(program),
        [(3, "cannot tell the type of the captured `input` from its use".into())]
    );
}
