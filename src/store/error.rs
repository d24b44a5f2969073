//! What can go wrong below the store.

use std::error::Error as _;
use std::io::{self, ErrorKind};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("database: {0}")]
    Database(#[from] sqlx::Error),
    #[error("storage: {0}")]
    Blobs(#[from] object_store::Error),
    #[error("storage: {0}")]
    Io(#[from] io::Error),
    #[error("the tenant's files would take more than {quota} bytes")]
    OverQuota { quota: u64 },
    #[error("the file's job does not exist")]
    NoJob,
    /// It took so long that it was given up, or its name is taken.
    #[error("the file is not a draft of this process")]
    NoDraft,
    /// The settings name a store that cannot be used.
    #[error("{0}")]
    Unusable(String),
}

impl Error {
    /// A disk has no room left.
    pub fn is_full(&self) -> bool {
        const SQLITE_FULL: &str = "13";
        const POSTGRES_DISK_FULL: &str = "53100";
        let mut io_errors = std::iter::successors(self.source(), |&error| error.source())
            .filter_map(|error| error.downcast_ref::<io::Error>());
        matches!(self.database_code().as_deref(), Some(SQLITE_FULL | POSTGRES_DISK_FULL))
            || io_errors.any(|error| matches!(error.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded))
    }

    /// The blob does not exist, so asking again is of no use.
    pub fn is_missing(&self) -> bool {
        matches!(self, Self::Blobs(object_store::Error::NotFound { .. }))
    }

    /// The store answered, and would answer the same again.
    pub fn is_refusal(&self) -> bool {
        matches!(self, Self::OverQuota { .. } | Self::NoJob | Self::NoDraft)
    }

    pub(super) fn database_code(&self) -> Option<String> {
        match self {
            Self::Database(sqlx::Error::Database(error)) => error.code().map(Into::into),
            _ => None,
        }
    }
}
