//! Carries parsed records from the parser to whatever interprets them, a chunk at a time, so that the two can run
//! on different cores and the body is never held whole.

use std::sync::mpsc;

use super::Error;
use super::tape::{Mark, Node, Tape};

/// Small enough to stay in a core's cache on its way from one thread to the other.
const CHUNK_BYTES: usize = 256 << 10;
const CHUNKS_IN_FLIGHT: usize = 8;
/// The first chunk has this many records, if the input does: enough to find a table's header and judge its columns.
pub(super) const SAMPLE_RECORDS: usize = 64;
/// A sample of enormous records is cut short, which keeps a tape's offsets within 32 bits.
const SAMPLE_BYTES: usize = 64 << 20;

/// The list of a request that a document is in.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum List {
    Documents,
    Source,
    Unlabeled,
}

impl List {
    pub const ALL: [Self; 3] = [Self::Documents, Self::Source, Self::Unlabeled];

    pub fn name(self) -> &'static str {
        match self {
            Self::Documents => "documents",
            Self::Source => "source_documents",
            Self::Unlabeled => "unlabeled_documents",
        }
    }
}

/// Where a user would look for a record.
#[derive(Debug, Clone, Copy)]
pub(super) enum Place {
    Index(List, u32),
    Line(u32),
    Row(u32),
}

impl std::fmt::Display for Place {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Index(list, index) => write!(formatter, "{}[{index}]", list.name()),
            Self::Line(line) => write!(formatter, "line {line}"),
            Self::Row(row) => write!(formatter, "row {row}"),
        }
    }
}

/// Some JSON documents, or some rows of a table, each a list of cells.
#[derive(Debug, Clone, Default)]
pub(super) struct Chunk {
    pub tape: Tape,
    pub records: Vec<(Place, Mark)>,
    /// The file breaks off after these first records. They are read only to be shown beside that fault.
    is_cut_short: bool,
}

impl Chunk {
    pub fn nodes(&self) -> impl Iterator<Item = (Place, Node<'_>)> + Clone {
        self.records.iter().map(|&(place, mark)| (place, self.tape.node(mark)))
    }

    /// About how many bytes the largest record takes.
    pub fn largest_record(&self) -> usize {
        let to_end = self.records.iter().map(|&(_, mark)| self.tape.memory_since(mark));
        to_end.clone().zip(to_end.skip(1).chain([0])).map(|(own, next)| own - next).max().unwrap_or(0)
    }

    fn clear(&mut self) {
        self.tape.rewind(Mark::default());
        self.records.clear();
    }
}

/// The parser's end: it pushes a record onto [`Self::tape`], then commits it.
pub(super) struct Feed<'a> {
    chunk: Chunk,
    has_delivered: bool,
    deliver: &'a mut dyn FnMut(&mut Chunk) -> Result<(), Error>,
}

impl Feed<'_> {
    pub fn tape(&mut self) -> &mut Tape {
        &mut self.chunk.tape
    }

    pub fn commit(&mut self, place: Place, record: Mark) -> Result<(), Error> {
        self.chunk.records.push((place, record));
        let is_sampled = self.has_delivered || self.chunk.records.len() >= SAMPLE_RECORDS;
        if self.chunk.tape.memory() >= if is_sampled { CHUNK_BYTES } else { SAMPLE_BYTES } {
            self.has_delivered = true;
            (self.deliver)(&mut self.chunk)?;
            self.chunk.clear();
        }
        Ok(())
    }
}

/// Runs `parse` and `interpret` in turns on this thread.
pub(super) fn in_turns<T>(
    parse: impl FnOnce(&mut Feed) -> Result<T, Error>,
    mut interpret: impl FnMut(&mut Chunk) -> Result<(), Error>,
) -> Result<T, Error> {
    let mut feed = Feed { chunk: Chunk::default(), has_delivered: false, deliver: &mut interpret };
    let parsed = parse(&mut feed);
    feed.chunk.is_cut_short = parsed.is_err();
    if !feed.chunk.records.is_empty() && (parsed.is_ok() || !feed.has_delivered) {
        let delivered = (feed.deliver)(&mut feed.chunk);
        return parsed.and_then(|parsed| delivered.map(|()| parsed));
    }
    parsed
}

/// Runs `parse` on a thread of its own, ahead of `interpret`.
pub(super) fn side_by_side<T: Send>(
    parse: impl FnOnce(&mut Feed) -> Result<T, Error> + Send,
    mut interpret: impl FnMut(&mut Chunk) -> Result<(), Error>,
) -> Result<T, Error> {
    let (send_full, full) = mpsc::sync_channel(CHUNKS_IN_FLIGHT);
    let (send_spent, spent) = mpsc::channel();
    std::thread::scope(|scope| {
        let parser = scope.spawn(move || {
            in_turns(parse, |chunk| {
                let parsed = std::mem::replace(chunk, spent.try_recv().unwrap_or_default());
                send_full.send(parsed).map_err(|_| Error::unreadable_body("the batch was already refused"))
            })
        });
        let interpreted = full.into_iter().try_for_each(|mut chunk| {
            interpret(&mut chunk).or_else(|error| if chunk.is_cut_short { Ok(()) } else { Err(error) })?;
            // The parser may have finished, and need no more.
            let _ = send_spent.send(chunk);
            Ok(())
        });
        let parsed = parser.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        interpreted.and(parsed)
    })
}
