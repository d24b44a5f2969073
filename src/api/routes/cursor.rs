//! Where the next page of results starts. It stays on its revision, so answers given meanwhile move no row.

use crate::api::problem::Problem;
use crate::jobs;

#[derive(Clone, Copy)]
pub struct Cursor {
    pub row: usize,
    pub revision: u64,
}

impl Cursor {
    /// A `stated` revision must be the cursor's own.
    pub fn read(text: &str, stated: Option<u64>) -> Result<Self, Problem> {
        let (row, revision) = text.split_once('.').unwrap_or((text, "0"));
        let cursor = row.parse().ok().zip(revision.parse().ok()).map(|(row, revision)| Self { row, revision });
        let is_on_it = |cursor: &Self| stated.is_none_or(|revision| revision == cursor.revision);
        cursor.filter(is_on_it).ok_or_else(|| jobs::Error::InvalidCursor.into())
    }
}

impl std::fmt::Display for Cursor {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self.revision {
            0 => write!(formatter, "{}", self.row),
            revision => write!(formatter, "{}.{revision}", self.row),
        }
    }
}
