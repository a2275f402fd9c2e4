//! Compiles a program that uses `dxir`, without the cost of starting cargo on a new project.

use std::path::{Path, PathBuf};
use std::{env, fs, process::Command};

/// Compiles `source`, which is left under the target folder, and gives the binary.
pub fn build(name: &str, source: &str) -> PathBuf {
    let deps = env::current_exe().unwrap().with_file_name("");
    let is_dxir = |path: &PathBuf| {
        let name = path.file_name().unwrap().to_string_lossy();
        name.starts_with("libdxir-") && name.ends_with(".rlib")
    };
    let libraries = fs::read_dir(&deps).unwrap().map(|entry| entry.unwrap().path()).filter(is_dxir);
    let newest = libraries.max_by_key(|path| path.metadata().unwrap().modified().unwrap()).unwrap();

    let binary = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    fs::write(binary.with_extension("rs"), source).unwrap();
    let status = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()))
        .args(["--edition=2024", &format!("--extern=dxir={}", newest.display()), "-L"])
        .args([&deps, &binary.with_extension("rs"), Path::new("-o"), &binary])
        .status()
        .unwrap();
    assert!(status.success(), "{}.rs does not compile", binary.display());
    binary
}
