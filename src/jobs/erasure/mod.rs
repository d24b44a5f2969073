//! Erasing single documents. A request only stores their ids; then the job's files are written again without them.
//!
//! The other documents keep their results. Models are refitted, since no part of one can be told to be a document's.

mod requests;
mod rewriting;
