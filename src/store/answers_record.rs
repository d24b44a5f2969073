//! How far a job's results have followed its answers.

use sqlx::Row;
use sqlx::any::AnyRow;

use super::Result;

pub(super) const ANSWER_COLUMNS: &str = "stored_revision, learned_revision, stored_answers, learned_answers, \
    revision_outcome, revision_file, learning_error";

#[derive(Debug, Clone, Default, PartialEq)]
pub struct AnswersRecord {
    pub stored_revision: u64,
    pub learned_revision: u64,
    pub stored: u64,
    pub learned: u64,
    /// Of the learned revision, unless that is 0.
    pub outcome: Option<String>,
    pub file: Option<String>,
    pub error: Option<String>,
}

impl AnswersRecord {
    pub fn is_learning(&self) -> bool {
        self.learned_revision < self.stored_revision
    }

    /// From the columns of [`ANSWER_COLUMNS`], which are null for a job that has no row.
    pub(super) fn read(row: &AnyRow) -> Result<Option<Self>> {
        let Some(stored_revision) = row.try_get::<Option<i64>, _>("stored_revision")? else { return Ok(None) };
        let count = |column| row.try_get::<i64, _>(column).map(|count| count as u64);
        Ok(Some(Self {
            stored_revision: stored_revision as u64,
            learned_revision: count("learned_revision")?,
            stored: count("stored_answers")?,
            learned: count("learned_answers")?,
            outcome: row.try_get("revision_outcome")?,
            file: row.try_get("revision_file")?,
            error: row.try_get("learning_error")?,
        }))
    }
}
