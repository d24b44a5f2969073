//! What the methods make of vectors.

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;
use relabel::adapt::{self, Outcome};
use relabel::batch::{Limits, read_for_model, stored};
use relabel::progress::Unwatched;
use serde_json::{Value, json};

use super::read;

const CLASSES: usize = 4;
const METHODS: [&str; 2] = ["auto", "tpa"];

/// Documents of each class in turn. Their vectors stand out by `clarity` in their class's dimension, and the black
/// box's logits by `skill`.
fn documents(count: usize, width: usize, clarity: f32, skill: f32) -> Vec<Value> {
    let mut random = Pcg32::seed_from_u64(11);
    let mut noisy = |length, class, signal: f32| -> Vec<f32> {
        let mut bell = || (0..3).map(|_| random.random_range(-1.0..1.0)).sum::<f32>();
        (0..length).map(|place| bell() + if place == class { signal } else { 0.0 }).collect()
    };
    let document = |index: usize| {
        let logits: Vec<f32> = noisy(CLASSES, index % CLASSES, skill).iter().map(|logit| skill * logit).collect();
        json!({"id": index, "vector": noisy(width, index % CLASSES, clarity), "scores": logits})
    };
    (0..count).map(document).collect()
}

fn run(documents: &[Value], method: &str) -> Outcome {
    let options = json!({"score_kind": "logit"});
    let body = json!({"classes": ["a", "b", "c", "d"], "documents": documents, "method": method, "options": options});
    adapt::run(&read(&body.to_string()), &Unwatched).unwrap()
}

fn accuracy(labels: &[u32]) -> f32 {
    let right = labels.iter().enumerate().filter(|&(index, &label)| index % CLASSES == label as usize);
    100.0 * right.count() as f32 / labels.len() as f32
}

fn gain(results: &adapt::Results) -> f32 {
    accuracy(&results.labels) - accuracy(&crate::original_labels(results))
}

fn change_vectors(documents: &mut [Value], change: impl Fn(usize, Vec<f32>) -> Vec<f32>) {
    for (index, document) in documents.iter_mut().enumerate() {
        document["vector"] = change(index, serde_json::from_value(document["vector"].take()).unwrap()).into();
    }
}

#[test]
fn vectors_alone_correct_the_batch_and_later_documents() {
    let documents = documents(1000, 16, 4.0, 1.5);
    for method in METHODS {
        let outcome = run(&documents[..600], method);
        assert!(gain(&outcome.results) > 12.0, "{method}: {}", gain(&outcome.results));
        let model = stored::decode_model(&stored::encode_model(&outcome.model).concat()).unwrap();
        let body = json!({"documents": documents[600..]}).to_string();
        let later = model.predict(&read_for_model(body.as_bytes(), model.expects(), &Limits::default()).unwrap());
        assert!(gain(later.as_ref().unwrap()) > 12.0, "{method}: {}", gain(&later.unwrap()));
    }
}

#[test]
fn classes_that_no_line_parts_are_found_by_their_neighbours() {
    let mut documents = documents(800, 8, 6.0, 1.5);
    // Each class becomes two opposite clusters.
    change_vectors(&mut documents, |index, vector| {
        vector.iter().map(|x| if index % 8 < 4 { *x } else { -x }).collect()
    });
    assert!(gain(&run(&documents, "auto").results) > 10.0);
}

#[test]
fn useless_or_weak_vectors_do_no_harm() {
    for (method, width, clarity, skill) in [
        ("auto", 64, 0.0, 1.5),
        ("auto", 64, 0.0, 3.5),
        ("auto", 8, 1.0, 3.5),
        ("auto", 8, 2.5, 3.5),
        ("tpa", 64, 0.0, 1.5),
        ("tpa", 64, 0.0, 3.5),
    ] {
        let gain = gain(&run(&documents(800, width, clarity, skill), method).results);
        assert!(gain > -1.0, "{method}, clarity {clarity}, skill {skill}: {gain}");
    }
}

#[test]
fn labels_that_are_wrong_at_random_are_mended() {
    let mut documents = documents(800, 8, 8.0, 1.0);
    for (index, document) in documents.iter_mut().enumerate() {
        let class = ["a", "b", "c", "d"][(index + if index % 5 == 0 { 1 + index % 3 } else { 0 }) % CLASSES];
        *document = json!({"vector": document["vector"], "predicted": class});
    }
    let outcome = adapt::run(&read(&json!({"documents": documents}).to_string()), &Unwatched).unwrap();
    assert!(accuracy(&outcome.results.labels) > 99.0, "{:?}", outcome.report.steps);
}

#[test]
fn vectors_alone_tell_a_useless_black_box_from_a_good_one() {
    let (alone, mut random) = (documents(800, 16, 2.5, 1.5), Pcg32::seed_from_u64(2));
    let beside = |document: &Value| {
        let mut loud = [0.0; CLASSES];
        loud[random.random_range(0..CLASSES)] = 9.0;
        json!({"vector": document["vector"], "sources": {"good": document["scores"], "loud": loud}})
    };
    let both = run(&alone.iter().map(beside).collect::<Vec<_>>(), "auto").results;
    assert!(accuracy(&both.labels) > accuracy(&run(&alone, "auto").results.labels) - 1.0);
}

#[test]
fn neither_the_order_nor_the_vectors_units_matter() {
    let mut documents = documents(400, 16, 3.0, 1.5);
    let first = run(&documents, "auto").results;
    documents.reverse();
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    let reversed = one_thread.install(|| run(&documents, "auto").results);
    assert_eq!(first.probabilities, reversed.probabilities.slice(ndarray::s![..;-1, ..]));

    documents.reverse();
    change_vectors(&mut documents, |_, vector| vector.iter().map(|number| 1e6 * (number + 50.0)).collect());
    assert!((accuracy(&run(&documents, "auto").results.labels) - accuracy(&first.labels)).abs() < 1.0);
}

#[test]
fn vectors_are_heard_under_a_few_captions_and_under_none() {
    let captions: [fn(usize) -> String; 2] = [
        |index| format!("picture {}", index % 3),
        |index| if index < 160 { String::new() } else { format!("picture p{index}") },
    ];
    for caption in captions {
        let mut documents = documents(600, 16, 4.0, 1.5);
        documents.iter_mut().enumerate().for_each(|(index, document)| document["text"] = caption(index).into());
        let results = run(&documents, "auto").results;
        assert!(accuracy(&results.labels[..160]) > accuracy(&crate::original_labels(&results)[..160]) + 10.0);
    }
}

#[test]
fn rounding_in_their_vectors_does_not_let_copies_vouch_for_one_another() {
    let mut once = documents(300, 16, 4.0, 1.5);
    once.iter_mut().enumerate().for_each(|(index, document)| document["text"] = format!("note n{index}").into());
    let mut often: Vec<Value> = once.iter().cycle().take(1500).cloned().collect();
    often.iter_mut().enumerate().for_each(|(index, document)| document["id"] = index.into());
    change_vectors(&mut often, |index, vector| vector.iter().map(|x| x + 1e-6 * (index / 300) as f32).collect());
    assert_eq!(run(&often, "auto").results.labels, run(&once, "auto").results.labels.repeat(5));
}

#[test]
fn a_vector_of_zeros_keeps_its_label() {
    let mut documents = documents(400, 16, 4.0, 1.0);
    change_vectors(&mut documents, |index, vector| if index < 100 { vec![0.0; 16] } else { vector });
    for method in METHODS {
        let results = run(&documents, method).results;
        assert!((0..100).all(|row| !results.changed(row)) && gain(&results) > 5.0, "{method}");
    }
}

#[test]
fn any_size_gives_probabilities() {
    for (count, width) in [(2, 3), (3, 1), (5, 2), (40, 1), (12, 4000)] {
        for method in METHODS {
            let results = run(&documents(count, width, 3.0, 2.0), method).results;
            assert!((results.probabilities.sum() - count as f32).abs() < 1e-3, "{method}: {count} of {width}");
        }
    }
}
