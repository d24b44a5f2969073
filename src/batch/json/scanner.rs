//! A window that slides over a stream of JSON. `serde_json` is several times as fast on a slice as on a reader, so
//! each value is parsed from the window, and again from a fuller one if it ran past the end.

use std::fmt::Display;
use std::io::{self, Read};

use super::recorder::record;
use super::repair::repair;
use crate::batch::tape::{Mark, Tape};
use crate::batch::{Error, Limits};

const BLOCK_BYTES: usize = 256 << 10;
/// A syntax error this near the end of the window may be a token that the window cut in two.
const LONGEST_TOKEN: usize = 16;

pub(super) struct Scanner<'a> {
    /// `None` once it has ended.
    stream: Option<&'a mut dyn Read>,
    buffer: Vec<u8>,
    start: usize,
    end: usize,
    /// The line that `counted` is on, and the bytes of that line before it.
    line: usize,
    column: usize,
    counted: usize,
    limits: &'a Limits,
}

impl<'a> Scanner<'a> {
    pub fn over_stream(stream: &'a mut dyn Read, limits: &'a Limits) -> Self {
        Self { stream: Some(stream), ..Self::over_bytes(&[], limits) }
    }

    pub fn over_bytes(json: &[u8], limits: &'a Limits) -> Self {
        let buffer = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json).to_vec();
        Self { stream: None, start: 0, end: buffer.len(), buffer, line: 1, column: 0, counted: 0, limits }
    }

    /// The line of the next byte.
    pub fn line(&mut self) -> usize {
        let passed = &self.buffer[self.counted..self.start];
        match memchr::memrchr(b'\n', passed) {
            Some(last) => {
                self.line += 1 + memchr::memchr_iter(b'\n', &passed[..last]).count();
                self.column = passed.len() - last - 1;
            }
            None => self.column += passed.len(),
        }
        self.counted = self.start;
        self.line
    }

    /// At least doubles the window, so that a long value is parsed only a few times.
    fn refill(&mut self) -> Result<(), Error> {
        self.line();
        self.buffer.copy_within(self.start..self.end, 0);
        (self.start, self.counted, self.end) = (0, 0, self.end - self.start);
        let wanted = self.end + self.end.max(BLOCK_BYTES);
        if self.buffer.len() < wanted {
            self.buffer.resize(wanted, 0);
        }
        while let Some(stream) = self.stream.as_mut().filter(|_| self.end < wanted) {
            match stream.read(&mut self.buffer[self.end..wanted]) {
                Ok(0) => self.stream = None,
                Ok(count) => self.end += count,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(())
    }

    /// The next byte that is not white space.
    pub fn peek(&mut self) -> Result<Option<u8>, Error> {
        let mut skipped = 0;
        loop {
            let window = &self.buffer[self.start..self.end];
            let rest = window.trim_ascii_start();
            skipped += window.len() - rest.len();
            self.start = self.end - rest.len();
            if !rest.is_empty() || self.stream.is_none() {
                return Ok(rest.first().copied());
            }
            self.limits.check_document(skipped).map_err(|error| error.at("a run of white space"))?;
            self.refill()?;
        }
    }

    /// Steps over `punctuation` if it comes next.
    pub fn eat(&mut self, punctuation: u8) -> Result<bool, Error> {
        let found = self.peek()? == Some(punctuation);
        self.start += usize::from(found);
        Ok(found)
    }

    pub fn expected(&mut self, what: &str) -> Error {
        if self.start == self.end {
            return self.syntax_error("the input ends too early; was it cut off?");
        }
        self.syntax_error(format_args!("expected {what}"))
    }

    fn syntax_error(&mut self, cause: impl Display) -> Error {
        let line = self.line();
        Error::malformed_json(format!("invalid JSON at line {line}, column {}: {cause}", self.column + 1))
    }

    /// Parses the next value, which lies `depth` levels deep, onto the tape.
    pub fn value(&mut self, depth: usize, tape: &mut Tape) -> Result<Mark, Error> {
        self.peek()?;
        let mark = tape.mark();
        loop {
            let window = &mut self.buffer[self.start..self.end];
            let more = self.stream.is_some();
            match record(window, self.limits.nesting.saturating_sub(depth), tape) {
                Ok(length) if length < window.len() || !more => {
                    self.limits.check_document(length)?;
                    self.start += length;
                    return Ok(mark);
                }
                Ok(_) => {}
                Err(error) if error.is_data() => self.limits.check_nesting(usize::MAX)?,
                Err(error) if error.is_eof() && more => {}
                Err(error) => {
                    let offset = offset_of(&error, window);
                    if repair(window) {
                        tape.rewind(mark);
                        continue;
                    }
                    if !more || offset + LONGEST_TOKEN < window.len() {
                        self.start += offset;
                        return Err(self.syntax_error(cause_of(&error)));
                    }
                }
            }
            tape.rewind(mark);
            self.limits.check_document(self.end - self.start)?;
            self.refill()?;
        }
    }
}

fn offset_of(error: &serde_json::Error, json: &[u8]) -> usize {
    let line_start = error.line().checked_sub(2).and_then(|earlier| memchr::memchr_iter(b'\n', json).nth(earlier));
    (line_start.map_or(0, |newline| newline + 1) + error.column()).saturating_sub(1).min(json.len())
}

/// The library's message, less its position within the window.
fn cause_of(error: &serde_json::Error) -> String {
    let message = error.to_string();
    match message.rsplit_once(" at line ").map_or(message.as_str(), |(cause, _)| cause) {
        _ if error.is_eof() => "the input ends too early; was it cut off?".to_owned(),
        "invalid unicode code point" => "this string is not UTF-8; save the file as UTF-8".to_owned(),
        cause => cause.to_owned(),
    }
}
