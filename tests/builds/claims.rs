//! What the macros take a name to mean, rustc confirms.

use crate::folder::Folder;
use support::Project;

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
    project.write("src/other.rs", other);
    let errors = project.run(&[]).stderr;
    for expected in ["DXIR read another value for `SCALE`", "mismatched types"] {
        assert!(errors.contains(expected), "{errors}");
    }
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
fn a_trait_from_a_glob_may_have_the_name_of_one_of_ours() {
    let traits =
        "pub trait Dot<R = Self> {} pub trait Has<X> {} pub trait Join {} pub trait Floats {}";
    let library = "pub mod traits;
#[dxir::differentiable]
pub mod model {
    use crate::traits::*;
    pub struct Scale(pub f64);
    impl Scale {
        pub fn dot<T: Dot<T>>(&self, _: T) {}
        pub fn has<T: Has<u8> + Join>(&self, _: T) {}
        pub fn times(&self, x: f64) -> f64 { self.0 * x }
    }
    pub fn floats<T: Floats>(_: T) {}
}
pub fn slope() -> f64 { dxir::grad!(|x: f64| model::Scale(2.0).times(x))(1.0) }";
    let folder = Folder::new(&[("library.rs", library), ("traits.rs", traits)]);
    folder.rustc("library.rs --crate-type=lib --emit=metadata").passed();
}
