//! Finds a table's header, which may have a title above it.
//!
//! Data begins under the first row that is as wide as the table, so no later row is the header just because a cell of
//! it reads like a column's name.

use super::rows::{RowFeed, cells_of};
use crate::batch::feed::{self, Chunk, Place, SAMPLE_RECORDS};
use crate::batch::layout::column_names::{is_models_answer, key, score_name};
use crate::batch::parameters::ColumnChoice;
use crate::batch::tape::Node;
use crate::batch::{Error, Limits};

const CONTENT_NAMES: [&str; 3] = ["text", "features", "vector"];
const OTHER_NAMES: [&str; 6] = ["id", "confidence", "known_label", "label", "score", "scores"];
/// No name that we look for is longer, and texts are.
const LONGEST_NAME: usize = 200;

pub(super) struct Header {
    /// Its position in the chunk.
    pub record: usize,
    pub names: Vec<String>,
    pub likeness: Likeness,
}

/// How much a row looks like a header; the greater, the more.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Likeness {
    chosen_names: usize,
    known_names: usize,
    is_full: bool,
    pub has_content: bool,
}

impl Header {
    /// `None` if all the rows are blank, or come before the one that the request names.
    pub fn find(chunk: &Chunk, choice: &ColumnChoice) -> Option<Self> {
        let rows =
            chunk.nodes().enumerate().map(|(record, (place, row))| (record, place, cells_of(row).collect::<Vec<_>>()));
        let is_reached =
            |place| choice.header_row.is_none_or(|chosen| matches!(place, Place::Row(row) if row >= chosen));
        let rows: Vec<_> =
            rows.filter(|(_, place, cells)| is_reached(*place) && width(cells) > 0).take(SAMPLE_RECORDS).collect();
        let mut widths: Vec<_> = rows.iter().map(|(.., cells)| width(cells)).collect();
        widths.sort_unstable();
        let usual_width = *widths.get(widths.len() / 2)?;
        let chosen: Vec<_> = choice.names().map(|name| key(name)).collect();
        let likeness = |index: usize| {
            let below = rows[index + 1..].iter().take(5).map(|(.., cells)| &cells[..]);
            Likeness::of(&rows[index].2, below, usual_width, &chosen, choice)
        };
        let all: Vec<_> = (0..rows.len()).map(likeness).collect();
        let first_full = all.iter().position(|likeness| likeness.is_full).unwrap_or(all.len() - 1);
        // What stands above the header may be as wide as it is. It then has none of our names, and the header has
        // several, or one that data would not have.
        let may_follow = |index: usize| {
            let is_telling = |name: &Node| {
                name.text().is_some_and(|name| name.len() < LONGEST_NAME && key(&name).starts_with("predicted"))
            };
            all[index].chosen_names > all[first_full].chosen_names
                || all[first_full].known_names == 0
                    && (all[index].known_names > 1 || rows[index].2.iter().any(is_telling))
        };
        let candidates = (0..rows.len())
            .filter(|&index| index == 0 || choice.header_row.is_none() && (index <= first_full || may_follow(index)));
        let best = candidates.min_by_key(|&index| std::cmp::Reverse(all[index]))?;
        Some(Self { record: rows[best].0, names: names(&rows[best].2), likeness: all[best] })
    }

    pub fn first(chunk: &Chunk) -> Option<Self> {
        let cells: Vec<_> = cells_of(chunk.nodes().next()?.1).collect();
        Some(Self { record: 0, names: names(&cells), likeness: Likeness::default() })
    }
}

/// The header that the first rows from `parse` have, if any. It tells how, and where, a file should be read.
pub(super) fn probe(
    choice: &ColumnChoice,
    limits: &Limits,
    parse: impl FnOnce(&mut RowFeed) -> Result<(), Error>,
) -> Option<Header> {
    let mut header = None;
    // Whatever is wrong with the rows is reported when they are read in earnest.
    let _ = feed::in_turns(
        |feed| parse(&mut RowFeed::new(feed, limits)).or(Ok(())),
        |chunk| {
            header = header.take().or_else(|| Header::find(chunk, choice));
            Ok(())
        },
    );
    header
}

impl Likeness {
    fn of<'a>(
        cells: &[Node],
        below: impl Iterator<Item = &'a [Node<'a>]> + Clone,
        usual_width: usize,
        chosen: &[String],
        choice: &ColumnChoice,
    ) -> Self {
        let texts = cells
            .iter()
            .enumerate()
            .filter(|(_, cell)| !cell.is_blank())
            .filter_map(|(column, cell)| Some((column, cell.text()?)));
        let is_caption = texts.clone().next().is_some_and(|(_, first)| first.trim_end().ends_with(':'));
        let is_full = texts.clone().count() > 1 && width(cells) >= usual_width && !is_caption;
        let mut likeness = Self { is_full, ..Self::default() };
        for (column, name) in texts.filter(|(_, name)| name.len() < LONGEST_NAME) {
            let (name_key, is_short) = (key(&name), name.split_whitespace().count() <= 3);
            let starts = |chosen: &String| {
                chosen.strip_prefix(&name_key).is_some_and(|path| path.is_empty() || path.starts_with('.'))
            };
            let is_chosen = chosen.iter().any(starts);
            let is_content = CONTENT_NAMES.contains(&name_key.as_str())
                || choice.texts.iter().flatten().any(|text| starts(&key(text)));
            let is_score = || {
                score_name(&name).is_some()
                    && below.clone().any(|row| row.get(column).is_some_and(|cell| cell.number().is_some()))
            };
            let is_known = is_chosen
                || is_content
                || OTHER_NAMES.contains(&name_key.as_str())
                || is_score()
                || (is_short && is_models_answer(&name));
            likeness.chosen_names += usize::from(is_chosen);
            likeness.known_names += usize::from(is_known);
            likeness.has_content |= is_content;
        }
        likeness
    }
}

/// Up to the last cell that is not blank.
fn width(cells: &[Node]) -> usize {
    cells.iter().rposition(|cell| !cell.is_blank()).map_or(0, |last| last + 1)
}

fn names(cells: &[Node]) -> Vec<String> {
    cells.iter().map(|cell| cell.text().unwrap_or_default().into_owned()).collect()
}
