//! Carries the log to standard error on a thread of its own, so that a log that cannot be written stops nothing.
//!
//! Lines that find the queue full, or that standard error refuses, are dropped and counted.

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::sync::mpsc::{self, SyncSender};
use std::time::{Duration, Instant};

/// A few megabytes.
const QUEUED_LINES: usize = 8192;
const FLUSH_WITHIN: Duration = Duration::from_secs(1);

enum Message {
    Line(Vec<u8>),
    /// Dropped when all before it is written.
    Flush {
        _done: mpsc::Sender<()>,
    },
}

/// Each `write` is one whole line.
#[derive(Clone)]
pub struct LogWriter(SyncSender<Message>);

impl LogWriter {
    pub fn start() -> io::Result<Self> {
        // Its own descriptor, so that it never blocks while it holds the lock of `io::stderr`.
        let mut log = File::from(io::stderr().as_fd().try_clone_to_owned()?);
        let (sender, messages) = mpsc::sync_channel(QUEUED_LINES);
        std::thread::Builder::new().name("log".into()).spawn(move || {
            for message in messages {
                if matches!(&message, Message::Line(line) if log.write_all(line).is_err()) {
                    count_dropped();
                }
            }
        })?;
        Ok(Self(sender))
    }

    /// Waits a moment for the queued lines, before the process ends.
    pub fn finish(self) {
        let deadline = Instant::now() + FLUSH_WITHIN;
        let (done, written) = mpsc::channel();
        while self.0.try_send(Message::Flush { _done: done.clone() }).is_err() && Instant::now() < deadline {
            std::thread::sleep(FLUSH_WITHIN / 100);
        }
        drop(done);
        written.recv_timeout(deadline.saturating_duration_since(Instant::now())).ok();
    }
}

impl Write for LogWriter {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        if self.0.try_send(Message::Line(line.to_vec())).is_err() {
            count_dropped();
        }
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn count_dropped() {
    metrics::counter!("relabel_log_lines_dropped_total").increment(1);
}
