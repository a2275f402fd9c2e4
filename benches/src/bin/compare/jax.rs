//! JAX, in a child process that waits for its turns. `jax_peer.py` describes the messages.

use dxir_benches::{Array, Call, Error, Outcome, Result};
use std::io::{self, BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::{env, time::Duration};

pub struct Jax {
    pub version: String,
    child: Child,
    replies: BufReader<ChildStdout>,
}

fn failed(error: io::Error) -> Error {
    Error::Tool("JAX", error)
}

impl Jax {
    /// Starts the interpreter that `JAX_PYTHON` names, or else `python3`.
    pub fn start() -> Result<Self> {
        let mut child = Command::new(env::var_os("JAX_PYTHON").unwrap_or("python3".into()))
            .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/jax_peer.py"))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .map_err(failed)?;
        let replies = BufReader::new(child.stdout.take().expect("it is piped"));
        let mut jax = Self { version: String::new(), child, replies };
        jax.version = jax.reply()?;
        Ok(jax)
    }

    /// Has JAX compile one program for these inputs, and call it.
    pub fn prepare(
        &mut self,
        program: &str,
        call: Call,
        inputs: &[Array],
        counts: &[usize],
    ) -> Result<Outcome> {
        let transform = if call == Call::Grad { "grad" } else { "value_and_grad" };
        let sizes: String = inputs
            .iter()
            .map(|input| format!(" {}:{}", input.element, input.bytes.len()))
            .chain(counts.iter().map(|count| format!(" count:{count}")))
            .collect();
        self.send(format!("{transform} {program}{sizes}\n").as_bytes())?;
        inputs.iter().try_for_each(|input| self.send(input.bytes))?;
        let value = self.number()?;
        Ok(Outcome { value, gradient: self.reply()?.split(' ').map(parse).collect::<Result<_>>()? })
    }

    /// How long this many calls of the prepared program take, by the child's clock.
    pub fn time(&mut self, calls: u64) -> Result<Duration> {
        self.send(format!("time {calls}\n").as_bytes())?;
        self.number().map(Duration::from_secs_f64)
    }

    fn send(&mut self, bytes: &[u8]) -> Result {
        self.child.stdin.as_mut().expect("it is piped").write_all(bytes).map_err(failed)
    }

    fn reply(&mut self) -> Result<String> {
        let line = (&mut self.replies).lines().next();
        line.unwrap_or(Err(io::Error::other("Python ended early"))).map_err(failed)
    }

    fn number(&mut self) -> Result<f64> {
        parse(&self.reply()?)
    }
}

fn parse(number: &str) -> Result<f64> {
    number.parse().map_err(|error| failed(io::Error::other(error)))
}

impl Drop for Jax {
    fn drop(&mut self) {
        // Waiting closes the child's input, which ends it.
        let _ = self.child.wait();
    }
}
