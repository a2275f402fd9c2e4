//! Commands that have ended.

use std::process::{Command, Output};

/// How a command ended, and what it printed.
#[derive(Debug)]
#[allow(missing_docs, reason = "as in `std::process::Output`")]
pub struct Run {
    pub succeeded: bool,
    pub stdout: String,
    pub stderr: String,
    /// The command and its exit status.
    ending: String,
}

impl Run {
    /// Runs `command` to its end.
    pub fn of(command: &mut Command) -> Self {
        let Output { status, stdout, stderr } = command.output().unwrap();
        let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self {
            succeeded: status.success(),
            stdout,
            stderr,
            ending: format!("{command:?}: {status}"),
        }
    }

    /// What it printed, if it succeeded.
    #[track_caller]
    pub fn output(self) -> String {
        assert!(self.succeeded, "{}\n{}{}", self.ending, self.stdout, self.stderr);
        self.stdout
    }

    /// What it printed, if it succeeded with no warning.
    #[track_caller]
    pub fn passed(self) -> String {
        assert!(self.stderr.is_empty(), "{}{}", self.stdout, self.stderr);
        self.output()
    }

    /// Its errors, if it failed.
    #[track_caller]
    pub fn failed(self) -> String {
        assert!(!self.succeeded, "{self:?}");
        self.stderr
    }
}
