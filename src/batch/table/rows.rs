//! Rows of cells, on their way from a table's parser.

use crate::batch::feed::{Feed, Place};
use crate::batch::tape::{Items, Mark, Node};
use crate::batch::{Error, Limits};

/// Where a parser puts its rows. It holds them to the limits as they are once decoded: in a workbook or a Parquet
/// file, one long string may fill any number of cells.
pub(super) struct RowFeed<'a, 'b> {
    pub feed: &'a mut Feed<'b>,
    pub limits: &'a Limits,
    pub bytes: u64,
    /// Past this many bytes, the file is read once through for its size alone, before any more of it is kept.
    pub suspicion: Option<(u64, &'a Measure<'a>)>,
}

type Measure<'a> = dyn Fn() -> Result<(), Error> + 'a;

impl<'a, 'b> RowFeed<'a, 'b> {
    pub fn new(feed: &'a mut Feed<'b>, limits: &'a Limits) -> Self {
        Self { feed, limits, bytes: 0, suspicion: None }
    }

    pub fn begin(&mut self) -> Mark {
        self.feed.tape().open()
    }

    #[inline]
    pub fn cell(&mut self, row: Mark, cell: Node) -> Result<(), Error> {
        let length = if let Node::Text(text) = cell { text.len() } else { 0 };
        self.limits.check_document(self.feed.tape().bytes_since(row) + length)?;
        self.feed.tape().push(cell);
        Ok(())
    }

    pub fn end(&mut self, place: Place, row: Mark) -> Result<(), Error> {
        self.feed.tape().close_list(row);
        self.bytes += self.feed.tape().bytes_since(row) as u64;
        self.limits.check_body(self.bytes)?;
        if let Some((_, measure)) = self.suspicion.take_if(|(suspect_size, _)| self.bytes > *suspect_size) {
            measure()?;
        }
        self.feed.commit(place, row)
    }
}

pub(super) fn cells_of(row: Node<'_>) -> Items<'_> {
    match row {
        Node::List(cells) => cells,
        _ => unreachable!("a row is a list"),
    }
}
