//! `dxir` under other names.

use crate::folder::{Folder, SAMPLE};
use support::{Project, Run, dependency};

/// It reaches marked items of the sample, which has its own name for `dxir`.
const MAIN: &str = "use sample::shapes::{Norm, Point};
#[dxir::differentiable]
fn both(x: f64) -> f64 { sample::tripled(x) + sample::shifted(x) }
fn main() {
    sample::results().iter().for_each(|[found, expected]| assert_eq!(found, expected));
    let slopes = dxir::grad!(|p: Point| both(p.x) + p.size(Norm::Square));
    print!(\"{:?}\", slopes(Point { x: 1.0, y: 2.0 }));
}";
const PRINTED: &str = "Point { x: 17.0, y: 4.0 }";

#[test]
fn two_crates_have_their_own_names_for_it() {
    let project = Project::new("two_names", &MAIN.replace("dxir::", "auto_diff::"));
    project.depend(&format!("{}\nsample.path = 'sample'", dependency("auto-diff")));
    let package = "[package]\nname = 'sample'\nedition = '2018'\n[dependencies]";
    project.write("sample/Cargo.toml", &format!("{package}\n{}", dependency("ad")));
    project.write("sample/src/lib.rs", &SAMPLE.replace("dxir::", "ad::"));
    for portable in ["0", "1"] {
        let variables = [("DXIR_PORTABLE", portable), ("DXIR_BUILD_CPU", "baseline")];
        assert_eq!(project.run(&variables).passed(), PRINTED);
    }
}

#[test]
fn a_crate_that_exports_it_stands_in_for_it() {
    let main = "extern crate facade as dxir;
#[facade::differentiable]
struct Pair(f64, f64);
fn main() { print!(\"{}\", facade::grad!(|p: Pair| p.0 * p.1)(Pair(2.0, 3.0)).0); }";
    let folder = Folder::new(&[("facade.rs", "pub use dxir::*;"), ("main.rs", main)]);
    folder.rustc("facade.rs --crate-type=lib").passed();
    let [_, dependencies] = support::rustc::flags();
    let mut rustc =
        folder.command("rustc", "main.rs --edition=2024 --extern=facade=libfacade.rlib");
    Run::of(rustc.arg(dependencies)).passed();
    assert_eq!(folder.run("main", "").passed(), "3");
}
