//! The bodies that the batch reader takes, described for the OpenAPI document. The reader streams them into columns,
//! so no value of these types is ever made.
#![expect(dead_code)]

use std::collections::BTreeMap;

use serde_json::Value;
use utoipa::ToSchema;

use crate::adapt::{Method, Options};
use crate::batch::Reading;
use crate::jobs::Job;

#[derive(ToSchema)]
#[serde(deny_unknown_fields)]
pub struct JobRequest {
    /// The documents to label.
    #[schema(min_items = 1)]
    documents: Vec<Document>,
    /// The classes, in the order of the scores. Needed when scores are bare arrays.
    classes: Option<Vec<Label>>,
    method: Option<Method>,
    options: Option<Options>,
    /// Labelled documents of another domain. With them, `documents` need no scores.
    source_documents: Option<Vec<SourceDocument>>,
    /// More documents of the target domain, which join the fit on `source_documents` and get no label.
    unlabeled_documents: Option<Vec<Content>>,
    /// The adapter that the job learns from and adds to. Its first use makes it.
    #[schema(pattern = "^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$")]
    adapter: Option<String>,
    /// Anything of yours. It comes back on the job and in its webhook.
    metadata: Option<BTreeMap<String, Value>>,
    /// A public address that is told when the job ends.
    webhook_url: Option<String>,
}

#[derive(ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PredictRequest {
    #[schema(min_items = 1)]
    documents: Vec<Document>,
}

/// What a document says: `text` or `features`, a `vector`, or both.
#[derive(ToSchema)]
struct Content {
    text: Option<String>,
    /// Weights by feature name, used as given.
    features: Option<BTreeMap<String, f64>>,
    vector: Option<Vector>,
}

/// A document, with the black box's word on it: `scores`, `predicted`, both, or `sources`. Other fields are ignored.
#[derive(ToSchema)]
struct Document {
    id: Option<DocumentId>,
    #[serde(flatten)]
    content: Content,
    scores: Option<Scores>,
    /// The black box's label or its whole answer. Beside `scores`, it is the `original_label`.
    predicted: Option<Output>,
    /// The black box's confidence in `predicted`.
    confidence: Option<f64>,
    /// The scores or the labels of several black boxes, by name.
    sources: Option<BTreeMap<String, Value>>,
    /// A label that a person confirmed. It is kept, and it teaches the rest.
    known_label: Option<Label>,
}

#[derive(ToSchema)]
struct SourceDocument {
    #[serde(flatten)]
    content: Content,
    label: Label,
    /// Where the document comes from, if there are several domains.
    domain: Option<Label>,
}

/// Unique in its batch, and returned as sent. By default, the document's position from 0.
#[derive(ToSchema)]
#[serde(untagged)]
enum DocumentId {
    Text(String),
    Number(f64),
}

/// A name. A number or a boolean counts as its text.
#[derive(ToSchema)]
#[serde(untagged)]
enum Label {
    Text(String),
    Number(f64),
    Boolean(bool),
}

/// A classifier's output as it came: an array in the order of `classes`, an object of class to score, one number for
/// two classes, or the form of a vendor such as Hugging Face, OpenAI, Comprehend, Azure, Google, Rasa or Cohere.
#[derive(ToSchema)]
#[serde(untagged)]
enum Scores {
    List(Vec<Value>),
    Named(BTreeMap<String, Value>),
    Single(f64),
}

#[derive(ToSchema)]
#[serde(untagged)]
enum Output {
    Text(String),
    Boolean(bool),
    Scores(Scores),
}

/// An embedding: numbers, or little-endian float32 in base64.
#[derive(ToSchema)]
#[serde(untagged)]
enum Vector {
    Numbers(Vec<f32>),
    Base64(String),
}

/// A document a line or a row.
#[derive(ToSchema)]
#[schema(value_type = String, format = Binary)]
pub struct File(Vec<u8>);

#[derive(ToSchema)]
#[serde(deny_unknown_fields)]
pub struct FileForm {
    /// Its name gives its format and compression, as in `tickets.csv.gz`.
    #[schema(value_type = String, format = Binary)]
    file: Vec<u8>,
    /// The fields of a JSON request but for `documents`, as JSON.
    #[schema(nullable = false, content_media_type = "application/json")]
    request: Option<String>,
}

#[derive(ToSchema)]
#[serde(deny_unknown_fields)]
pub struct UploadForm {
    #[schema(value_type = String, format = Binary)]
    file: Vec<u8>,
}

#[derive(ToSchema)]
#[serde(untagged)]
pub enum JobOrReading {
    Job(Box<Job>),
    Reading(Box<Reading>),
}
