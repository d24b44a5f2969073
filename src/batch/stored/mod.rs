//! The formats in which a job's batch, results, report and model are kept. Each encoder gives a file in pieces.

mod columns;
mod container;

use std::sync::Arc;

use bytes::Bytes;
pub use columns::read_content;
use container::{Reader, Writer};
use serde::{Deserialize, Serialize};

use crate::adapt::{Batch, BlackBox, Documents, Method, Model, Options, Report, Results, ScoreKind, SourceDocuments};

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("a stored file is damaged: its section `{0}` cannot be read")]
    Damaged(String),
    #[error("a stored file has format version {0}, which needs a later release of relabel")]
    TooNew(u32),
}

impl Error {
    fn damaged(section: &str) -> Self {
        Self::Damaged(section.to_owned())
    }
}

/// Stands for a document without a label.
const UNKNOWN: u32 = u32::MAX;

#[derive(Serialize, Deserialize)]
struct BatchHead {
    classes: Vec<String>,
    method: Method,
    options: Options,
    score_kind: Option<ScoreKind>,
    warnings: Vec<String>,
    /// Each one's name, and whether it gave labels only.
    black_boxes: Vec<(String, bool)>,
}

fn write_labels(file: &mut Writer, name: &str, labels: &[Option<u32>]) {
    if labels.iter().any(Option::is_some) {
        file.copied(name, &labels.iter().map(|label| label.unwrap_or(UNKNOWN)).collect::<Vec<_>>());
    }
}

fn read_labels(file: &Reader, name: &str, count: usize) -> Result<Vec<Option<u32>>, Error> {
    let labels = file.optional_numbers(name)?.unwrap_or_else(|| vec![UNKNOWN; count]);
    Ok(labels.into_iter().map(|label| (label != UNKNOWN).then_some(label)).collect())
}

pub fn encode_batch(batch: Arc<Batch>) -> Vec<Bytes> {
    let (mut file, documents) = (Writer::default(), &batch.documents);
    let head = BatchHead {
        classes: batch.classes.clone(),
        method: batch.method,
        options: batch.options.clone(),
        score_kind: batch.score_kind,
        warnings: batch.warnings.clone(),
        black_boxes: documents.black_boxes.iter().map(|one| (one.name.clone(), one.labels_only)).collect(),
    };
    file.json("batch", &head);
    file.strings("ids", &batch, |batch| &batch.documents.ids);
    file.content("documents", &batch, |batch| &batch.documents.content);
    for index in 0..documents.black_boxes.len() {
        file.matrix(&format!("scores.{index}"), &batch, move |batch| &batch.documents.black_boxes[index].probabilities);
    }
    write_labels(&mut file, "original_labels", &documents.original_labels);
    write_labels(&mut file, "known_labels", &documents.known_labels);
    if let Some(source) = &batch.source {
        file.content("source", &batch, |batch| &batch.source.as_ref().expect("just matched").content);
        file.copied("source.labels", &source.labels);
        file.copied("source.domains", &source.domains);
    }
    if batch.unlabeled.is_some() {
        file.content("unlabeled", &batch, |batch| batch.unlabeled.as_ref().expect("just checked"));
    }
    file.finish()
}

pub fn decode_batch(bytes: &[u8]) -> Result<Batch, Error> {
    let file = Reader::open(bytes)?;
    let BatchHead { classes, method, options, score_kind, warnings, black_boxes } = file.json("batch")?;
    let ids = file.strings("ids")?;
    let black_boxes = black_boxes.into_iter().enumerate().map(|(index, (name, labels_only))| {
        Ok(BlackBox { name, probabilities: file.matrix(&format!("scores.{index}"))?, labels_only, confidences: None })
    });
    let count = ids.len();
    let documents = Documents {
        ids,
        content: file.content("documents")?.ok_or_else(|| Error::damaged("documents"))?,
        black_boxes: black_boxes.collect::<Result<_, _>>()?,
        original_labels: read_labels(&file, "original_labels", count)?,
        known_labels: read_labels(&file, "known_labels", count)?,
    };
    let source = file.content("source")?.map(|content| {
        Ok(SourceDocuments {
            content,
            labels: file.numbers("source.labels")?,
            domains: file.numbers("source.domains")?,
        })
    });
    let (source, unlabeled) = (source.transpose()?, file.content("unlabeled")?);
    Ok(Batch {
        classes,
        documents,
        source,
        unlabeled,
        method,
        options,
        score_kind,
        interpretation: Default::default(),
        warnings,
    })
}

pub fn encode_results(results: Arc<Results>) -> Vec<Bytes> {
    let mut file = Writer::default();
    file.json("classes", &results.classes);
    file.strings("ids", &results, |results| &results.ids);
    file.shared("labels", &results, |results| &results.labels);
    write_labels(&mut file, "original_labels", &results.original_labels);
    file.matrix("probabilities", &results, |results| &results.probabilities);
    file.finish()
}

pub fn decode_results(bytes: &[u8]) -> Result<Results, Error> {
    let file = Reader::open(bytes)?;
    let labels = file.numbers("labels")?;
    Ok(Results {
        classes: file.json("classes")?,
        ids: file.strings("ids")?,
        original_labels: read_labels(&file, "original_labels", labels.len())?,
        labels,
        probabilities: file.matrix("probabilities")?,
    })
}

pub fn encode_report(report: &Report) -> Vec<Bytes> {
    let mut file = Writer::default();
    file.json("report", report);
    file.finish()
}

pub fn decode_report(bytes: &[u8]) -> Result<Report, Error> {
    Reader::open(bytes)?.json("report")
}

pub fn encode_model(model: &Model) -> Vec<Bytes> {
    let mut file = Writer::default();
    file.bytes("model", postcard::to_stdvec(model).expect("every list in a model has a length"));
    file.finish()
}

pub fn decode_model(bytes: &[u8]) -> Result<Model, Error> {
    postcard::from_bytes(Reader::open(bytes)?.bytes("model")?).map_err(|_| Error::damaged("model"))
}
