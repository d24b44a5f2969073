//! The integration tests, linked as one binary to keep builds fast.

mod adapters;
mod api;
mod back_end;
mod command_line;
mod defaults;
mod encoder;
mod inputs;
mod job_life;
mod layers;
mod methods;
mod output_files;
mod server;
mod source_documents;
mod store;
mod stored_formats;

/// Those of a batch in which the black box answered every document.
fn original_labels(results: &relabel::adapt::Results) -> Vec<u32> {
    results.original_labels.iter().map(|label| label.unwrap()).collect()
}
