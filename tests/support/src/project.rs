//! Builds by cargo.

use crate::Run;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// A user's crate.
pub struct Project {
    /// Where its manifest is.
    pub folder: PathBuf,
    edition: &'static str,
}

impl Project {
    /// A program that depends on the checkout.
    pub fn new(name: &str, main: &str) -> Self {
        let project = Self::at(own_target().join("tmp").join(name), "2021", &dependency("dxir"));
        project.write("src/main.rs", main);
        project
    }

    /// A crate with no source yet, and with the checkout's versions of other people's crates.
    pub fn at(folder: PathBuf, edition: &'static str, dependencies: &str) -> Self {
        let project = Self { folder, edition };
        project.write("Cargo.lock", include_str!("../../../Cargo.lock"));
        project.depend(dependencies);
        project
    }

    /// Writes its manifest, with these lines under `[dependencies]`.
    pub fn depend(&self, lines: &str) {
        let (name, edition) = (self.folder.file_name().unwrap(), self.edition);
        let package =
            format!("[package]\nname = {name:?}\nversion = '1.0.0'\nedition = '{edition}'");
        let rest = "[profile.dev]\ndebug = false\n[workspace]\n";
        self.write("Cargo.toml", &format!("{package}\n[dependencies]\n{lines}\n{rest}"));
    }

    /// A file that has the text is left alone, so that cargo builds nothing twice.
    pub fn write(&self, path: &str, text: &str) {
        let path = self.folder.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        if fs::read_to_string(&path).ok().as_deref() != Some(text) {
            fs::write(path, text).unwrap();
        }
    }

    /// Changes the text of a file.
    pub fn edit(&self, path: &str, change: impl FnOnce(String) -> String) {
        self.write(path, &change(fs::read_to_string(self.folder.join(path)).unwrap()));
    }

    /// Builds and runs it.
    pub fn run(&self, variables: &[(&str, &str)]) -> Run {
        Run::of(self.cargo("run").envs(variables.iter().copied()))
    }

    /// One of cargo's commands, which prints only warnings and errors.
    pub fn cargo(&self, command: &str) -> Command {
        let mut cargo = self.command(env!("CARGO"));
        cargo.args([command, "--quiet"]);
        cargo
    }

    /// A program that runs in it, and may start cargo.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        with_usual_settings(&mut command)
            .current_dir(&self.folder)
            .env("CARGO_TARGET_DIR", target())
            .env("CARGO_INCREMENTAL", "0")
            .env("CARGO_NET_OFFLINE", "true")
            .env("CARGO_TERM_COLOR", "never");
        command
    }
}

/// Where the running test was built.
pub(crate) fn own_target() -> PathBuf {
    env::current_exe().unwrap().ancestors().nth(3).unwrap().into()
}

/// Where all projects are built. It is trybuild's directory too, so the compiler is built once.
pub fn target() -> PathBuf {
    own_target().join("tests/trybuild")
}

/// The line of a manifest that depends on `dxir` under this name.
pub fn dependency(name: &str) -> String {
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap();
    format!("{name} = {{ package = 'dxir', path = {checkout:?} }}")
}

/// Keeps the variables of whoever runs the tests from a build.
pub fn with_usual_settings(command: &mut Command) -> &mut Command {
    let names = env::vars().map(|it| it.0).filter(|name| name.starts_with("DXIR_"));
    names.fold(command, Command::env_remove)
}
