//! Vectors as evidence, and the sentence encoder on a tiny model. `.ci/checks` holds the real models to their reference.

mod by_default;
mod evidence;
mod hub;
mod inference;
mod jobs;
mod stored_vectors;
mod tiny_model;

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;
use relabel::adapt::Batch;
use relabel::batch::{self, Compression, Format, Limits, Request};
use serde_json::{Value, json};

/// Texts of two classes in turn, each class with its own half of the model's words.
fn texts(count: usize) -> Vec<String> {
    let mut random = Pcg32::seed_from_u64(7);
    let mut text = |class: usize| {
        let words = (0..random.random_range(4..20)).map(|_| 2 * random.random_range(0..tiny_model::WORDS / 2) + class);
        words.map(|word| format!("w{word}")).collect::<Vec<_>>().join(" ")
    };
    (0..count).map(|document| text(document % 2)).collect()
}

/// The black box is unsure, and wrong about every fifth.
fn documents(count: usize) -> Vec<Value> {
    let scores =
        |index: usize| if index.is_multiple_of(2) != index.is_multiple_of(5) { [0.6, 0.4] } else { [0.4, 0.6] };
    texts(count).iter().enumerate().map(|(index, text)| json!({"text": text, "scores": scores(index)})).collect()
}

fn request(encoder: Option<&str>) -> String {
    json!({"classes": ["even", "odd"], "documents": documents(200), "options": {"encoder": encoder}}).to_string()
}

fn batch(encoder: Option<&str>) -> Batch {
    read(&request(encoder))
}

pub fn read(body: &str) -> Batch {
    batch::read(body.as_bytes(), Format::Json, Compression::None, Request::default(), &Limits::default()).unwrap().batch
}
