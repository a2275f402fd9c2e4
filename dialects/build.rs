//! Generates the dialect's C++ from `ods/` and compiles it with the bridges in `bridge/`.

use std::{env, error::Error, path::PathBuf, process::Command};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=ods");
    println!("cargo::rerun-if-changed=bridge");
    let prefix = PathBuf::from(dxir_toolchain::PREFIX);
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let tblgen = prefix.join("bin/mlir-tblgen");

    for subject in ["dialect", "enum", "typedef", "op"] {
        for part in ["decls", "defs"] {
            let status = Command::new(&tblgen)
                .args([&format!("--gen-{subject}-{part}"), "ods/Dxir.td", "-Iods", "-I"])
                .arg(prefix.join("include"))
                .arg("-o")
                .arg(out.join(format!("{subject}-{part}.inc")))
                .status()
                .map_err(|error| format!("cannot run {}: {error}", tblgen.display()))?;
            if !status.success() {
                return Err(format!("mlir-tblgen --gen-{subject}-{part} failed").into());
            }
        }
    }

    cc::Build::new()
        .cpp(true)
        .std("c++17")
        .flag("-fno-exceptions")
        .define("NDEBUG", None)
        // The linker may take these copies of MLIR's inline functions for all of MLIR.
        .opt_level(1)
        .debug(false)
        .warnings(false)
        .include(prefix.join("include"))
        .include(&out)
        .files(["bridge/dialect.cpp", "bridge/registry.cpp"])
        .try_compile("dxir_bridge")?;
    Ok(())
}
