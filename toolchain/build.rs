//! Checks for LLVM and MLIR as the crates of bindings will look for them, whose own errors name no
//! remedy. This has no dependencies, and the dialect's build script waits for it, so cargo runs it
//! ahead of theirs.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, iter};

const VERSION: &str = "22";

/// The variable of each crate of bindings, and whether it also tries `llvm-config-22`.
const VARIABLES: [(&str, bool); 3] =
    [("MLIR_SYS_220_PREFIX", false), ("TABLEGEN_220_PREFIX", false), ("LLVM_SYS_221_PREFIX", true)];

const PACKAGES: &str = "g++ libmlir-22-dev mlir-22-tools llvm-22-dev clang-22 libclang-22-dev \
    libpolly-22-dev libzstd-dev zlib1g-dev libxml2-dev";

fn main() -> ExitCode {
    VARIABLES.iter().for_each(|(name, _)| println!("cargo::rerun-if-env-changed={name}"));
    match check() {
        Ok(prefix) => {
            println!("cargo::rustc-env=DXIR_LLVM_PREFIX={}", prefix.display());
            ExitCode::SUCCESS
        }
        Err(problem) => {
            eprintln!("{}", advice(&problem));
            ExitCode::FAILURE
        }
    }
}

/// What a program prints, if it runs and succeeds.
fn ask(program: impl AsRef<OsStr>, arguments: &[&str]) -> Option<String> {
    let output = Command::new(program).args(arguments).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

/// The `llvm-config` that a crate of bindings will take, if its version is right.
fn llvm_config((variable, tries_suffix): (&str, bool)) -> Result<PathBuf, String> {
    let prefix = env::var_os(variable).map(PathBuf::from);
    let directory = prefix.as_ref().map(|prefix| prefix.join("bin")).unwrap_or_default();
    let suffixed = tries_suffix.then(|| format!("llvm-config-{VERSION}"));
    let programs = suffixed.into_iter().chain(iter::once("llvm-config".into()));
    let found = programs.map(|name| directory.join(name)).find_map(|program| {
        let version = ask(&program, &["--version"])?;
        Some((program, version))
    });
    let place = match prefix {
        Some(prefix) => format!("{variable} is {}, which", prefix.display()),
        None => format!("{variable} is not set, and the PATH"),
    };
    match found {
        Some((program, version)) if version.split('.').next() == Some(VERSION) => Ok(program),
        Some((_, version)) => Err(format!("{place} has LLVM {version}")),
        None => Err(format!("{place} has no llvm-config")),
    }
}

fn check() -> Result<PathBuf, String> {
    let [mlir, tablegen, llvm] = VARIABLES.map(llvm_config);
    let (program, ..) = (mlir?, tablegen?, llvm?);
    let [prefix, include, lib] = ["--prefix", "--includedir", "--libdir"]
        .map(|flag| PathBuf::from(ask(&program, &[flag]).unwrap_or_default()));
    let files =
        [prefix.join("bin/mlir-tblgen"), include.join("mlir-c/IR.h"), lib.join("libMLIRCAPIIR.a")];
    if let Some(file) = files.iter().find(|file| !file.exists()) {
        return Err(format!("MLIR is not all there: {} is missing", file.display()));
    }
    ask(&program, &["--link-static", "--ignore-libllvm", "--libnames"])
        .ok_or_else(|| format!("{} lacks some of LLVM's static libraries", lib.display()))?;
    Ok(prefix)
}

fn advice(problem: &str) -> String {
    let usual = format!("/usr/lib/llvm-{VERSION}");
    let found = ask(format!("llvm-config-{VERSION}"), &["--prefix"]).unwrap_or(usual);
    let state = if Path::new(&found).is_dir() { "" } else { ", or wherever they then are" };
    let settings: String = VARIABLES.map(|(name, _)| format!("    {name} = {found:?}\n")).concat();
    format!(
        "DXIR's compiler needs LLVM and MLIR {VERSION}, but {problem}.

1. Install them, with headers and static libraries. On Debian and Ubuntu (see apt.llvm.org):

    sudo apt-get install {PACKAGES}

2. Add this to .cargo/config.toml in your project{state}:

    [env]
{settings}
A crate with prebuilt derivatives needs neither: give `dxir` `default-features = false`.
`cargo tree -e features -i dxir` shows what turns its feature `compiler` on."
    )
}
