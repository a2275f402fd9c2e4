//! DXIR as a user gets it: in a crate outside the checkout, set up as the README says.

mod outside;
mod prebuilt;
mod sources;

use outside::{Llvm, Outside};
use sources::{GIT_URL, ROOT};
use std::fs;
use std::process::Command;

/// The free throw, which checks its own gradient, in a crate with this dependency on `dxir`.
fn free_throw(name: &str, dxir: &str) -> Outside {
    let project = Outside::new(name, &format!("dxir = {dxir}"));
    let read = |path: &str| fs::read_to_string(ROOT.join("examples").join(path)).unwrap();
    project.write("src/main.rs", &read("differentiable_physics/main.rs"));
    project.write("src/court.rs", &read("differentiable_physics/court.rs"));
    project.write("support/mod.rs", &read("support/mod.rs"));
    project
}

fn assert_scores(project: &Outside, llvm: Llvm) {
    let output = project.cargo(llvm, &["run"], &[]).output();
    assert!(output.contains("pub fn grad(angle: f32, speed: f32)"), "{output}");
}

#[test]
fn the_free_throw_from_a_git_url() {
    let project = free_throw("from-git", &format!("{{ git = {:?} }}", *GIT_URL));
    // Offline, cargo does not even clone a folder.
    project.cargo(Llvm::Configured, &["tree"], &[("CARGO_NET_OFFLINE", "false")]).output();
    assert_scores(&project, Llvm::Configured);
}

#[test]
fn the_free_throw_from_the_packages() {
    let dxir = format!("{:?}", env!("CARGO_PKG_VERSION"));
    assert_scores(&free_throw("from-packages", &dxir).with_packages(), Llvm::Configured);
}

#[test]
fn the_free_throw_from_prebuilt_derivatives() {
    let project = free_throw("from-prebuilt", prebuilt::WITHOUT_COMPILER).with_packages();
    project.prebuild(&[]).output();
    let tree = project.cargo(Llvm::OutOfReach, &["tree"], &[]).output();
    assert!(!tree.contains("mlir") && !tree.contains("llvm"), "{tree}");
    assert_scores(&project, Llvm::OutOfReach);
}

#[test]
fn a_missing_or_wrong_llvm_names_the_remedy() {
    use std::os::unix::fs::PermissionsExt;
    let prefix = tempfile::tempdir().unwrap();
    let complaint = || {
        let output = Command::new(env!("CARGO"))
            .args(["build", "--offline", "--package=dxir-toolchain", "--target-dir"])
            .arg(concat!(env!("CARGO_TARGET_TMPDIR"), "/toolchain"))
            .env("MLIR_SYS_220_PREFIX", prefix.path())
            .output()
            .unwrap();
        let text = String::from_utf8(output.stderr).unwrap();
        let remedies = ["apt-get install", "TABLEGEN_220_PREFIX = ", "default-features = false"];
        assert!(!output.status.success() && remedies.iter().all(|it| text.contains(it)), "{text}");
        text
    };
    assert!(complaint().contains("which has no llvm-config"));

    let program = prefix.path().join("bin/llvm-config");
    fs::create_dir(prefix.path().join("bin")).unwrap();
    for (version, expected) in
        [("18.1.8", "which has LLVM 18.1.8"), ("22.1.0", "mlir-tblgen is missing")]
    {
        fs::write(&program, format!("#!/bin/sh\necho {version}\n")).unwrap();
        fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).unwrap();
        assert!(complaint().contains(expected), "{}", complaint());
    }
}
