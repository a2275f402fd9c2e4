//! Another framework, in a child process that waits for its turns.
//!
//! Its arguments are the name of a case and a folder with `state.safetensors` and `batch.safetensors`.
//! It prints its version, and then answers each line of its input with a line of numbers:
//!
//! | request | answer |
//! |---|---|
//! | `steps N` | the seconds that so many steps took, and the loss before the last |
//! | `compare`, of PyTorch | the greatest error of the gradient in the state file, after one step of both |
//! | `save`, of PyTorch | 0, once it has put its own state in that file |

use crate::Result;
use harness::child::Child;
use std::path::Path;
use std::process::Command;
use std::{env, time::Duration};

pub const PYTORCH: &str = "PyTorch";
pub const ALL: [&str; 3] = [PYTORCH, "JAX", "candle"];

pub struct Peer {
    pub name: &'static str,
    pub version: String,
    child: Child,
}

impl Peer {
    /// `PEERS_PYTHON` names the interpreter, and `CANDLE_PEER` the binary of `candle/`.
    pub fn start(name: &'static str, case: &str, folder: &Path) -> Result<Self> {
        let program =
            |variable, default: &str| Command::new(env::var_os(variable).unwrap_or(default.into()));
        let mut command = match name {
            "candle" => program("CANDLE_PEER", "candle-peer"),
            _ => {
                let mut python = program("PEERS_PYTHON", "python3");
                python.arg(format!(
                    "{}/train_{}.py",
                    env!("CARGO_MANIFEST_DIR"),
                    name.to_lowercase()
                ));
                python
            }
        };
        // Otherwise glibc gives each freed tensor back to the system, which slows a step up to fourfold.
        command.env("MALLOC_MMAP_THRESHOLD_", (32 << 20).to_string());
        command.env("MALLOC_TRIM_THRESHOLD_", (1 << 30).to_string());
        let started = Child::start(command.arg(case).arg(folder));
        let (child, version) = started.map_err(|error| format!("cannot start {name}: {error}"))?;
        Ok(Self { name, version, child })
    }

    /// How long so many steps take by the child's clock, and the loss before the last.
    pub fn steps(&mut self, count: u64) -> Result<(Duration, f64)> {
        let [seconds, loss] = self.ask(&format!("steps {count}"))?;
        Ok((Duration::from_secs_f64(seconds), loss))
    }

    pub fn ask<const N: usize>(&mut self, request: &str) -> Result<[f64; N]> {
        let answer =
            self.child.send(format!("{request}\n").as_bytes()).and_then(|()| self.child.answer());
        Ok(answer.map_err(|error| format!("{} failed: {error}", self.name))?)
    }
}
