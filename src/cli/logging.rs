//! The service's log, on standard error: text for a person at a terminal, JSON for a collector.

use std::io::{self, IsTerminal};

use tracing_subscriber::EnvFilter;

use super::Failure;
use super::log_writer::LogWriter;
use crate::settings::{Log, LogFormat};

pub fn start(settings: &Log) -> Result<LogWriter, Failure> {
    let filter =
        EnvFilter::try_new(&settings.filter).map_err(|error| Failure::usage(format!("log.filter: {error}")))?;
    let is_terminal = io::stderr().is_terminal();
    let writer = LogWriter::start()?;
    let lines = writer.clone();
    let log = tracing_subscriber::fmt().with_env_filter(filter).with_writer(move || lines.clone());
    match (settings.format, is_terminal) {
        (LogFormat::Text, _) | (LogFormat::Auto, true) => log.with_ansi(is_terminal).with_target(false).init(),
        (LogFormat::Json, _) | (LogFormat::Auto, false) => {
            log.json().flatten_event(true).with_current_span(false).init()
        }
    }
    // A panic's message can quote the text that it failed on, so only its place is logged.
    std::panic::set_hook(Box::new(|panic| {
        tracing::error!(location = panic.location().map(tracing::field::display), "panicked");
    }));
    Ok(writer)
}
