//! Why a pass or a pipeline stopped.

use crate::{Op, Position};

/// Why a pass or a pipeline stopped.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The IR is invalid, or asks for something that cannot be done.
    #[error("{message}")]
    Diagnostic {
        /// What is wrong.
        message: String,
        /// Where in the source, if the op at fault has a position.
        position: Option<Position>,
    },
    /// The text of a pipeline does not parse.
    #[error("invalid pass pipeline: {0}")]
    Pipeline(String),
}

/// The result of a pass.
pub type Result<T = ()> = std::result::Result<T, Error>;

impl Op {
    /// An error at this op's source position.
    pub fn error(self, message: impl Into<String>) -> Error {
        Error::Diagnostic { message: message.into(), position: self.loc().position() }
    }
}
