//! Builds by rustc alone, on the `dxir` of these tests. Cargo would build that again for each profile.

use std::ffi::OsStr;
use std::process::Command;
use support::{Run, with_usual_settings};

/// A library that uses a little of everything.
pub const SAMPLE: &str = include_str!("crates/sample.rs");

/// A user's files.
pub struct Folder(pub tempfile::TempDir);

impl Folder {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let folder = Self(tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap());
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    pub fn write(&self, name: &str, text: &str) {
        std::fs::write(self.0.path().join(name), text).unwrap();
    }

    /// A program that runs in it, with the words of `arguments`.
    pub fn command(&self, program: impl AsRef<OsStr>, arguments: &str) -> Command {
        let mut command = Command::new(program);
        with_usual_settings(&mut command).args(arguments.split_whitespace()).current_dir(&self.0);
        command
    }

    /// rustc or one of its kin, which finds `dxir` and the crates in the folder.
    pub fn compiler(&self, program: impl AsRef<OsStr>, arguments: &str) -> Command {
        let mut command = self.command(program, arguments);
        command.args(support::rustc::flags()).arg("-L.").env("DXIR_BUILD_CPU", "baseline");
        command.args((!arguments.contains("--edition")).then_some("--edition=2024"));
        command
    }

    pub fn rustc(&self, arguments: &str) -> Run {
        Run::of(&mut self.compiler("rustc", arguments))
    }

    /// Runs one of its programs, which may load its libraries and std's.
    pub fn run(&self, name: &str, arguments: &str) -> Run {
        let path = format!(".:{}", self.rustc("--print=target-libdir").passed().trim());
        Run::of(self.command(self.0.path().join(name), arguments).env("LD_LIBRARY_PATH", path))
    }
}
