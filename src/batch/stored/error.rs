//! Why a stored file cannot be read.

use crate::adapt::Unreadable;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("a stored file is damaged: its section `{0}` cannot be read")]
    Damaged(String),
    #[error("a stored file has format version {0}, which needs a later release of relabel")]
    TooNew(u32),
}

impl Error {
    pub(super) fn damaged(section: &str) -> Self {
        Self::Damaged(section.to_owned())
    }
}

impl From<Unreadable> for Error {
    fn from(Unreadable(name): Unreadable) -> Self {
        Self::Damaged(name)
    }
}
