//! The reader behind both the service and the command line: what it takes, what it refuses, and what it writes.

mod answers;
mod batches;
mod columns;
mod commands;
mod kinds;
mod limits;
mod properties;
mod question_tables;
mod requests;
mod score_forms;
mod tables;
mod uploads;
mod whole_tables;

use rand::{RngExt, SeedableRng};
use relabel::adapt::{self, Batch, Outcome};
use relabel::batch::{self, Compression, Error, Format, Limits, Request, Submission};
use relabel::progress::Unwatched;
use serde_json::{Value, json};

const CLASSES: [&str; 2] = ["billing", "outage"];

/// A made-up support ticket, and a black box's probability that it is about an outage.
#[derive(Debug, Clone)]
struct Ticket {
    id: String,
    text: String,
    truth: &'static str,
    outage: f64,
}

impl Ticket {
    fn billing(&self) -> f64 {
        ((1.0 - self.outage) * 100.0).round() / 100.0
    }

    /// The black box's label and its probability.
    fn verdict(&self) -> (&'static str, f64) {
        if self.outage > 0.5 { ("outage", self.outage) } else { ("billing", self.billing()) }
    }
}

/// Tickets whose words tell their class better than the black box does. Its scores have two decimals and never tie.
fn tickets(count: usize, seed: u64) -> Vec<Ticket> {
    const WORDS: [[&str; 8]; 2] = [
        ["invoice", "refund", "charged", "receipt", "discount", "overdue", "café", "payment"],
        ["timeout", "offline", "crashed", "latency", "router", "restart", "packets", "server"],
    ];
    let mut random = rand_pcg::Pcg64::seed_from_u64(seed);
    let ticket = |index: usize| {
        let class = index % 2;
        let words: Vec<_> = (0..5).map(|_| WORDS[class][random.random_range(0..8)]).collect();
        let right = if random.random_bool(0.8) { random.random_range(60..95) } else { random.random_range(40..50) };
        Ticket {
            id: format!("t-{index}"),
            text: format!("Hello, \"team\";\n{} ticket{index}", words.join(" ")),
            truth: CLASSES[class],
            outage: f64::from(if class == 1 { right } else { 100 - right }) / 100.0,
        }
    };
    (0..count).map(ticket).collect()
}

/// A request whose documents have the given `scores`.
fn scored(tickets: &[Ticket], scores: impl Fn(&Ticket) -> Value) -> Value {
    let document = |ticket: &Ticket| json!({"id": ticket.id, "text": ticket.text, "scores": scores(ticket)});
    json!({"classes": CLASSES, "documents": tickets.iter().map(document).collect::<Value>()})
}

fn clean(tickets: &[Ticket]) -> Value {
    scored(tickets, |ticket| json!([ticket.billing(), ticket.outage]))
}

fn table(tickets: &[Ticket], header: &str, delimiter: char, row: impl Fn(&Ticket) -> Vec<String>) -> String {
    let quoted = |cell: String| match cell.contains([delimiter, '"', '\n']) {
        true => format!("\"{}\"", cell.replace('"', "\"\"")),
        false => cell,
    };
    let line = |ticket| row(ticket).into_iter().map(quoted).collect::<Vec<_>>().join(&delimiter.to_string()) + "\n";
    format!("{header}\n{}", tickets.iter().map(line).collect::<String>())
}

fn plain_cells(ticket: &Ticket) -> Vec<String> {
    vec![ticket.id.clone(), ticket.text.clone(), ticket.billing().to_string(), ticket.outage.to_string()]
}

fn clean_csv(tickets: &[Ticket]) -> String {
    table(tickets, "id,text,score_billing,score_outage", ',', plain_cells)
}

/// A workbook with a sheet for each name and CSV table. What parses as a number is written as one.
fn workbook(sheets: &[(&str, &str)]) -> Vec<u8> {
    let mut workbook = rust_xlsxwriter::Workbook::new();
    for (name, table) in sheets {
        let sheet = workbook.add_worksheet().set_name(*name).unwrap();
        let mut reader = csv::ReaderBuilder::new().has_headers(false).flexible(true).from_reader(table.as_bytes());
        for (row, record) in (0..).zip(reader.records()) {
            for (column, cell) in (0..).zip(&record.unwrap()) {
                match cell.parse::<f64>() {
                    Ok(number) => sheet.write(row, column, number).unwrap(),
                    Err(_) => sheet.write(row, column, cell).unwrap(),
                };
            }
        }
    }
    workbook.save_to_buffer().unwrap()
}

fn parquet(columns: Vec<(&str, arrow_array::ArrayRef)>) -> Vec<u8> {
    let batch = arrow_array::RecordBatch::try_from_iter(columns).unwrap();
    let mut writer = parquet::arrow::ArrowWriter::try_new(Vec::new(), batch.schema(), None).unwrap();
    writer.write(&batch).unwrap();
    writer.into_inner().unwrap()
}

fn clean_parquet(tickets: &[Ticket]) -> Vec<u8> {
    use std::sync::Arc;

    use arrow_array::{Float32Array, Float64Array, StringArray};
    parquet(vec![
        ("id", Arc::new(StringArray::from_iter_values(tickets.iter().map(|ticket| &ticket.id)))),
        ("text", Arc::new(StringArray::from_iter_values(tickets.iter().map(|ticket| &ticket.text)))),
        ("p_outage", Arc::new(Float32Array::from_iter_values(tickets.iter().map(|ticket| ticket.outage as f32)))),
        ("p_billing", Arc::new(Float64Array::from_iter_values(tickets.iter().map(Ticket::billing)))),
    ])
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    std::io::Write::write_all(&mut encoder, bytes).unwrap();
    encoder.finish().unwrap()
}

fn read(body: impl AsRef<[u8]>, format: Format, query: &[(&str, &str)]) -> Result<Submission, Error> {
    let mut request = Request::default();
    query.iter().try_for_each(|(name, value)| request.set(name, value))?;
    batch::read(body.as_ref(), format, Compression::None, request, &Limits::default())
}

fn read_json(request: &Value) -> Result<Batch, Error> {
    read(request.to_string(), Format::Json, &[]).map(|submission| submission.batch)
}

fn adapted(batch: &Batch) -> Outcome {
    adapt::run(batch, &Unwatched).unwrap()
}

#[track_caller]
fn assert_close(found: impl IntoIterator<Item = f32>, expected: impl IntoIterator<Item = f32>) {
    let (found, expected): (Vec<_>, Vec<_>) = (found.into_iter().collect(), expected.into_iter().collect());
    let is_close = found.len() == expected.len() && found.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 1e-4);
    assert!(is_close, "{found:?} is not {expected:?}");
}

fn probabilities(batch: &Batch) -> Vec<f32> {
    batch.documents.black_boxes[0].clone().into_scores().probabilities.iter().copied().collect()
}

/// The same classes, texts, probabilities and original labels.
#[track_caller]
fn assert_same(found: &Batch, expected: &Batch) {
    assert_eq!(found.classes, expected.classes);
    assert_eq!(found.documents.content, expected.documents.content);
    assert_eq!(found.documents.original_labels, expected.documents.original_labels);
    assert_close(probabilities(found), probabilities(expected));
}

#[track_caller]
fn assert_refused<T>(result: Result<T, Error>, code: &str, words: &[&str]) {
    let Err(error) = result else { panic!("accepted, though {words:?} was expected") };
    assert_eq!(error.code, code, "{error}");
    for word in words {
        assert!(error.detail.contains(word), "{word:?} is not in: {error}");
    }
}
