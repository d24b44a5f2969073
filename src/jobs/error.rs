//! Why a call on [`super::Jobs`] was refused. Each message is fit to show to the caller.

use bytesize::ByteSize;

use super::Status;
use crate::batch::{self, stored};
use crate::{adapt, encoders, store};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("there is no such job; it may have been deleted")]
    NotFound,
    #[error(
        "there is no such upload; it is kept for an hour, or until a job made from it is deleted, so send it again"
    )]
    UploadNotFound,
    #[error("the job has results only once it has succeeded, and its status is {0}")]
    NotSucceeded(Status),
    #[error("only a failed or canceled job, or one with damaged results, can be retried, and this one's status is {0}")]
    NotRetryable(Status),
    #[error("the job cannot be canceled, because it has already {0}")]
    AlreadyFinished(Status),
    #[error("the job has no such `revision`; its newest is {newest}")]
    NoRevision { newest: u64 },
    #[error("this document has no answer to take back")]
    NoAnswer,
    #[error("{0}")]
    InvalidAnswers(batch::Error),
    #[error("a job takes {0} answers at most, replaced ones included; rerun it, and answer the new job")]
    TooManyAnswers(usize),
    #[error("no document has this id")]
    NoDocument,
    #[error("documents are being erased from the job; try again when its `erasure.pending` is 0")]
    Erasing,
    #[error("there is no such adapter; a job that is submitted with `adapter` makes one")]
    NoAdapter,
    #[error("the adapter has no version to predict with, until one of its jobs has succeeded")]
    NoVersion,
    #[error("`pinned` must be the `job` of one of the adapter's `versions`")]
    NotAVersion,
    #[error("the adapter's batches have {kind}, and this one has {sent}; send the same kind, or name another adapter")]
    AdapterMismatch { kind: String, sent: String },
    #[error("the adapter cannot be refitted without the erased documents: {0}")]
    RefitFailed(String),
    #[error("too many jobs are waiting; try again when some have finished")]
    QueueFull,
    #[error("this Idempotency-Key was used for a different request; send the same request, or use a new key")]
    IdempotencyMismatch,
    #[error("webhook_url {0}")]
    InvalidWebhook(String),
    #[error("{0}")]
    Unsolvable(String),
    #[error("{0}")]
    UnknownEncoder(String),
    #[error("{0}")]
    EncoderUnavailable(String),
    #[error("{0}")]
    EncoderReplaced(String),
    #[error("the job's {0} is damaged in storage; {advice}", advice = .0.advice())]
    Damaged(StoredPart),
    #[error("the cursor is not one that a page's `next` gave")]
    InvalidCursor,
    #[error("{0:?} is not a tenant's name: use 1 to 64 letters, digits, and `-`, `_`, `.` or `@`")]
    InvalidTenant(String),
    #[error(
        "this needs at least {} of memory, and the service may use {}; split the batch, or raise the setting jobs.memory",
        ByteSize(*needed), ByteSize(*available)
    )]
    TooLarge { needed: u64, available: u64 },
    #[error("the service has no memory free for this request now, or a document was being erased; send it again")]
    Busy,
    #[error(
        "this tenant's files may take {}, and there is no room for more; delete some jobs, or raise the setting \
         storage.quota",
        ByteSize(*quota)
    )]
    OverQuota { quota: u64 },
    #[error("the service's disk is full; delete some jobs or add space, then try again")]
    StorageFull,
    #[error("the service cannot reach its storage; try again shortly")]
    Unavailable(#[source] store::Error),
    /// At start-up, where the operator is the reader.
    #[error("cannot open the store: {0}")]
    Open(store::Error),
    #[error("{0}")]
    Internal(String),
}

/// What a job keeps in storage.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum StoredPart {
    Batch,
    /// Whatever was made from the batch.
    Output,
}

impl StoredPart {
    fn advice(self) -> &'static str {
        match self {
            Self::Batch => "restore its files from a backup, or send the batch again",
            Self::Output => "retry the job to rebuild it from the batch, or restore its files from a backup",
        }
    }
}

impl std::fmt::Display for StoredPart {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(if *self == Self::Batch { "batch" } else { "output" })
    }
}

impl Error {
    /// Damage is taken to be in an output, unless it is marked with this.
    pub fn in_batch(self) -> Self {
        if let Self::Damaged(_) = self { Self::Damaged(StoredPart::Batch) } else { self }
    }

    /// The operator hears of it too.
    pub(super) fn damaged(cause: impl std::fmt::Display) -> Self {
        metrics::counter!("relabel_damaged_reads_total").increment(1);
        tracing::error!(%cause, "a job's file is damaged");
        Self::Damaged(StoredPart::Output)
    }

    pub(super) fn internal(cause: impl ToString) -> Self {
        Self::Internal(cause.to_string())
    }
}

impl From<store::Error> for Error {
    fn from(error: store::Error) -> Self {
        match error {
            store::Error::OverQuota { quota } => Self::OverQuota { quota },
            store::Error::NoJob => Self::NotFound,
            error if error.is_full() => Self::StorageFull,
            error => Self::Unavailable(error),
        }
    }
}

impl From<adapt::Error> for Error {
    fn from(error: adapt::Error) -> Self {
        Self::Unsolvable(error.to_string())
    }
}

impl From<encoders::Error> for Error {
    fn from(error: encoders::Error) -> Self {
        let message = error.to_string();
        match error {
            encoders::Error::Unknown { .. } => Self::UnknownEncoder(message),
            encoders::Error::Unavailable { .. } => Self::EncoderUnavailable(message),
            encoders::Error::Replaced(_) => Self::EncoderReplaced(message),
            encoders::Error::Adapt(_) => Self::Unsolvable(message),
        }
    }
}

impl From<stored::Error> for Error {
    fn from(error: stored::Error) -> Self {
        match error {
            stored::Error::Damaged(_) => Self::damaged(error),
            stored::Error::TooNew(_) => Self::internal(error),
        }
    }
}
