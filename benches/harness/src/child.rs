//! A peer in a process of its own, which waits for its turns.

use std::io::{self, BufRead, BufReader, Write};
use std::process::{self, ChildStdout, Command, Stdio};

/// A process that answers in lines.
pub struct Child {
    process: process::Child,
    replies: BufReader<ChildStdout>,
}

impl Child {
    /// Starts one, and gives its first line too, which is its version.
    pub fn start(command: &mut Command) -> io::Result<(Self, String)> {
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let replies = BufReader::new(process.stdout.take().expect("it is piped"));
        let mut child = Self { process, replies };
        let version = child.reply()?;
        Ok((child, version))
    }

    /// Writes to its input.
    pub fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.process.stdin.as_mut().expect("it is piped").write_all(bytes)
    }

    /// Its next line, which must be of numbers.
    pub fn numbers(&mut self) -> io::Result<Vec<f64>> {
        let reply = self.reply()?;
        let numbers = reply.split(' ').map(str::parse).collect::<Result<_, _>>();
        numbers.map_err(|_| io::Error::other(format!("it answers `{reply}`")))
    }

    /// The same, of exactly `N`.
    pub fn answer<const N: usize>(&mut self) -> io::Result<[f64; N]> {
        self.numbers()?.try_into().map_err(|all| io::Error::other(format!("it answers {all:?}")))
    }

    fn reply(&mut self) -> io::Result<String> {
        (&mut self.replies).lines().next().unwrap_or(Err(io::Error::other("it ended early")))
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        let _ = self.process.wait();
    }
}
