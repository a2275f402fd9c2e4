//! One JSON message to a line, each answered by one.

use crate::evals;
use crate::timing::{Call, Error, Evaluation};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use std::io::{self, BufRead, BufWriter, Write};

#[derive(Deserialize)]
struct Message<'a> {
    id: u64,
    kind: String,
    #[serde(default)]
    module: String,
    #[serde(default)]
    function: String,
    #[serde(borrow)]
    input: Option<&'a RawValue>,
}

#[derive(Default, Serialize)]
struct Response {
    id: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    success: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
    #[serde(flatten)]
    evaluation: Option<Evaluation>,
}

/// Answers each message until there are no more.
///
/// # Errors
///
/// If a line is no message. A message that cannot be carried out is answered with its error.
pub fn serve(messages: impl BufRead, responses: impl Write) -> io::Result<()> {
    let mut responses = BufWriter::new(responses);
    for line in messages.lines() {
        serde_json::to_writer(&mut responses, &answer(&serde_json::from_str(&line?)?))?;
        writeln!(responses)?;
        responses.flush()?;
    }
    Ok(())
}

fn answer(message: &Message) -> Response {
    let bare = Response { id: message.id, ..Response::default() };
    let eval = evals::find(&message.module).ok_or_else(|| Error::Module(message.module.clone()));
    let call = Call { function: &message.function, input: message.input.map_or("", RawValue::get) };
    let outcome = match message.kind.as_str() {
        "start" => return Response { tool: Some("dxir"), ..bare },
        "define" => eval.map(|_| None),
        "evaluate" => eval.and_then(|eval| call.guarded(eval)).map(Some),
        _ => return bare,
    };
    match outcome {
        Ok(evaluation) => Response { success: Some(true), evaluation, ..bare },
        Err(error) => Response { success: Some(false), error: Some(error.to_string()), ..bare },
    }
}
