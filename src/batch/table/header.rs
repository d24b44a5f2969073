//! Finds a table's header, which may have a title above it, by the names that it holds.

use super::cells_of;
use super::score_columns::split_prefix;
use crate::batch::feed::{Chunk, SAMPLE_RECORDS};
use crate::batch::request::ColumnChoice;

const CONTENT_NAMES: [&str; 3] = ["text", "features", "vector"];
const OTHER_NAMES: [&str; 7] = ["id", "predicted", "confidence", "known_label", "label", "score", "scores"];

pub(super) struct Header {
    /// Its position in the chunk.
    pub record: usize,
    pub names: Vec<String>,
    pub likeness: Likeness,
}

/// How much a row looks like a header; the greater, the more.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Likeness {
    pub has_content: bool,
    known_names: usize,
    has_several_cells: bool,
}

impl Header {
    /// The first of the rows that look most like a header. `None` if all are blank.
    pub fn find(chunk: &Chunk, choice: &ColumnChoice) -> Option<Self> {
        let rows = (0..chunk.records.len()).filter_map(|record| Self::at(chunk, record, choice));
        rows.take(SAMPLE_RECORDS).min_by_key(|header| std::cmp::Reverse(header.likeness))
    }

    pub fn first(chunk: &Chunk) -> Option<Self> {
        Self::at(chunk, 0, &ColumnChoice::default())
    }

    fn at(chunk: &Chunk, record: usize, choice: &ColumnChoice) -> Option<Self> {
        let cells = cells_of(chunk.tape.node(chunk.records[record].1));
        let filled = cells.filter(|cell| !cell.is_blank());
        // No name that we look for is long, and texts are.
        let keys: Vec<_> = filled
            .clone()
            .filter_map(|cell| cell.text())
            .filter(|name| name.len() < 200)
            .map(|name| key(&name))
            .collect();
        let chosen_text = choice.text.as_deref().map(key);
        let is_content = |name: &String| CONTENT_NAMES.contains(&name.as_str()) || Some(name) == chosen_text.as_ref();
        let is_known =
            |name: &&String| is_content(name) || OTHER_NAMES.contains(&name.as_str()) || split_prefix(name).is_some();
        let likeness = Likeness {
            has_content: keys.iter().any(is_content),
            known_names: keys.iter().filter(is_known).count(),
            has_several_cells: filled.clone().count() > 1,
        };
        let names = || cells.map(|cell| cell.text().unwrap_or_default().into_owned()).collect();
        (filled.count() > 0).then(|| Self { record, names: names(), likeness })
    }
}

/// A column's name, less what differs with who typed it.
pub(super) fn key(name: &str) -> String {
    let name = name.trim_matches(|character: char| character.is_whitespace() || matches!(character, '\u{feff}' | '"'));
    name.to_lowercase().replace([' ', '-', '\u{a0}', '\n'], "_")
}
