//! Results → JSON, JSON Lines or CSV, appended to a buffer a run of rows at a time.

use std::borrow::Cow;
use std::collections::BTreeMap;

use utoipa::ToSchema;

use super::csv_cells::{WHOLE, from_millionths, write_csv_row, write_score};
use super::tape::Node;
use crate::adapt::Results;

/// One document's result.
#[derive(ToSchema)]
pub struct ResultRow {
    /// The document's id as it was sent, a string or a number; or its position from 0.
    pub id: serde_json::Value,
    pub label: String,
    /// The probability of `label`.
    pub confidence: f64,
    /// Class to probability. They sum to 1, unless `top` leaves some out.
    pub scores: BTreeMap<String, f64>,
    /// The black box's label; null if the documents came without one.
    #[schema(required)]
    pub original_label: Option<String>,
    pub changed: bool,
    /// A person gave the label, to this document or to a copy of it.
    pub confirmed: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ResultFormat {
    /// Each call of [`RowWriter::rows`] writes one list.
    Json,
    JsonLines,
    Csv,
}

pub struct RowWriter {
    format: ResultFormat,
    top: Option<usize>,
    /// Each class's name, as JSON.
    classes: Vec<Vec<u8>>,
    header: Vec<u8>,
}

impl RowWriter {
    /// With `top`, only so many of each row's best scores are written, the best first; CSV leaves the others empty.
    pub fn new(results: &Results, format: ResultFormat, top: Option<usize>) -> Self {
        let mut header = Vec::new();
        if format == ResultFormat::Csv {
            let (names, scores) = ResultCells::header(results, false);
            let names = ["id"].into_iter().chain(names.iter().chain(&scores).map(String::as_str));
            write_csv_row(&names.map(Node::Text).collect::<Vec<_>>(), b',', &mut header);
        }
        let classes = results.classes.iter().map(|name| Node::Text(name).to_json().into_bytes()).collect();
        Self { format, top, classes, header }
    }

    pub fn header(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(&self.header);
    }

    /// Returns how many rows it wrote.
    pub fn rows(&self, results: &Results, rows: impl Iterator<Item = usize>, out: &mut Vec<u8>) -> usize {
        let is_list = self.format == ResultFormat::Json;
        let (mut ours, mut count) = (ResultCells::new(self.top, false), 0);
        out.extend(is_list.then_some(b'['));
        for row in rows {
            out.extend((is_list && count > 0).then_some(b','));
            if self.format == ResultFormat::Csv {
                let (id, mut cells) = (id_text(results.ids.get(row)), Vec::with_capacity(self.classes.len() + 8));
                cells.push(id_cell(results.ids.get(row), &id));
                ours.push(results, row, &mut cells);
                write_csv_row(&cells, b',', out);
            } else {
                ours.scores.read(results, row);
                self.json_row(results, row, &ours.scores.millionths, &ours.scores.shown, out);
                out.extend((!is_list).then_some(b'\n'));
            }
            count += 1;
        }
        out.extend(is_list.then_some(b']'));
        count
    }

    fn json_row(&self, results: &Results, row: usize, scores: &[u32], shown: &[usize], out: &mut Vec<u8>) {
        let label = results.labels[row] as usize;
        out.extend_from_slice(b"{\"id\":");
        out.extend_from_slice(results.ids.get(row).as_bytes());
        out.extend_from_slice(b",\"label\":");
        out.extend_from_slice(&self.classes[label]);
        out.extend_from_slice(b",\"confidence\":");
        write_score(scores[label], out);
        out.extend_from_slice(b",\"scores\":{");
        for (position, &class) in shown.iter().enumerate() {
            if position > 0 {
                out.push(b',');
            }
            out.extend_from_slice(&self.classes[class]);
            out.push(b':');
            write_score(scores[class], out);
        }
        out.extend_from_slice(b"},\"original_label\":");
        out.extend_from_slice(results.original_label(row).map_or(b"null", |class| &self.classes[class as usize]));
        out.extend_from_slice(if results.changed(row) { b",\"changed\":true" } else { b",\"changed\":false" });
        out.extend_from_slice(if results.confirmed[row] { b",\"confirmed\":true}" } else { b",\"confirmed\":false}" });
    }
}

/// The results' columns in a table of any format.
pub(super) struct ResultCells {
    scores: Scores,
    has_confirmed: bool,
}

impl ResultCells {
    pub fn new(top: Option<usize>, has_confirmed: bool) -> Self {
        Self { scores: Scores { top, ..Scores::default() }, has_confirmed }
    }

    /// The names before the scores, and those of the scores.
    pub fn header(results: &Results, has_confirmed: bool) -> (Vec<String>, Vec<String>) {
        let names = ["label", "confidence", "original_label", "changed"]
            .into_iter()
            .chain(has_confirmed.then_some("confirmed"));
        (names.map(str::to_owned).collect(), results.classes.iter().map(|class| format!("score_{class}")).collect())
    }

    pub fn push<'a>(&mut self, results: &'a Results, row: usize, cells: &mut Vec<Node<'a>>) {
        self.scores.read(results, row);
        let (label, class) = (results.labels[row], |class: u32| Node::Text(&results.classes[class as usize]));
        let score = |class: usize| Node::Number(from_millionths(self.scores.millionths[class]));
        let original = results.original_label(row).map_or(Node::Null, class);
        cells.extend([class(label), score(label as usize), original, Node::Bool(results.changed(row))]);
        cells.extend(self.has_confirmed.then(|| Node::Bool(results.confirmed[row])));
        let start = cells.len();
        cells.resize(start + results.classes.len(), Node::Null);
        self.scores.shown.iter().for_each(|&class| cells[start + class] = score(class));
    }
}

/// One row's scores as they are written.
#[derive(Default)]
struct Scores {
    top: Option<usize>,
    millionths: Vec<u32>,
    /// The classes whose scores are written.
    shown: Vec<usize>,
}

impl Scores {
    fn read(&mut self, results: &Results, row: usize) {
        let Self { top, millionths: scores, shown } = self;
        millionths(results, row, scores);
        shown.clear();
        shown.extend(0..scores.len());
        if let Some(top) = *top {
            let rank =
                |&class: &usize| (std::cmp::Reverse(scores[class]), class != results.labels[row] as usize, class);
            if top < shown.len() {
                shown.select_nth_unstable_by_key(top, rank);
                shown.truncate(top);
            }
            shown.sort_unstable_by_key(rank);
        }
    }
}

/// `text` is the id's [`id_text`].
pub(super) fn id_cell<'a>(json: &'a str, text: &'a str) -> Node<'a> {
    if json.starts_with('"') { Node::Text(text) } else { Node::Numeral(json) }
}

/// An id without its JSON quoting.
pub(super) fn id_text(json: &str) -> Cow<'_, str> {
    match json.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(plain) if !plain.contains('\\') => plain.into(),
        Some(_) => serde_json::from_str::<String>(json).expect("ids are kept as JSON").into(),
        None => json.into(),
    }
}

/// A row's probabilities, rounded so that they still sum to 1 and the best stays the best.
fn millionths(results: &Results, row: usize, scores: &mut Vec<u32>) {
    let probabilities = results.probabilities.row(row);
    let rounded = |&probability: &f32| ((probability * WHOLE as f32 + 0.5) as u32).min(WHOLE);
    scores.clear();
    scores.extend(probabilities.as_slice().expect("standard layout").iter().map(rounded));
    let sum: u64 = scores.iter().map(|&score| u64::from(score)).sum();
    if sum == u64::from(WHOLE) {
        return;
    }
    let (label, highest) = (results.labels[row] as usize, scores.iter().copied().max().unwrap_or(0));
    let best =
        if scores[label] == highest { label } else { scores.iter().position(|&score| score == highest).unwrap_or(0) };
    scores[best] += u64::from(WHOLE).saturating_sub(sum) as u32;
    let others = scores.iter_mut().enumerate().filter(|(class, score)| *class != best && **score > 0);
    others.take(sum.saturating_sub(WHOLE.into()) as usize).for_each(|(_, score)| *score -= 1);
}
