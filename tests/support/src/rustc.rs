//! Compiles a program, without the cost of starting cargo on a new project.

use crate::Run;
use std::path::{Path, PathBuf};
use std::{env, fs, process::Command, sync::LazyLock};

/// The command that makes `binary` from the `.rs` file beside it.
pub fn command(binary: &Path) -> Command {
    let mut command = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()));
    command.arg("--edition=2024").arg(binary.with_extension("rs")).arg("-o").arg(binary);
    command
}

/// What `program` prints. It must build with no warning. Its source stays under `target/tmp`, by the test's name.
#[track_caller]
pub fn output_of(program: &str, flags: &[String]) -> String {
    let test = std::thread::current().name().unwrap_or_default().replace("::", "_");
    let binary = crate::project::own_target().join("tmp").join(format!("printed_{test}"));
    fs::write(binary.with_extension("rs"), program).unwrap();
    Run::of(command(&binary).arg("-Dwarnings").args(flags)).passed();
    Run::of(&mut Command::new(binary)).output()
}

/// The flags that give a crate `dxir`.
pub fn flags() -> [String; 2] {
    static LIBRARY: LazyLock<PathBuf> = LazyLock::new(newest_library);
    let folder = LIBRARY.with_file_name("");
    [format!("--extern=dxir={}", LIBRARY.display()), format!("-L{}", folder.display())]
}

/// The last build of `dxir` before this test's own, of those that have the features of the tests.
fn newest_library() -> PathBuf {
    let test = env::current_exe().unwrap();
    let (deps, built) =
        (test.with_file_name(""), |path: &PathBuf| path.metadata().unwrap().modified().unwrap());
    let is_dxir = |path: &PathBuf| {
        let name = path.file_name().unwrap().to_string_lossy();
        let hash = name.strip_prefix("libdxir-").and_then(|rest| rest.strip_suffix(".rlib"));
        let record =
            hash.map(|hash| deps.join(format!("../.fingerprint/dxir-{hash}/lib-dxir.json")));
        record.is_some_and(|it| fs::read_to_string(it).is_ok_and(|it| it.contains("dxir_gpu")))
    };
    let libraries = fs::read_dir(&deps).unwrap().map(|entry| entry.unwrap().path()).filter(is_dxir);
    libraries.filter(|path| built(path) <= built(&test)).max_by_key(built).unwrap()
}
