//! Where jobs are kept: a SQL queue on SQLite or PostgreSQL, and blobs on a local disk or S3.
//!
//! It knows nothing of classifiers: a job's description and outcome are opaque text, and its blobs are bytes.

mod answers;
mod answers_record;
mod api_keys;
mod blobs;
mod database;
mod disk;
mod error;
mod files;
mod leases;
mod migrations;
mod outbox;
mod presence;
mod queue;
mod record;
mod uploads;
mod vector_keys;
mod worker_encoders;

pub use answers::AnswersChange;
pub use answers_record::AnswersRecord;
pub use api_keys::KeyRecord;
pub use blobs::Blobs;
pub use database::Database;
pub use error::{Error, Result};
pub use files::{Draft, DueFile, FileKey, NewFile};
pub use leases::{Claim, Ending, Lease};
pub use outbox::{DueEvent, Verdict};
pub use presence::Presence;
pub use queue::{Backlog, NewJob, QueueLimits};
pub use record::{Delivery, DeliveryStatus, JobRecord, Lane, Status};
pub use vector_keys::VectorPlace;
