//! Runs a function as often as its input asks, and times each run.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use std::hint::black_box;
use std::time::{Duration, Instant};

/// Why a message cannot be carried out.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("there is no module `{0}`")]
    Module(String),
    #[error("the module has no function `{0}`")]
    Function(String),
    #[error("the input is malformed: {0}")]
    Input(#[from] serde_json::Error),
    #[error("the function panicked: {0}")]
    Panic(String),
}

pub type Result = std::result::Result<Evaluation, Error>;

/// What a function gave, and how long each run took.
#[derive(Serialize)]
pub struct Evaluation {
    output: Box<RawValue>,
    timings: Vec<Timing>,
}

#[derive(Serialize)]
struct Timing {
    name: &'static str,
    nanoseconds: u64,
}

#[derive(Default, Deserialize)]
struct Runs {
    min_runs: usize,
    min_seconds: f64,
}

/// A request to evaluate a function.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub function: &'a str,
    /// Its input, as JSON.
    pub input: &'a str,
}

impl Call<'_> {
    pub fn input<T: DeserializeOwned>(self) -> serde_json::Result<T> {
        serde_json::from_str(self.input)
    }

    /// The answer of a module that has no such function.
    pub fn unknown(self) -> Result {
        Err(Error::Function(self.function.into()))
    }

    /// Hands the call to `eval`. An input whose sizes disagree makes that panic.
    pub fn guarded(self, eval: fn(Call) -> Result) -> Result {
        std::panic::catch_unwind(|| eval(self)).unwrap_or_else(|payload| {
            let text = payload.downcast_ref::<String>().map(String::as_str);
            Err(Error::Panic(text.or(payload.downcast_ref().copied()).unwrap_or("").into()))
        })
    }

    /// Times `run`, whose result is the output.
    pub fn time<T: Serialize>(self, run: impl Fn() -> T) -> Result {
        self.time_as(run, |output| output)
    }

    /// Times `run`, and then has `encode` make the output of its last result.
    pub fn time_as<T, U: Serialize>(self, run: impl Fn() -> T, encode: impl Fn(T) -> U) -> Result {
        // The input of `hello` is a bare number, which asks for one run.
        let runs: Runs = self.input().unwrap_or_default();
        let (mut timings, mut total, mut result) = (Vec::new(), Duration::ZERO, None);
        while timings.len() < runs.min_runs.max(1) || total.as_secs_f64() < runs.min_seconds {
            // Freeing the last result is part of a run, as it is for the C++ tools.
            let start = Instant::now();
            drop(result.take());
            result = Some(black_box(black_box(&run)()));
            let elapsed = start.elapsed();
            total += elapsed;
            timings.push(Timing { name: "evaluate", nanoseconds: elapsed.as_nanos() as u64 });
        }
        Ok(Evaluation { output: to_raw_value(&result.map(encode))?, timings })
    }
}
