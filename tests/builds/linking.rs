//! The assembly in each kind of crate, and under each kind of optimisation.

use crate::folder::{Folder, SAMPLE};
use std::fs;
use std::process::Command;
use support::{Project, Run, dependency, target};

const SHARED: &str = include_str!("crates/shared.rs");

/// It has the library's closures too. With an argument, a check of compiled code fails.
const MAIN: &str = "fn main() {
    let all = [shared::plain(1.0), shared::inlined(2.0), shared::generic(3_u8), shared::slopes!(4.0)];
    println!(\"{all:?}\");
    let last = || dxir::grad!(|v: &[f64], at: usize| v[at])(&[0.0; 2], std::env::args().count());
    print!(\"{}\", std::panic::catch_unwind(last).is_ok());
}";
const PRINTED: &str = "[8.0, 8.0, 12.0, 16.0]\ntrue";

#[test]
fn equal_closures_link_from_two_crates() {
    let folder = Folder::new(&[("shared.rs", SHARED), ("main.rs", MAIN)]);
    for (kind, flags) in [
        ("rlib", "-Ccodegen-units=1 -Clink-arg=-fuse-ld=bfd"),
        ("rlib", "-Ccodegen-units=256 -O"),
        ("rlib", "-Clink-dead-code -Crelocation-model=static"),
        ("dylib", "-Cprefer-dynamic"),
        ("dylib", "-Cprefer-dynamic -O"),
    ] {
        folder.rustc(&format!("shared.rs --crate-type={kind} {flags}")).passed();
        let library = if kind == "rlib" { "libshared.rlib" } else { "libshared.so" };
        folder.rustc(&format!("main.rs --extern=shared={library} {flags}")).passed();
        assert_eq!(folder.run("main", "").passed(), PRINTED, "{kind} {flags}");
        let failed = folder.run("main", "far");
        assert!(
            failed.stdout.ends_with("false") && failed.stderr.contains("main.rs:4"),
            "{failed:?}"
        );
    }
}

/// Each dependency has to be built for these. A profile would build the compiler again too.
#[test]
fn lto_and_a_panic_that_aborts() {
    const TRIPLE: &str = "x86_64-unknown-linux-gnu";
    let project = Project::new("whole", MAIN);
    project.write("src/lib.rs", SHARED);
    let library = "[lib]\nname = 'shared'\n[profile.dev.package.whole]\nopt-level = 2";
    project.depend(&format!("{}\n{library}", dependency("dxir")));
    for lto in ["-Clto=fat", "-Clto=thin"] {
        let mut cargo = project.cargo("rustc");
        cargo.args(["--bin=whole", "--target", TRIPLE, "--", lto]);
        Run::of(cargo.env("RUSTFLAGS", "-Cembed-bitcode=yes -Cpanic=abort")).passed();
        let mut program = Command::new(target().join(TRIPLE).join("debug/whole"));
        assert_eq!(Run::of(&mut program).passed(), PRINTED);
        let failed = Run::of(program.arg("far").current_dir(&project.folder));
        assert!(!failed.succeeded && failed.stderr.contains("main.rs:4"), "{failed:?}");
    }
}

#[test]
fn c_calls_a_library_that_shows_nothing_of_ours() {
    let main = "double exported(double); int main(void) { return exported(1.0) != 16.0; }";
    let folder = Folder::new(&[("shared.rs", SHARED), ("main.c", main)]);
    folder.rustc("shared.rs --crate-type=cdylib,staticlib").passed();
    let output =
        |program, arguments: &str| Run::of(&mut folder.command(program, arguments)).passed();
    for library in ["libshared.so", "libshared.a"] {
        output("cc", &format!("main.c {library} -lm -Wl,--gc-sections,--fatal-warnings -o main"));
        folder.run("main", "").passed();
    }
    let symbols = output("nm", "--dynamic --defined-only --format=just-symbols libshared.so");
    assert_eq!(symbols, "exported\n");
    for file in ["libshared.so", "main"] {
        let headers = output("readelf", &format!("--wide --dynamic --segments {file}"));
        let stack = headers.lines().find(|line| line.contains("GNU_STACK"));
        assert!(
            stack.is_some_and(|it| it.contains(" RW ")) && !headers.contains("TEXTREL"),
            "{headers}"
        );
    }
}

#[test]
fn an_incremental_build_follows_each_change() {
    let main = "#[dxir::differentiable] fn helper(x: f64) -> f64 { FACTOR * x }
mod a { pub fn slope() -> f64 { dxir::grad!(|x: f64| FIRST * x)(0.0) } }
mod b { pub fn slope() -> f64 { dxir::grad!(|x: f64| crate::helper(x))(0.0) } }
fn main() { print!(\"{} {}\", a::slope(), b::slope()); }";
    let folder = Folder::new(&[]);
    for (first, factor) in [(2, 2), (3, 2), (3, 4)] {
        let text =
            main.replace("FIRST", &format!("{first}.0")).replace("FACTOR", &format!("{factor}.0"));
        folder.write("main.rs", &text);
        let mut rustc = support::rustc::command(&folder.0.path().join("main"));
        Run::of(
            rustc.args(support::rustc::flags()).arg("-Cincremental=kept").current_dir(&folder.0),
        )
        .passed();
        assert_eq!(folder.run("main", "").passed(), format!("{first} {factor}"));
    }
}

#[test]
fn the_same_source_gives_the_same_bytes_in_another_folder() {
    let build = || {
        let folder = Folder::new(&[("sample.rs", SAMPLE)]);
        let path = folder.0.path();
        let mut rustc = folder.compiler("rustc", "--crate-type=lib -g");
        rustc
            .arg(path.join("sample.rs"))
            .arg(format!("--remap-path-prefix={}=/src", path.display()));
        Run::of(rustc.env("CARGO_MANIFEST_DIR", path)).passed();
        let bytes = fs::read(path.join("libsample.rlib")).unwrap();
        assert!(!String::from_utf8_lossy(&bytes).contains(path.to_str().unwrap()));
        bytes
    };
    assert!(build() == build());
}
