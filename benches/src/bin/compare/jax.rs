//! JAX, in a child process that waits for its turns. `jax_peer.py` describes the messages.

use dxir_benches::{Array, Call, Error, Outcome, Result};
use harness::child::Child;
use std::{env, io, process::Command, time::Duration};

pub struct Jax {
    pub version: String,
    child: Child,
}

fn failed(error: io::Error) -> Error {
    Error::Tool("JAX", error)
}

impl Jax {
    /// Starts the interpreter that `JAX_PYTHON` names, or else `python3`.
    pub fn start() -> Result<Self> {
        let mut python = Command::new(env::var_os("JAX_PYTHON").unwrap_or("python3".into()));
        python.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/jax_peer.py"));
        let (child, version) = Child::start(&mut python).map_err(failed)?;
        Ok(Self { version, child })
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
        Ok(Outcome { value, gradient: self.child.numbers().map_err(failed)? })
    }

    /// How long this many calls of the prepared program take, by the child's clock.
    pub fn time(&mut self, calls: u64) -> Result<Duration> {
        self.send(format!("time {calls}\n").as_bytes())?;
        self.number().map(Duration::from_secs_f64)
    }

    fn send(&mut self, bytes: &[u8]) -> Result {
        self.child.send(bytes).map_err(failed)
    }

    fn number(&mut self) -> Result<f64> {
        self.child.answer().map(|[number]| number).map_err(failed)
    }
}
