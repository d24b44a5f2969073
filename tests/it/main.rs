//! The integration tests, linked as one binary to keep builds fast.

mod api;
mod back_end;
mod command_line;
mod encoder;
mod inputs;
mod job_life;
mod layers;
mod methods;
mod server;
mod source_documents;
mod store;
mod stored_formats;
