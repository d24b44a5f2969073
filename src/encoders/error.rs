//! Why an encoder could not be used. Each message is fit to show to the caller.

use crate::adapt;
use crate::progress::Canceled;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("no `encoder` is configured under the name {name:?}; use one of: {known}")]
    Unknown { name: String, known: String },
    #[error("the encoder `{name}` is not available: {reason}")]
    Unavailable { name: String, reason: String },
    #[error(
        "the encoder `{0}` no longer has the files and settings that this job learned from; restore them, or run the \
         job again"
    )]
    Replaced(String),
    #[error(transparent)]
    Adapt(#[from] adapt::Error),
}

impl From<Canceled> for Error {
    fn from(canceled: Canceled) -> Self {
        Self::Adapt(canceled.into())
    }
}
