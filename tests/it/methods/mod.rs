//! What holds for every method that corrects a black box, and what is particular to each.

mod answers;
mod auto;
mod awkward_batches;
mod rules;
mod scripts;
mod tpa;

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use relabel::adapt::{self, Batch, Outcome};
use relabel::batch::{self, Compression, Format, Limits, Request};
use relabel::progress::Unwatched;
use serde_json::{Value, json};

const METHODS: [&str; 2] = ["tpa", "auto"];
const CLASSES: [&str; 3] = ["a", "b", "c"];

/// Documents of invented words, a third of them their class's own, with a black box that is right three times in four.
/// Document `i` is of class `i % 3`.
pub fn documents(count: usize, seed: u64) -> Vec<Value> {
    let mut chance = Pcg64::seed_from_u64(seed);
    let document = |index: usize| {
        let word = |_| {
            let rank = (60.0_f32.powf(chance.random()) - 1.0) as usize;
            spelling(4 * rank + if chance.random_bool(0.35) { index % 3 } else { 3 })
        };
        let text = (0..20).map(word).collect::<Vec<_>>().join(" ");
        json!({"id": index, "text": text, "scores": noisy_scores(index % 3, &mut chance)})
    };
    (0..count).map(document).collect()
}

fn spelling(word: usize) -> String {
    let mut chance = Pcg64::seed_from_u64(word as u64);
    (0..5).map(|_| chance.random_range('a'..='z')).collect()
}

fn noisy_scores(truth: usize, chance: &mut Pcg64) -> Vec<f64> {
    let odds: Vec<f64> =
        (0..3).map(|class| (2.0 * chance.random::<f64>() + 0.8 * f64::from(class == truth)).exp()).collect();
    odds.iter().map(|one| one / odds.iter().sum::<f64>()).collect()
}

pub fn read(request: &Value) -> Batch {
    let body = request.to_string();
    batch::read(body.as_bytes(), Format::Json, Compression::None, Request::default(), &Limits::default()).unwrap().batch
}

fn batch(method: &str, documents: &[Value], options: Value) -> Batch {
    read(&json!({"classes": CLASSES, "documents": documents, "method": method, "options": options}))
}

fn run(method: &str, documents: &[Value], options: Value) -> Outcome {
    adapt::run(&batch(method, documents, options), &Unwatched).unwrap()
}

/// In points, over the first `count` labels.
fn accuracy(labels: &[u32], count: usize) -> f64 {
    100.0 * (0..count).filter(|&index| labels[index] as usize == index % 3).count() as f64 / count as f64
}

fn gain(outcome: &Outcome, count: usize) -> f64 {
    accuracy(&outcome.results.labels, count) - accuracy(&crate::original_labels(&outcome.results), count)
}

fn rewritten(documents: &[Value], rewrite: impl Fn(usize, &str) -> String) -> Vec<Value> {
    let mut documents = documents.to_vec();
    for (index, document) in documents.iter_mut().enumerate() {
        document["text"] = rewrite(index, document["text"].as_str().unwrap()).into();
    }
    documents
}
