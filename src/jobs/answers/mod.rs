//! A person's answers on a job: stored at once, then learned into a new revision of its outputs.
//!
//! The `history` in the database is the only truth. A revision is a function of it and of revision 0, so any process
//! may learn one, at any time and more than once; its file only spares the others that work.

mod asking;
mod changes;
mod history;
mod learning;
mod relearning;
mod revisions;

pub(super) use self::history::{History, first_history};
pub(super) use self::relearning::{COPIES_WHILE_READING, Relearned};
