//! Converts the files of release 0.1.0 to version 2. Frozen: it names no type that the code computes with.
//!
//! ```text
//! "relabel\0" | 1: u32 | table length: u32 | table | sections
//! ```
//!
//! They have no checksums. Their sections are those of version 2, but for a batch's head and for a model, which is
//! `postcard`: the fields of the types below in their order, and an enum's variants by their position.

use std::collections::BTreeMap;
use std::ops::Range;

use ndarray::{Array1, Array2, ArrayView2, Axis, Ix1, Ix2, s};
use serde::Deserialize;
use serde_json::{Value, json};

use super::container::{Format, Preamble, Table, Writer, slice};
use super::error::Error;
use crate::adapt::Record;

pub(super) const VERSION: u32 = 1;
const PREAMBLE_BYTES: u64 = 16;

pub(super) fn table_range(preamble: &Preamble) -> Range<u64> {
    PREAMBLE_BYTES..PREAMBLE_BYTES + preamble.table_length
}

pub(super) fn table(table: &[u8]) -> Result<Table, Error> {
    let sections = serde_json::from_slice::<BTreeMap<String, Range<u64>>>(table).ok();
    let whole = sections.filter(|sections| sections.values().all(|range| range.start <= range.end));
    let (mut sections, offset) = (whole.ok_or_else(|| Error::damaged("table"))?, PREAMBLE_BYTES + table.len() as u64);
    for range in sections.values_mut() {
        *range = range.start.saturating_add(offset)..range.end.saturating_add(offset);
    }
    Ok(Table { sections, has_checksums: false })
}

pub(super) fn convert(file: &[u8], format: &'static str) -> Result<Vec<u8>, Error> {
    let mut converted = Writer::new(Format { name: format, version: 2 });
    let sections = table(slice(file, table_range(&Preamble::parse(file)?), "table")?)?.sections;
    let classes = class_count(file, &sections).unwrap_or(0);
    for (name, range) in sections {
        let (bytes, damaged) = (slice(file, range, &name)?, || Error::damaged(&name));
        match name.as_str() {
            "batch" => converted.json(&name, &batch_head(bytes).ok_or_else(damaged)?),
            "model" => converted.record(postcard::from_bytes(bytes).ok().and_then(model).ok_or_else(damaged)?),
            _ if name.ends_with("labels") && !are_labels(bytes, classes) => return Err(damaged()),
            _ => converted.bytes(&name, bytes.to_vec()),
        }
    }
    Ok(converted.finish().concat())
}

/// Of a batch, or of results.
fn class_count(file: &[u8], sections: &BTreeMap<String, Range<u64>>) -> Option<u32> {
    let range = sections.get("batch").or(sections.get("classes"))?.clone();
    let json: Value = serde_json::from_slice(slice(file, range, "classes").ok()?).ok()?;
    Some(json.get("classes").unwrap_or(&json).as_array()?.len() as u32)
}

/// Without checksums, only damage that makes no sense can be found.
fn are_labels(bytes: &[u8], classes: u32) -> bool {
    bytes.as_chunks().0.iter().map(|&label| u32::from_le_bytes(label)).all(|label| label < classes || label == u32::MAX)
}

fn batch_head(bytes: &[u8]) -> Option<Value> {
    let mut head: Value = serde_json::from_slice(bytes).ok()?;
    for pair in head.get_mut("black_boxes")?.as_array_mut()? {
        *pair = json!({"name": pair[0], "labels_only": pair[1]});
    }
    Some(head)
}

#[derive(Deserialize)]
struct Model {
    classes: Vec<String>,
    score_kind: Option<u8>,
    texts: bool,
    features: bool,
    vector_length: Option<usize>,
    black_boxes: Vec<String>,
    run_length: u8,
    /// Its name and digest.
    encoder: Option<(String, u64)>,
    min_change_confidence: Option<f64>,
    protected: Vec<bool>,
    learned: Learned,
}

#[derive(Deserialize)]
enum Learned {
    Nothing,
    Tpa(Box<Tpa>),
    Auto(Auto),
    Source(Box<Mda>, Option<Box<Learned>>),
}

#[derive(Deserialize)]
struct Tpa {
    words: Words,
    space: Option<Space>,
    dense_weights: Matrix,
    bias: Vector,
    slope: f32,
}

#[derive(Deserialize)]
struct Auto {
    /// For each black box, whether it gave bare labels, and its weight.
    pool: Vec<(bool, f32)>,
    logit_weight: f32,
    readers: Vec<Reader>,
    bias: Vector,
}

#[derive(Deserialize)]
enum Reader {
    Words(Words),
    Topics { words: Words, components: Matrix, log_shares: Vector, owners: Vec<u32>, factor: f32 },
    Directions(Space, Matrix),
    Neighbours { space: Space, points: Matrix, ballots: Sparse, count: usize, shares: Vec<f32>, factor: f32 },
}

#[derive(Deserialize)]
struct Words {
    joined: String,
    ends: Vec<u64>,
    pairs: Vec<[u32; 2]>,
    idf: Vec<f32>,
    weighting: u8,
    weights: Matrix,
}

#[derive(Deserialize)]
struct Space {
    means: Vec<f64>,
    scales: Vec<f64>,
}

#[derive(Deserialize)]
struct Mda {
    words: Words,
    /// The report has these two as well.
    _expanded_words: Vec<(String, f32)>,
    _expansion_mass: Vec<(String, u32, f32)>,
    has_vectors: bool,
    layers: Vec<Layer>,
    weights: Matrix,
    bias: Vector,
    classes: Vec<u32>,
}

#[derive(Deserialize)]
struct Layer {
    noise: f64,
    ridge: f64,
    penalties: Vector,
    form: Form,
    left: Matrix,
    right: Matrix,
    bias: Vector,
    scale: f32,
}

#[derive(Deserialize)]
enum Form {
    Primal(Matrix),
    Dual(Matrix, Rows),
    Iterative(Rows),
}

#[derive(Deserialize)]
struct Rows {
    sparse_width: usize,
    sparse: Sparse,
    dense: Matrix,
}

type Sparse = Vec<Vec<(u32, f32)>>;

#[derive(Deserialize)]
#[serde(try_from = "(u8, [usize; 2], Vec<f32>)")]
struct Matrix(Array2<f32>);

impl TryFrom<(u8, [usize; 2], Vec<f32>)> for Matrix {
    type Error = ndarray::ShapeError;

    fn try_from((_, [rows, columns], numbers): (u8, [usize; 2], Vec<f32>)) -> Result<Self, Self::Error> {
        Array2::from_shape_vec(Ix2(rows, columns), numbers).map(Self)
    }
}

#[derive(Deserialize)]
#[serde(try_from = "(u8, usize, Vec<f32>)")]
struct Vector(Array1<f32>);

impl TryFrom<(u8, usize, Vec<f32>)> for Vector {
    type Error = ndarray::ShapeError;

    fn try_from((_, length, numbers): (u8, usize, Vec<f32>)) -> Result<Self, Self::Error> {
        Array1::from_shape_vec(Ix1(length), numbers).map(Self)
    }
}

fn model(model: Model) -> Option<Record> {
    const SCORE_KINDS: [&str; 5] = ["probability", "log_probability", "logit", "polarity", "independent"];
    let (source_classifier, learned) = match model.learned {
        Learned::Source(mda, Some(then)) => (Some(Learned::Source(mda, None)), *then),
        learned => (None, learned),
    };
    let ensemble = |learned| ensemble(learned, model.classes.len(), model.texts);
    let expected = Record::default()
        .with("classes", &model.classes)
        .with("score_kind", model.score_kind.and_then(|kind| SCORE_KINDS.get(usize::from(kind))))
        .with("texts", model.texts)
        .with("features", model.features)
        .with("vector_length", model.vector_length)
        .with("black_boxes", &model.black_boxes);
    let encoder = model.encoder.map(|(name, digest)| Record::default().with("name", name).with("digest", digest));
    let rules =
        Record::default().with("min_change_confidence", model.min_change_confidence).with("protected", model.protected);
    let record = Record::default()
        .with_records("expected", [expected])
        .with("run_length", model.run_length)
        .with_records("encoder", encoder)
        .with_records("source_classifier", source_classifier.into_iter().map(ensemble).collect::<Option<Vec<_>>>()?)
        .with_records("ensemble", [ensemble(learned)?])
        .with_records("rules", [rules]);
    Some(record)
}

fn ensemble(learned: Learned, classes: usize, texts: bool) -> Option<Record> {
    let (members, bias, scale, abstains) = match learned {
        Learned::Nothing => (Vec::new(), Array1::zeros(classes), 1.0, true),
        Learned::Tpa(tpa) => (tpa_members(&tpa, classes)?, tpa.bias.0, tpa.slope, texts || tpa.space.is_some()),
        Learned::Auto(auto) => (auto_members(&auto)?, auto.bias.0, 1.0, true),
        Learned::Source(mda, _) => (vec![layers(&mda)], Array1::zeros(classes), 1.0, true),
    };
    let record = Record::default().with_records("members", members).with_array("bias", &bias);
    Some(record.with("scale", scale).with("abstains", abstains))
}

fn member(kind: &str, weight: f32) -> Record {
    Record::default().with("kind", kind).with("weight", weight)
}

fn tpa_members(tpa: &Tpa, classes: usize) -> Option<Vec<Record>> {
    const MOST_DIMENSIONS: usize = 1536;
    let (dense, width) = (&tpa.dense_weights.0, tpa.space.as_ref().map_or(0, |space| space.means.len()));
    let width = Some(width.min(MOST_DIMENSIONS)).filter(|&width| width < dense.nrows() && classes > 0)?;
    let mut members = vec![terms(&tpa.words)];
    members.extend(tpa.space.as_ref().map(|space| vector_map(space, dense.slice(s![..width, ..]))));
    for (black_box, weights) in dense.slice(s![width.., ..]).axis_chunks_iter(Axis(0), classes).enumerate() {
        members.push(member("probability_map", 1.0).with("black_box", black_box).with_array("weights", &weights));
    }
    Some(members)
}

fn auto_members(auto: &Auto) -> Option<Vec<Record>> {
    let mut members = auto.readers.iter().map(reader).collect::<Option<Vec<_>>>()?;
    for (black_box, &(bare, weight)) in auto.pool.iter().enumerate() {
        let scorer = member("log_probabilities", auto.logit_weight * weight)
            .with("black_box", black_box)
            .with("doubt", if bare { 0.25_f32 } else { 1e-3 })
            .with("raises_original", auto.pool.len() == 1);
        members.push(scorer);
    }
    members.push(member("original_label", auto.logit_weight * 1e-3));
    Some(members)
}

fn reader(reader: &Reader) -> Option<Record> {
    Some(match reader {
        Reader::Words(words) => terms(words),
        // The words that are shown had the factor in them, and now get it as their member's weight.
        Reader::Topics { words, components, log_shares, owners, factor } => member("mixture", *factor)
            .with_records("words", [terms(words).with_array("weights", &(&words.weights.0 / *factor))])
            .with_array("components", &components.0)
            .with_array("log_shares", &log_shares.0)
            .with_list("owners", owners),
        Reader::Directions(space, weights) => vector_map(space, weights.0.view()),
        Reader::Neighbours { space, points, ballots, count, shares, factor } => {
            // A ballot has its larger votes only, and the rest is spread over all classes.
            let mut scores = Array2::zeros((ballots.len(), shares.len()));
            for (mut row, ballot) in scores.rows_mut().into_iter().zip(ballots) {
                row.fill((1.0 - ballot.iter().map(|vote| vote.1).sum::<f32>()) / shares.len() as f32);
                for &(class, vote) in ballot {
                    *row.get_mut(class as usize)? += vote;
                }
            }
            let ranks = 0..ballots.len().min(*count);
            member("neighbours", *factor)
                .with_records("space", [vector_space(space)])
                .with_array("points", &points.0)
                .with_array("scores", &scores)
                .with_list("rank_weights", &Vec::from_iter(ranks.map(|rank| (rank as f32 + 3.0).recip())))
                .with_list("fallback", shares)
                .with("floor", 0.5 / shares.len() as f32)
        }
    })
}

fn terms(words: &Words) -> Record {
    const WEIGHTINGS: [&str; 5] = ["raw", "tf_idf", "sublinear_tf_idf", "idf", "presence"];
    let vocabulary = Record::default()
        .with_list("words", words.joined.as_bytes())
        .with_list("word_ends", &words.ends)
        .with_list("pairs", words.pairs.as_flattened())
        .with_list("idf", &words.idf);
    member("terms", 1.0)
        .with_records("vocabulary", [vocabulary])
        .with("weighting", WEIGHTINGS.get(usize::from(words.weighting)))
        .with_array("weights", &words.weights.0)
}

fn vector_space(space: &Space) -> Record {
    Record::default().with_list("means", &space.means).with_list("scales", &space.scales)
}

fn vector_map(space: &Space, weights: ArrayView2<f32>) -> Record {
    member("vector_map", 1.0).with_records("space", [vector_space(space)]).with_array("weights", &weights)
}

fn layers(mda: &Mda) -> Record {
    member("layers", 1.0)
        .with_records("words", [terms(&mda.words)])
        .with("has_vectors", mda.has_vectors)
        .with_records("layers", mda.layers.iter().map(layer))
        .with_array("weights", &mda.weights.0)
        .with_array("bias", &mda.bias.0)
        .with_list("classes", &mda.classes)
}

fn layer(layer: &Layer) -> Record {
    let form = |name| Record::default().with("form", name);
    let record = match &layer.form {
        Form::Primal(inverse) => form("primal").with_array("inverse", &inverse.0),
        Form::Dual(gain, own) => form("dual").with_array("gain", &gain.0).with_records("rows", [rows(own)]),
        Form::Iterative(own) => form("iterative").with_records("rows", [rows(own)]),
    };
    record
        .with("noise", layer.noise)
        .with("ridge", layer.ridge)
        .with_array("penalties", &layer.penalties.0)
        .with_array("left", &layer.left.0)
        .with_array("right", &layer.right.0)
        .with_array("bias", &layer.bias.0)
        .with("scale", layer.scale)
}

fn rows(rows: &Rows) -> Record {
    let (columns, values): (Vec<u32>, Vec<f32>) = rows.sparse.iter().flatten().copied().unzip();
    Record::default()
        .with("sparse_width", rows.sparse_width)
        .with_list("lengths", &Vec::from_iter(rows.sparse.iter().map(|row| row.len() as u32)))
        .with_list("columns", &columns)
        .with_list("values", &values)
        .with_array("dense", &rows.dense.0)
}
