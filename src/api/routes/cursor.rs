//! Where the next page of results starts. It stays on its revision, so answers given meanwhile move no row.

use crate::api::problem::{Code, Problem};
use crate::jobs;

#[derive(Clone, Copy)]
pub struct Cursor {
    pub row: usize,
    pub revision: u64,
    /// How many the job had. A cursor of release 0.1.0 is a row alone.
    documents: Option<usize>,
}

impl Cursor {
    /// A `stated` revision must be the cursor's own.
    pub fn read(text: &str, stated: Option<u64>) -> Result<Self, Problem> {
        let cursor = match Vec::from_iter(text.split('.').map(str::parse::<usize>))[..] {
            [Ok(row)] => Some(Self { row, revision: 0, documents: None }),
            [Ok(row), Ok(revision), Ok(count)] => Some(Self { row, revision: revision as u64, documents: Some(count) }),
            _ => None,
        };
        let is_on_it = |cursor: &Self| stated.is_none_or(|revision| revision == cursor.revision);
        cursor.filter(is_on_it).ok_or_else(|| jobs::Error::InvalidCursor.into())
    }

    /// Erasing a document moves the rows after it, so that going on could skip one.
    pub fn row_among(self, documents: usize) -> Result<usize, Problem> {
        let detail = "a document was erased since the page that gave this `cursor`; start again without it";
        let is_unmoved = self.documents.is_none_or(|then| then == documents);
        if is_unmoved { Ok(self.row) } else { Err(Code::InvalidParameter.because(detail)) }
    }

    /// For a page's `next`.
    pub fn write(row: usize, revision: u64, documents: usize) -> String {
        format!("{row}.{revision}.{documents}")
    }
}
