//! The formats in which a job's batch, results, report and model are kept. Each encoder gives a file in pieces.
//!
//! Each format has a file here, with its own version and its own types, and lies in the one `container`.

mod batch;
mod columns;
mod container;
mod error;
mod model;
mod open;
mod own_table;
mod report;
mod results;
mod upload;
mod v1;
mod vectors;

pub use batch::{decode_batch, encode_batch, read_content};
pub use error::Error;
pub use model::{decode_corrections, decode_model, encode_corrections, encode_model};
pub(super) use own_table::Run;
pub use own_table::StoredTable;
pub use report::{decode_report, encode_report};
pub use results::{decode_results, encode_results};
pub use upload::{UploadKind, encode_upload, read_upload};
pub use vectors::{Vectors, bytes_of_vectors, decode_vectors, encode_vectors, read_vectors};
