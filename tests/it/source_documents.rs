//! `mda`, `mda-tr`, and `auto` with source documents, on generated reviews.

use std::sync::Mutex;

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use relabel::adapt::{self, Batch, Error, Outcome};
use relabel::batch::{self, Compression, Format, Limits, Request};
use relabel::progress::{Progress, Unwatched};
use serde_json::{Value, json};

use crate::server::{TestServer, json_of};

const CLASSES: [&str; 3] = ["bad", "good", "mixed"];

/// Each class has words of its own in each domain. Two reviews in three also have one that the domains share, so
/// the other third can be told only by adapting.
fn reviews(domain: &str, count: usize, classes: usize) -> Vec<Value> {
    let mut chance = Pcg64::seed_from_u64((count + domain.len()) as u64);
    let review = |index: usize| {
        let class = CLASSES[index % classes];
        let mut words = vec![domain.to_owned()];
        words.extend((0..4).map(|_| format!("{domain}{class}{}", chance.random_range(0..5))));
        words.push("the".to_owned());
        words.extend((!(index / classes).is_multiple_of(3)).then(|| [class; 4].join(" ")));
        json!({"id": index, "text": words.join(" "), "label": class, "domain": domain})
    };
    (0..count).map(review).collect()
}

fn request(method: &str, classes: usize, mut options: Value) -> Value {
    let target: Vec<_> =
        reviews("kettle", 90, classes).iter().map(|one| json!({"id": one["id"], "text": one["text"]})).collect();
    options["ngrams"] = json!(1);
    json!({"method": method, "options": options, "documents": target, "source_documents": reviews("novel", 96, classes)})
}

fn each(request: &mut Value, list: &str, change: impl Fn(usize, &mut Value)) {
    request[list].as_array_mut().unwrap().iter_mut().enumerate().for_each(|(index, document)| change(index, document));
}

fn read(request: &Value) -> Batch {
    let body = request.to_string();
    batch::read(body.as_bytes(), Format::Json, Compression::None, Request::default(), &Limits::default()).unwrap().batch
}

fn run(request: &Value) -> Outcome {
    adapt::run(&read(request), &Unwatched).unwrap()
}

fn label(outcome: &Outcome, row: usize) -> &str {
    &outcome.results.classes[outcome.results.labels[row] as usize]
}

fn mistakes(outcome: &Outcome, classes: usize) -> usize {
    (0..outcome.results.len()).filter(|&row| label(outcome, row) != CLASSES[row % classes]).count()
}

fn step<'a>(outcome: &'a Outcome, name: &str) -> &'a adapt::Step {
    outcome.report.steps.iter().find(|step| step.name == name).unwrap()
}

#[test]
fn every_variant_labels_documents_that_share_no_telling_word_with_the_source() {
    for (method, classes, options) in [
        ("mda", 2, json!({})),
        ("mda", 3, json!({"layers": 2})),
        ("mda-tr", 3, json!({})),
        ("mda-tr", 2, json!({"layers": 3, "alpha": 1, "lambda": 0.1})),
        ("mda-tr", 2, json!({"regularizer": "invariant"})),
        ("mda-tr", 2, json!({"regularizer": "penalize-source"})),
        ("auto", 2, json!({})),
    ] {
        let outcome = run(&request(method, classes, options.clone()));
        // Without adapting, 15 to 20 would be wrong.
        assert!(mistakes(&outcome, classes) <= 4, "{method} {options}: {}", mistakes(&outcome, classes));
        assert!(!outcome.results.has_original_labels());
    }
}

#[test]
fn features_vectors_and_several_source_domains_work_too() {
    let mut request = request("mda-tr", 2, json!({}));
    request["options"] = json!({"weighting": "tfidf"});
    request["source_documents"] = json!([reviews("novel", 48, 2), reviews("film", 48, 2)].concat());
    for list in ["documents", "source_documents"] {
        each(&mut request, list, |index, document| {
            let text = document.as_object_mut().unwrap().remove("text").unwrap();
            let words = || text.as_str().unwrap().split(' ');
            document["features"] = words().map(|word| (word, words().filter(|&same| same == word).count())).collect();
            document["vector"] = json!([0.1, (index % 5) as f32 / 50.0]);
        });
    }
    assert!(mistakes(&run(&request), 2) <= 4);
}

#[test]
fn the_report_names_the_words_of_the_target_domain_and_of_each_class() {
    let outcome = run(&request("mda-tr", 2, json!({"alpha": 50})));
    assert_eq!(outcome.report.expanded_words[0].word, "kettle");
    assert!(outcome.report.expanded_words.iter().all(|grown| !grown.word.starts_with("novel")));
    assert!(outcome.report.expansion_mass.is_sorted_by(|a, b| a.documents >= b.documents));
    for class in &outcome.report.classes {
        assert!(class.words_up[..6].iter().all(|up| up.word.contains(&class.class)), "{class:?}");
        assert!(class.words_up.iter().any(|up| up.word.starts_with(&format!("kettle{}", class.class))), "{class:?}");
    }
    let reason = &step(&outcome, "domain_term").reason;
    assert!(reason.contains("alpha 50 as given") && reason.ends_with("by cross-validation."), "{reason}");
    assert!(run(&request("mda", 2, json!({}))).report.expanded_words.is_empty());
}

#[test]
fn neither_the_order_of_the_documents_nor_the_number_of_threads_matters() {
    let on_threads = |threads, request: &Value| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| run(request))
    };
    let mut request = request("mda-tr", 3, json!({"layers": 2}));
    let first = on_threads(1, &request);
    ["documents", "source_documents"].iter().for_each(|list| request[list].as_array_mut().unwrap().reverse());
    let mut second = on_threads(3, &request).results.probabilities;
    second.invert_axis(ndarray::Axis(0));
    assert_eq!(first.results.probabilities, second);
}

#[test]
fn with_fit_on_unlabeled_the_documents_stay_out_of_the_fit() {
    let mut request = request("mda", 2, json!({"fit_on": "unlabeled"}));
    request["unlabeled_documents"] = json!(reviews("kettle", 100, 2));
    let all = run(&request);
    request["documents"].as_array_mut().unwrap().truncate(1);
    assert!(mistakes(&all, 2) <= 4);
    assert_eq!(run(&request).report.classes[0].words_up, all.report.classes[0].words_up);
}

#[test]
fn known_labels_teach_a_class_that_the_source_lacks() {
    let mut request = request("mda-tr", 3, json!({}));
    (request["classes"], request["source_documents"]) = (json!(CLASSES), json!(reviews("novel", 40, 2)));
    let untaught = run(&request);
    assert!(untaught.warnings.iter().any(|warning| warning.contains("\"mixed\"")), "{:?}", untaught.warnings);
    assert!(untaught.results.probabilities.column(2).iter().all(|&probability| probability == 0.0));
    each(&mut request, "documents", |index, document| {
        document["known_label"] = json!((index < 30).then_some(CLASSES[index % 3]));
    });
    assert!(mistakes(&run(&request), 3) <= 4);
}

#[test]
fn a_source_of_two_documents_is_enough() {
    let source = json!([{"text": "awful broken", "label": "bad"}, {"text": "great sturdy", "label": "good"}]);
    let outcome =
        run(&json!({"source_documents": source, "documents": [{"text": "broken lid"}, {"text": "great lid"}]}));
    assert_eq!(mistakes(&outcome, 2), 0);
    assert!(!step(&outcome, "cross_validation").taken);
}

/// A request for `auto` with a source of two classes, and a black box that is unsure and wrong where `errs` says.
fn beside_black_box(classes: usize, errs: fn(usize) -> bool) -> Value {
    let mut request = request("auto", classes, json!({}));
    request["source_documents"] = json!(reviews("novel", 96, 2));
    each(&mut request, "documents", |index, document| {
        let (said, margin) = ((index + usize::from(errs(index))) % classes, if errs(index) { 0.05 } else { 0.8 });
        let score = |class| margin * f32::from(class == said) + (1.0 - margin) / classes as f32;
        document["scores"] = (0..classes).map(|class| (CLASSES[class], score(class))).collect();
    });
    request
}

#[test]
fn auto_weighs_the_source_beside_a_black_box_that_makes_mistakes() {
    let outcome = run(&beside_black_box(2, |index| index % 7 == 0));
    assert!(step(&outcome, "mda").taken && outcome.results.changed(7));
    assert!(mistakes(&outcome, 2) <= 4);
}

#[test]
fn auto_leaves_out_a_source_that_lacks_a_class_or_knows_less_than_the_black_box() {
    let lacking = run(&beside_black_box(3, |_| false));
    assert!(lacking.warnings[0].ends_with("none of them has the class \"mixed\"."), "{:?}", lacking.warnings);
    let mut request = beside_black_box(2, |_| false);
    each(&mut request, "source_documents", |index, document| document["label"] = json!(CLASSES[index / 2 % 2]));
    let misled = run(&request);
    assert!(!step(&misled, "mda").taken);
    assert_eq!((mistakes(&lacking, 3), mistakes(&misled, 2)), (0, 0));
}

#[test]
fn too_many_features_are_refused_with_the_option_that_mends_it() {
    let document = |index: usize| json!({"features": {index.to_string(): 1}, "label": CLASSES[index % 2]});
    let request = json!({"method": "mda", "documents": [document(0)], "source_documents": Vec::from_iter((0..20_100).map(document))});
    let mut batch = read(&request);
    let Err(Error::Unsolvable(refusal)) = adapt::run(&batch, &Unwatched) else { panic!("it was not refused") };
    assert!(refusal.contains("set `max_features` to"), "{refusal}");
    assert!(adapt::estimated_memory(&batch) < 100 << 20);
    batch.options.max_features = Some(10_000);
    assert!(adapt::estimated_memory(&batch) > 4 * 10_000 * (10_000 + 20_100));
}

#[test]
fn progress_only_rises_and_a_cancel_stops_any_step() {
    struct CancelAt(usize, Mutex<Vec<f32>>);
    impl Progress for CancelAt {
        fn step(&self, _name: &'static str, fraction: f32) {
            self.1.lock().unwrap().push(fraction);
        }

        fn is_canceled(&self) -> bool {
            self.1.lock().unwrap().len() > self.0
        }
    }
    let batch = read(&request("auto", 2, json!({"layers": 2})));
    let whole = CancelAt(usize::MAX, Mutex::default());
    adapt::run(&batch, &whole).unwrap();
    assert!(whole.1.into_inner().unwrap().is_sorted());
    for step in 0..8 {
        let watcher = CancelAt(step, Mutex::default());
        assert_eq!(adapt::run(&batch, &watcher).err(), Some(Error::Canceled));
        assert_eq!(watcher.1.into_inner().unwrap().len(), step + 1);
    }
}

#[tokio::test]
async fn the_stored_model_predicts_and_explains_after_a_restart() {
    let mut server = TestServer::start().await;
    for (method, layers) in [("mda", 2), ("mda-tr", 1), ("auto", 1)] {
        let request = request(method, 2, json!({"layers": layers}));
        let path = server.run(&request).await;
        server = server.restart().await;
        let later = server.post(&format!("{path}/predict")).json(&json!({"documents": request["documents"]}));
        let (predicted, rows) = (json_of(later, 200).await, server.rows(&path, "").await);
        for (predicted, row) in predicted["results"].as_array().unwrap().iter().zip(&rows) {
            assert_eq!((&predicted["label"], &predicted["original_label"]), (&row["label"], &Value::Null));
            let gap = predicted["confidence"].as_f64().unwrap() - row["confidence"].as_f64().unwrap();
            assert!(method == "auto" || gap.abs() < 1e-3, "{predicted} {row}");
        }
        let explained = json_of(server.get(&format!("{path}/results/3")), 200).await;
        assert!(explained["words"][0]["word"].as_str().unwrap().contains("good"), "{explained}");
    }
}
