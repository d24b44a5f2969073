//! Adapters: a name for a run of jobs, each of which also learns from the documents and answers before it.
//!
//! A version's model is a function of its `recipe`, so any process may fit it, at any time and more than once. Only a
//! few are stored, in the adapter's own folder. They alone hold anything of more than one job: a job's own files keep
//! to its own documents.

mod fitting;
mod joining;
mod naming;
mod recipe;
mod running;
mod serving;
mod versions;
mod view;

pub use self::joining::Precedent;
pub use self::view::{Adapter, AdapterPage, AdapterVersion};
