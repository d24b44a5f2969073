//! The HTTP service. A handler extracts, calls one function, and responds; long work leaves the async threads.

mod access;
mod body;
mod connection;
mod download;
mod extract;
mod intake;
mod kept_upload;
mod multipart;
mod observe;
mod page;
mod parameters;
mod problem;
mod request_schema;
mod router;
mod routes;
mod series;
mod server;
mod spec;
mod upload;

use std::sync::Arc;

pub use problem::error_codes;
pub use server::{Server, StartError};
pub use spec::openapi_yaml;

use crate::jobs::Jobs;
use crate::settings::Settings;

/// What every handler can reach.
struct Service {
    jobs: Jobs,
    settings: Settings,
}

type State = axum::extract::State<Arc<Service>>;
