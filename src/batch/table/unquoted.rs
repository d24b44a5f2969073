//! TSV that was written without quoting, in which a text may begin with a quote like any other character.

use std::io::{self, BufRead, Cursor, Read};

/// Passes TSV on, and quotes the cells of a line that is a whole row as it stands but would not be read as one.
pub(super) struct Requoted<R> {
    text: R,
    width: usize,
    /// A longer line is passed on in pieces, to be refused.
    longest_line: u64,
    line: Cursor<Vec<u8>>,
    next: Vec<u8>,
    /// Within a quoted cell of several lines.
    is_inside: bool,
}

impl<R: BufRead> Requoted<R> {
    pub fn new(text: R, width: usize, longest_line: u64) -> Self {
        Self { text, width, longest_line, line: Cursor::default(), next: Vec::new(), is_inside: false }
    }

    fn read_ahead(&mut self) -> io::Result<()> {
        self.next.clear();
        self.text.by_ref().take(self.longest_line).read_until(b'\n', &mut self.next).map(drop)
    }

    fn is_row(&self, line: &[u8]) -> bool {
        self.width > 1 && memchr::memchr_iter(b'\t', line).count() + 1 == self.width
    }

    fn advance(&mut self) -> io::Result<()> {
        if self.next.is_empty() {
            self.read_ahead()?;
        }
        std::mem::swap(self.line.get_mut(), &mut self.next);
        self.line.set_position(0);
        self.read_ahead()?;
        let line = self.line.get_ref();
        if memchr::memchr(b'"', line).is_none() {
            return Ok(());
        }
        let content = line.strip_suffix(b"\n").map_or(&line[..], |line| line.strip_suffix(b"\r").unwrap_or(line));
        let cells = || content.split(|&byte| byte == b'\t');
        let mut unsound = cells().enumerate().filter(|(_, cell)| quoting(cell) != Quoting::Sound);
        let goes_on = |(index, cell)| {
            index + 1 == self.width
                && quoting(cell) == Quoting::Open
                && !self.next.is_empty()
                && !self.is_row(&self.next)
        };
        if self.is_inside || !self.is_row(line) || unsound.next().is_none_or(goes_on) {
            let may_open = self.is_inside || cells().any(|cell| quoting(cell) == Quoting::Open);
            self.is_inside ^= may_open && memchr::memchr_iter(b'"', line).count() % 2 == 1;
            return Ok(());
        }
        let quoted = |cell: &[u8]| {
            let doubled = cell.split(|&byte| byte == b'"').collect::<Vec<_>>().join(&b"\"\""[..]);
            [b"\"", &doubled[..], b"\""].concat()
        };
        let mut requoted = cells().map(quoted).collect::<Vec<_>>().join(&b'\t');
        requoted.extend_from_slice(&line[content.len()..]);
        self.line = Cursor::new(requoted);
        Ok(())
    }
}

impl<R: BufRead> Read for Requoted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut filled = self.line.read(buffer)?;
        while filled < buffer.len() {
            self.advance()?;
            match self.line.read(&mut buffer[filled..])? {
                0 => break,
                count => filled += count,
            }
        }
        Ok(filled)
    }
}

#[derive(PartialEq)]
enum Quoting {
    /// Unquoted, or quoted from end to end.
    Sound,
    Open,
    ClosedEarly,
}

fn quoting(cell: &[u8]) -> Quoting {
    let Some(mut rest) = cell.strip_prefix(b"\"") else { return Quoting::Sound };
    while let Some(quote) = memchr::memchr(b'"', rest) {
        match &rest[quote + 1..] {
            [] => return Quoting::Sound,
            [b'"', after @ ..] => rest = after,
            _ => return Quoting::ClosedEarly,
        }
    }
    Quoting::Open
}
