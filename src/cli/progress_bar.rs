//! A job's progress on standard error, drawn only if that is a terminal.

use std::io::{IsTerminal, Read};
use std::time::Duration;

use indicatif::{HumanDuration, ProgressFinish, ProgressState, ProgressStyle};

use crate::progress::Progress;

const STEPS: u64 = 10_000;

pub struct ProgressBar(indicatif::ProgressBar);

impl ProgressBar {
    pub fn start() -> Self {
        let style = ProgressStyle::with_template("{spinner} {msg:24!} [{bar:30}] {percent:>3}% {elapsed}{left}");
        let style = style.expect("the template is valid").progress_chars("=> ").with_key("left", time_left);
        let bar = indicatif::ProgressBar::new(STEPS).with_style(style).with_finish(ProgressFinish::AndClear);
        if std::io::stderr().is_terminal() {
            bar.enable_steady_tick(Duration::from_millis(100));
        }
        Self(bar)
    }

    /// Follows the reading of a file.
    pub fn reading<R: Read>(&self, file: R, length: Option<u64>) -> impl Read + use<R> {
        self.0.set_message("reading");
        self.0.set_position(0);
        self.0.set_length(length.unwrap_or(u64::MAX));
        self.0.wrap_read(file)
    }

    pub fn show(&self, step: &str, fraction: f32) {
        self.0.set_length(STEPS);
        self.0.set_position((fraction * STEPS as f32) as u64);
        // One step's pace says nothing of the next one's.
        if self.0.message() != step {
            self.0.set_message(step.to_owned());
            self.0.reset_eta();
        }
    }

    /// Makes way for output.
    pub fn clear(&self) {
        self.0.finish_and_clear();
    }
}

/// Nothing, until the step has a pace.
fn time_left(state: &ProgressState, out: &mut dyn std::fmt::Write) {
    if state.len() != Some(u64::MAX) && state.eta() >= Duration::from_secs(1) {
        write!(out, ", about {} left", HumanDuration(state.eta())).ok();
    }
}

impl Progress for ProgressBar {
    fn step(&self, name: &'static str, fraction: f32) {
        self.show(name, fraction);
    }

    fn is_canceled(&self) -> bool {
        false
    }
}
