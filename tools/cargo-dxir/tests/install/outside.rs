//! A user's crate outside the checkout, and the commands that they run in it.

use crate::sources::{OUTSIDE, PATCH};
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};
use support::{Project, Run};

/// Cargo gives the tests these, from the checkout's `.cargo/config.toml`.
const PREFIXES: [&str; 3] = ["MLIR_SYS_220_PREFIX", "TABLEGEN_220_PREFIX", "LLVM_SYS_221_PREFIX"];

pub struct Outside(Project);

#[derive(Clone, Copy, PartialEq)]
pub enum Llvm {
    /// By the project's own `.cargo/config.toml`.
    Configured,
    /// The variables name no directory, and the `PATH` has only what links a Rust program.
    OutOfReach,
}

impl Outside {
    pub fn new(name: &str, dependencies: &str) -> Self {
        let _ = fs::remove_dir_all(OUTSIDE.join(name));
        let project = Project::at(OUTSIDE.join(name), "2024", dependencies);
        let settings = PREFIXES.map(|name| format!("{name} = {:?}\n", env::var(name).unwrap()));
        project.write(".cargo/config.toml", &format!("[env]\n{}", settings.concat()));
        Self(project)
    }

    pub fn with_packages(self) -> Self {
        self.edit(".cargo/config.toml", |text| text + &PATCH);
        self
    }

    pub fn prebuild(&self, variables: &[(&str, &str)]) -> Run {
        self.start(env!("CARGO_BIN_EXE_cargo-dxir"), &["dxir", "prebuild"], variables)
    }

    pub fn cargo(&self, llvm: Llvm, arguments: &[&str], variables: &[(&str, &str)]) -> Run {
        let mut variables = variables.to_vec();
        let tools = self.folder.join("tools");
        if llvm == Llvm::OutOfReach {
            fs::create_dir_all(&tools).unwrap();
            let own = Path::new(env!("CARGO")).parent().map(PathBuf::from);
            let path: Vec<_> = own.into_iter().chain(env::split_paths(env!("PATH"))).collect();
            for name in ["rustc", "rustdoc", "cc", "as", "ar", "ld"] {
                let tool = path.iter().map(|it| it.join(name)).find(|it| it.exists());
                let _ = std::os::unix::fs::symlink(tool.expect(name), tools.join(name));
            }
            variables.extend(PREFIXES.map(|name| (name, "/nonexistent")));
            variables.push(("PATH", tools.to_str().unwrap()));
        }
        self.start(env!("CARGO"), arguments, &variables)
    }

    fn start(&self, program: &str, arguments: &[&str], variables: &[(&str, &str)]) -> Run {
        let mut command = self.command(program);
        let command = PREFIXES.into_iter().fold(&mut command, Command::env_remove);
        Run::of(command.args(arguments).envs(variables.iter().copied()))
    }
}

impl Deref for Outside {
    type Target = Project;

    fn deref(&self) -> &Project {
        &self.0
    }
}
