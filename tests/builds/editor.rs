//! What rust-analyzer is given. The macros know it by its program's name, which rustc borrows here.

use crate::folder::{Folder, SAMPLE};
use std::os::unix::process::CommandExt;
use support::Run;

fn analyse(library: &str) -> Run {
    let folder = Folder::new(&[("library.rs", library)]);
    let rustc = format!("{}/bin/rustc", folder.rustc("--print=sysroot").passed().trim());
    let arguments = "library.rs --crate-type=lib --emit=metadata --error-format=short -Awarnings";
    let mut rustc = folder.compiler(rustc, arguments);
    // Whatever reached the compiler would be an error, for want of this folder.
    Run::of(rustc.arg0("rust-analyzer-proc-macro-srv").env("DXIR_DUMP_DIR", "library.rs"))
}

#[test]
fn each_macro_has_its_type_and_compiles_nothing() {
    analyse(SAMPLE).passed();
}

/// So the editor can make of it what it would of any closure.
#[test]
fn a_half_typed_body_stays_in_the_expansion() {
    let run = analyse(
        "pub fn f() { let _: Vec<f64> = dxir::vmap!(dxir::grad!(|x: f64, y: f64| { x.; y }, wrt = [y]))(&[], &[]); }",
    );
    assert!(run.stderr.starts_with("library.rs:1:77: error: unexpected token"), "{run:?}");
    assert!(run.stderr.contains("due to 1 previous error"), "{run:?}");
}
