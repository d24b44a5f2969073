//! How large a batch may be, and the refusal for each way of being larger.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Error;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    /// A body, after decompression.
    pub body_bytes: u64,
    /// Documents in each list of a request.
    pub documents: usize,
    pub document_bytes: usize,
    pub classes: usize,
    /// Documents times classes times black boxes.
    pub scores: u64,
    /// JSON lists and objects within one another.
    pub nesting: usize,
    #[serde(skip)]
    pub memory: Meter,
}

/// Is asked before reading takes more memory. By default it grants all.
#[derive(Clone, Default)]
pub struct Meter(Option<Arc<dyn Fn(u64) -> bool + Send + Sync>>);

impl Meter {
    /// `grant` hears how many more bytes are wanted, from any thread, and may block until there is room for them.
    pub fn new(grant: impl Fn(u64) -> bool + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(grant)))
    }

    pub(super) fn take(&self, bytes: u64) -> Result<(), Error> {
        match &self.0 {
            Some(grant) if bytes > 0 && !grant(bytes) => {
                Err(Error::body_too_large("there is not enough memory to read the input; split the batch"))
            }
            _ => Ok(()),
        }
    }
}

impl std::fmt::Debug for Meter {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("Meter")
    }
}

/// It is no part of the settings that limits are compared by.
impl PartialEq for Meter {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Meter {}

impl Default for Limits {
    fn default() -> Self {
        Self {
            body_bytes: 2 << 30,
            documents: 5_000_000,
            document_bytes: 4 << 20,
            classes: 2_000,
            scores: 200_000_000,
            nesting: 32,
            memory: Meter::default(),
        }
    }
}

impl Limits {
    pub(super) fn check_body(&self, bytes: u64) -> Result<(), Error> {
        within(bytes, self.body_bytes, |limit| {
            Error::body_too_large(format!(
                "the input is larger than {limit} bytes once decompressed (limits.body_bytes); split the batch"
            ))
        })
    }

    pub(super) fn check_documents(&self, count: usize) -> Result<(), Error> {
        within(count, self.documents, |limit| {
            Error::too_many_documents(format!(
                "there are more than {limit} documents (limits.documents); split the batch"
            ))
        })
    }

    pub(super) fn check_document(&self, bytes: usize) -> Result<(), Error> {
        within(bytes, self.document_bytes, |limit| {
            Error::document_too_large(format!("it is longer than {limit} bytes (limits.document_bytes); shorten it"))
        })
    }

    pub(super) fn check_classes(&self, count: usize) -> Result<(), Error> {
        within(count, self.classes, |limit| {
            Error::too_many_classes(format!(
                "there are more than {limit} classes (limits.classes); check that the labels and scores name classes"
            ))
        })
    }

    pub(super) fn check_scores(&self, count: u64) -> Result<(), Error> {
        within(count, self.scores, |limit| {
            Error::too_many_scores(format!(
                "documents times classes make more than {limit} scores (limits.scores); split the batch"
            ))
        })
    }

    pub(super) fn check_nesting(&self, depth: usize) -> Result<(), Error> {
        within(depth, self.nesting, |limit| {
            Error::nesting_too_deep(format!("lists and objects nest deeper than {limit} levels (limits.nesting)"))
        })
    }
}

fn within<T: PartialOrd>(amount: T, limit: T, refusal: impl FnOnce(T) -> Error) -> Result<(), Error> {
    if amount <= limit { Ok(()) } else { Err(refusal(limit)) }
}
