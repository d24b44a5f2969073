//! A job's batch, as it was read.

use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::columns::named_features;
use super::container::{Format, Writer};
use super::error::Error;
use super::open::{Ranged, open};
use crate::adapt::{
    Batch, BlackBox, DocumentId, Documents, Interpretation, Method, NonAnswer, OwnTable, Record, ScoreKind,
    SourceDocuments, Stored,
};
use crate::features::Content;

pub(super) const FORMAT: Format = Format { name: "batch", version: 2 };
pub(super) const TABLE_HEAD: &str = "table";
pub(super) const TABLE_CELLS: &str = "table.cells";
pub(super) const TABLE_PARQUET: &str = "table.parquet";
const TABLE_ENDS: &str = "table.cells.ends";

/// The method, the options and the kind of scores are spelled as in a request, which never changes.
#[derive(Serialize, Deserialize)]
struct Head {
    classes: Vec<String>,
    method: Method,
    /// Only those that were set, so that a new option changes no stored byte.
    options: Map<String, Value>,
    score_kind: Option<ScoreKind>,
    warnings: Vec<String>,
    black_boxes: Vec<StoredBlackBox>,
    #[serde(default)]
    scales: Vec<Record>,
    #[serde(default)]
    numbered_labels: bool,
    #[serde(default)]
    guesses: Vec<String>,
    /// Each one's id and answer.
    #[serde(default)]
    non_answers: Vec<(DocumentId, String)>,
}

#[derive(Serialize, Deserialize)]
struct StoredBlackBox {
    name: String,
    labels_only: bool,
}

fn head(batch: &Batch) -> Head {
    let Ok(Value::Object(mut options)) = serde_json::to_value(&batch.options) else {
        unreachable!("they are an object")
    };
    options.retain(|_, option| !option.is_null());
    options.sort_keys();
    let black_box = |one: &BlackBox| StoredBlackBox { name: one.name.clone(), labels_only: one.labels_only };
    let Interpretation { scales, numbered_labels, guesses, non_answers } = &batch.interpretation;
    Head {
        classes: batch.classes.clone(),
        method: batch.method,
        options,
        score_kind: batch.score_kind,
        warnings: batch.warnings.clone(),
        black_boxes: batch.documents.black_boxes.iter().map(black_box).collect(),
        scales: scales.iter().map(Stored::to_record).collect(),
        numbered_labels: *numbered_labels,
        guesses: guesses.clone(),
        non_answers: non_answers.iter().map(|one| (one.id.clone(), one.answer.clone())).collect(),
    }
}

pub fn encode_batch(batch: Arc<Batch>) -> Vec<Bytes> {
    let (mut file, documents) = (Writer::new(FORMAT), &batch.documents);
    file.json("batch", &head(&batch));
    file.strings("ids", &batch, |batch| &batch.documents.ids);
    file.content("documents", &batch, |batch| &batch.documents.content);
    for (index, black_box) in documents.black_boxes.iter().enumerate() {
        file.matrix(&format!("scores.{index}"), &batch, move |batch| &batch.documents.black_boxes[index].probabilities);
        if let Some(confidences) = &black_box.confidences {
            file.copied(&format!("confidences.{index}"), confidences);
        }
    }
    file.labels("original_labels", &documents.original_labels);
    file.labels("known_labels", &documents.known_labels);
    if let Some(source) = &batch.source {
        file.content("source", &batch, |batch| &batch.source.as_ref().expect("just matched").content);
        file.copied("source.labels", &source.labels);
        file.copied("source.domains", &source.domains);
    }
    if batch.unlabeled.is_some() {
        file.content("unlabeled", &batch, |batch| batch.unlabeled.as_ref().expect("just checked"));
    }
    if let Some(table) = &batch.table {
        fn own(batch: &Batch) -> &OwnTable {
            batch.table.as_ref().expect("just matched")
        }
        file.bytes(TABLE_HEAD, table.head.clone());
        file.shared(TABLE_CELLS, &batch, |batch| &own(batch).cells);
        file.shared(TABLE_ENDS, &batch, |batch| &own(batch).ends);
        file.bytes(TABLE_PARQUET, table.parquet.clone());
    }
    file.finish()
}

pub fn decode_batch(bytes: &[u8]) -> Result<Batch, Error> {
    let file = open(bytes, FORMAT)?;
    let (head, ids) = (file.json::<Head>("batch")?, file.strings("ids")?);
    let black_box = |(index, StoredBlackBox { name, labels_only })| {
        let probabilities = file.matrix(&format!("scores.{index}"))?;
        let confidences = file.optional_numbers(&format!("confidences.{index}"))?;
        Ok::<_, Error>(BlackBox { name, probabilities, labels_only, confidences })
    };
    let documents = Documents {
        content: file.content("documents")?.ok_or_else(|| Error::damaged("documents"))?,
        black_boxes: head.black_boxes.into_iter().enumerate().map(black_box).collect::<Result<_, _>>()?,
        original_labels: file.labels("original_labels", ids.len())?,
        known_labels: file.labels("known_labels", ids.len())?,
        ids,
    };
    let source = |content| {
        let (labels, domains) = (file.numbers("source.labels")?, file.numbers("source.domains")?);
        Ok::<_, Error>(SourceDocuments { content, labels, domains })
    };
    let table = || {
        let head = String::from_utf8(file.bytes(TABLE_HEAD)?.to_vec()).map_err(|_| Error::damaged(TABLE_HEAD))?;
        let (cells, parquet) = (file.bytes(TABLE_CELLS)?.to_vec(), file.bytes(TABLE_PARQUET)?.to_vec().into());
        Ok::<_, Error>(OwnTable { head, cells, ends: file.numbers(TABLE_ENDS)?, parquet })
    };
    Ok(Batch {
        table: file.table.has(TABLE_HEAD).then(table).transpose()?,
        classes: head.classes,
        documents,
        source: file.content("source")?.map(source).transpose()?,
        unlabeled: file.content("unlabeled")?,
        method: head.method,
        options: serde_json::from_value(head.options.into()).map_err(|_| Error::damaged("options"))?,
        score_kind: head.score_kind,
        interpretation: Interpretation {
            scales: head.scales.iter().map(Stored::from_record).collect::<Result<_, _>>()?,
            numbered_labels: head.numbered_labels,
            guesses: head.guesses,
            non_answers: head.non_answers.into_iter().map(|(id, answer)| NonAnswer { id, answer }).collect(),
        },
        warnings: head.warnings,
    })
}

/// The texts or features of the documents at `positions` of a stored batch, each as a [`Content`] of its own.
/// `read` fetches a range of the file's bytes, or as much of it as the file has; only small ones are asked for.
pub async fn read_content<E: From<Error>, Fetch: Future<Output = Result<Bytes, E>>>(
    read: impl Fn(Range<u64>) -> Fetch,
    positions: &[usize],
) -> Result<Vec<Content>, E> {
    const TEXTS: &str = "documents.texts";
    const FEATURES: &str = "documents.features";
    let file = Ranged::open(read, FORMAT).await?;
    let contents: Result<_, Error> = if file.table.has(TEXTS) {
        let text = |row: &Bytes| Ok(Content::from_texts([str::from_utf8(row).map_err(|_| Error::damaged(TEXTS))?]));
        file.rows(TEXTS, positions).await?.iter().map(text).collect()
    } else if file.table.has(FEATURES) {
        let (names, rows) = (file.bytes("documents.feature_names").await?, file.rows(FEATURES, positions).await?);
        rows.iter().map(|row| Ok(Content { terms: Some(named_features(&names, &[row])?), vectors: None })).collect()
    } else {
        Ok(vec![Content::default(); positions.len()])
    };
    Ok(contents?)
}
