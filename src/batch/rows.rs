//! Results → JSON, JSON Lines or CSV, appended to a buffer a run of rows at a time.

use std::borrow::Cow;
use std::collections::BTreeMap;

use utoipa::ToSchema;

use super::tape::Node;
use crate::adapt::Results;

/// Scores are written in millionths.
const WHOLE: u32 = 1_000_000;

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
    /// Each class's name, escaped for the format.
    classes: Vec<Vec<u8>>,
    header: Vec<u8>,
}

impl RowWriter {
    /// With `top`, only so many of each row's best scores are written, the best first; CSV leaves the others empty.
    pub fn new(results: &Results, format: ResultFormat, top: Option<usize>) -> Self {
        let escaped = |name: &String| {
            let mut bytes = Vec::new();
            match format {
                ResultFormat::Csv => write_csv_text(name, b',', &mut bytes),
                _ => bytes = Node::Text(name).to_json().into_bytes(),
            }
            bytes
        };
        let mut header = Vec::new();
        if format == ResultFormat::Csv {
            header.extend_from_slice(b"id,label,confidence,original_label,changed");
            for class in &results.classes {
                header.push(b',');
                write_csv_text(&format!("score_{class}"), b',', &mut header);
            }
            header.push(b'\n');
        }
        Self { format, top, classes: results.classes.iter().map(escaped).collect(), header }
    }

    pub fn header(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(&self.header);
    }

    /// Returns how many rows it wrote.
    pub fn rows(&self, results: &Results, rows: impl Iterator<Item = usize>, out: &mut Vec<u8>) -> usize {
        let is_list = self.format == ResultFormat::Json;
        let (mut scores, mut shown, mut count) = (Vec::new(), Vec::new(), 0);
        out.extend(is_list.then_some(b'['));
        for row in rows {
            millionths(results, row, &mut scores);
            self.choose(&scores, results.labels[row], &mut shown);
            out.extend((is_list && count > 0).then_some(b','));
            match self.format {
                ResultFormat::Csv => self.csv_row(results, row, &scores, &mut shown, out),
                _ => self.json_row(results, row, &scores, &shown, out),
            }
            out.extend((!is_list).then_some(b'\n'));
            count += 1;
        }
        out.extend(is_list.then_some(b']'));
        count
    }

    /// The classes whose scores are written.
    fn choose(&self, scores: &[u32], label: u32, shown: &mut Vec<usize>) {
        shown.clear();
        shown.extend(0..scores.len());
        if let Some(top) = self.top {
            let rank = |&class: &usize| (std::cmp::Reverse(scores[class]), class != label as usize, class);
            if top < shown.len() {
                shown.select_nth_unstable_by_key(top, rank);
                shown.truncate(top);
            }
            shown.sort_unstable_by_key(rank);
        }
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

    fn csv_row(&self, results: &Results, row: usize, scores: &[u32], shown: &mut [usize], out: &mut Vec<u8>) {
        let label = results.labels[row] as usize;
        write_csv_text(&id_text(results.ids.get(row)), b',', out);
        out.push(b',');
        out.extend_from_slice(&self.classes[label]);
        out.push(b',');
        write_score(scores[label], out);
        out.push(b',');
        out.extend_from_slice(results.original_label(row).map_or(b"", |class| &self.classes[class as usize]));
        out.extend_from_slice(if results.changed(row) { b",true" } else { b",false" });
        shown.sort_unstable();
        let mut shown = shown.iter().peekable();
        for (class, &score) in scores.iter().enumerate() {
            out.push(b',');
            if shown.next_if_eq(&&class).is_some() {
                write_score(score, out);
            }
        }
    }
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
pub(super) fn millionths(results: &Results, row: usize, scores: &mut Vec<u32>) {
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

pub(super) fn from_millionths(score: u32) -> f64 {
    f64::from(score) / f64::from(WHOLE)
}

#[inline]
fn write_score(millionths: u32, out: &mut Vec<u8>) {
    let digit = |place: u32| b'0' + (millionths / place % 10) as u8;
    let digits = [digit(WHOLE), b'.', digit(100_000), digit(10_000), digit(1_000), digit(100), digit(10), digit(1)];
    let zeros = digits[3..].iter().rev().take_while(|&&digit| digit == b'0').count();
    out.extend_from_slice(&digits);
    out.truncate(out.len() - zeros);
}

/// Writes one cell. A spreadsheet runs what begins like a formula, unless an apostrophe marks it as text.
pub(super) fn write_csv_text(text: &str, delimiter: u8, out: &mut Vec<u8>) {
    let begins_like_formula = text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@']);
    // An id such as `-NxQ1` can call nothing.
    let is_word = || text.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_'));
    let is_formula = begins_like_formula && !is_word() && !Node::Text(text).number().is_some_and(f64::is_finite);
    // A spreadsheet may split at any of these, whichever the file uses, and find a formula after it.
    let needs_quotes = is_formula
        || memchr::memchr3(b'"', b'\n', b'\r', text.as_bytes()).is_some()
        || memchr::memchr3(delimiter, b';', b'\t', text.as_bytes()).is_some();
    if !needs_quotes {
        return out.extend_from_slice(text.as_bytes());
    }
    out.extend_from_slice(if is_formula { b"\"'" } else { b"\"" });
    for piece in text.split_inclusive('"') {
        out.extend_from_slice(piece.as_bytes());
        out.extend(piece.ends_with('"').then_some(b'"'));
    }
    out.push(b'"');
}
