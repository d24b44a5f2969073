//! Where jobs are kept: a SQL queue on SQLite or PostgreSQL, and blobs on a local disk or S3.
//!
//! It knows nothing of classifiers: a job's description and outcome are opaque text, and its blobs are bytes.

mod adapter_models;
mod adapters;
mod answers;
mod answers_record;
mod api_keys;
mod blobs;
mod database;
mod disk;
mod erasures;
mod error;
mod files;
mod leases;
mod migrations;
mod outbox;
mod presence;
mod queue;
mod record;
mod upkeep;
mod uploads;
mod vector_keys;
mod worker_encoders;

pub use adapter_models::{Counts, ModelRecord};
pub use adapters::AdapterRecord;
pub use answers::AnswersChange;
pub use answers_record::AnswersRecord;
pub use api_keys::KeyRecord;
pub use blobs::Blobs;
pub use database::Database;
pub use erasures::Rewritten;
pub use error::{Error, Result};
pub use files::{Draft, DueFile, FileKey, NewFile};
pub use leases::{Claim, Ending, Lease};
pub use outbox::{DueEvent, Verdict};
pub use presence::Presence;
pub use queue::{Backlog, NewJob, QueueLimits};
pub use record::{BATCH, Delivery, DeliveryStatus, JobRecord, Lane, Status};
pub use upkeep::{UPKEEP_TERM, Upkeep};
pub use vector_keys::VectorPlace;
