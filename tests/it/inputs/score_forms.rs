//! Each classifier's output, as it came, means what the clean scores do.

use relabel::adapt::ScoreKind::{self, *};

use super::*;

pub(super) type Form = (&'static str, ScoreKind, fn(&Ticket) -> Value);

fn ranked(ticket: &Ticket) -> [(&'static str, f64); 2] {
    let mut scores = [("billing", ticket.billing()), ("outage", ticket.outage)];
    scores.sort_by(|a, b| b.1.total_cmp(&a.1));
    scores
}

fn entries(ticket: &Ticket, label: &str, score: &str) -> Value {
    ranked(ticket).iter().map(|(class, value)| json!({label: class, score: value})).collect()
}

fn map(ticket: &Ticket, convert: fn(f64) -> f64) -> Value {
    ranked(ticket).into_iter().map(|(class, value)| (class, convert(value))).collect()
}

fn lists(ticket: &Ticket, labels: &str, scores: &str) -> Value {
    json!({labels: ranked(ticket).map(|entry| entry.0), scores: ranked(ticket).map(|entry| entry.1)})
}

/// The forms that name their classes.
pub(super) const NAMED: &[Form] = &[
    ("object", Probability, |t| map(t, |p| p)),
    ("pairs", Probability, |t| json!(ranked(t))),
    ("Hugging Face", Probability, |t| entries(t, "label", "score")),
    ("Hugging Face, wrapped", Probability, |t| json!([entries(t, "label", "score")])),
    ("Hugging Face, top 1", Probability, |t| json!([entries(t, "label", "score")[0]])),
    ("Hugging Face, one object", Probability, |t| entries(t, "label", "score")[0].clone()),
    (
        "zero-shot",
        Probability,
        |t| json!({"sequence": t.text, "labels": lists(t, "a", "b")["a"], "scores": lists(t, "a", "b")["b"]}),
    ),
    (
        "Comprehend sentiment",
        Probability,
        |t| json!({"Sentiment": "X", "SentimentScore": map(t, |p| p), "ResponseMetadata": {}}),
    ),
    ("Comprehend classes", Probability, |t| json!({"Classes": entries(t, "Name", "Score")})),
    (
        "Azure sentiment",
        Probability,
        |t| json!({"id": "1", "confidenceScores": map(t, |p| p), "sentences": [], "warnings": []}),
    ),
    (
        "Azure classes",
        Probability,
        |t| json!({"id": "1", "class": entries(t, "category", "confidenceScore"), "warnings": []}),
    ),
    ("Google", Probability, |t| json!({"categories": entries(t, "name", "confidence"), "languageCode": "en"})),
    ("Vertex AI", Probability, |t| lists(t, "displayNames", "confidences")),
    ("spaCy", Probability, |t| json!({"cats": map(t, |p| p)})),
    (
        "fastText",
        Probability,
        |t| json!({"labels": [format!("__label__{}", t.verdict().0)], "scores": [t.verdict().1]}),
    ),
    ("fastText's tuple", Probability, |t| json!([[format!("__label__{}", t.verdict().0)], [t.verdict().1]])),
    ("log-probabilities", LogProbability, |t| map(t, f64::ln)),
    ("one log-probability", LogProbability, |t| json!({ranked(t)[0].0: t.verdict().1.ln(), ranked(t)[1].0: -9999})),
    ("logits", Logit, |t| map(t, |p| p.ln() + 1.0)),
    ("percentages", Probability, |t| map(t, |p| (100.0 * p).round())),
    ("top percentage", Probability, |t| json!({t.verdict().0: 100.0 * t.verdict().1})),
];

/// The forms that go by the order of `classes`.
pub(super) const BARE: &[Form] = &[
    ("array", Probability, |t| json!([t.billing(), t.outage])),
    ("batch of one", Probability, |t| json!([[t.billing(), t.outage]])),
    ("log-probabilities", LogProbability, |t| json!([t.billing().ln(), t.outage.ln()])),
    ("decision_function", Logit, |t| json!((t.outage / t.billing()).ln())),
    ("one probability", Probability, |t| json!(t.outage)),
    ("one percentage", Probability, |t| json!(format!("{:.0}%", 100.0 * t.outage))),
    ("VADER", Polarity, |t| json!({"neg": 0.2, "neu": 0.7, "pos": 0.1, "compound": 2.0 * t.outage - 1.0})),
    ("Google sentiment", Polarity, |t| json!({"documentSentiment": {"magnitude": 3.1, "score": 2.0 * t.outage - 1.0}})),
    ("polarity", Polarity, |t| json!(2.0 * t.outage - 1.0)),
];

fn one(classes: &[&str], document: Value, options: Value) -> Result<Batch, Error> {
    let mut document = document;
    document["text"] = json!("a text");
    read_json(&json!({"classes": classes, "documents": [document], "options": options}))
}

fn row(classes: &[&str], scores: Value) -> Vec<f32> {
    probabilities(&one(classes, json!({"scores": scores}), json!({})).unwrap())
}

#[test]
fn every_form_reads_as_the_clean_one() {
    let tickets = tickets(40, 1);
    let expected = read_json(&clean(&tickets)).unwrap();
    for (name, kind, form) in NAMED.iter().chain(BARE) {
        let batch = read_json(&scored(&tickets, form)).unwrap_or_else(|error| panic!("{name}: {error}"));
        assert_eq!((name, batch.score_kind, &batch.warnings[..]), (name, Some(*kind), &[][..]));
        assert_same(&batch, &expected);
    }
}

#[test]
fn only_bare_numbers_need_classes() {
    let tickets = tickets(10, 2);
    let expected = read_json(&clean(&tickets)).unwrap();
    let without_classes = |form| read_json(&json!({"documents": scored(&tickets, form)["documents"]}));
    NAMED.iter().for_each(|(_, _, form)| assert_same(&without_classes(form).unwrap(), &expected));
    BARE.iter().for_each(|(_, _, form)| assert_refused(without_classes(form), "invalid_request", &["`classes`"]));
}

#[test]
fn the_missing_mass_is_spread_below_the_lowest_listed_score() {
    let classes = ["a", "b", "c", "d"];
    assert_close(row(&classes, json!([{"label": "c", "score": 0.7}])), [0.1, 0.1, 0.7, 0.1]);
    assert_close(row(&classes, json!({"b": 0.5, "a": 0.4})), [0.4, 0.5, 0.05, 0.05]);
    let doubtful = row(&classes, json!({"d": 0.1}));
    assert!(doubtful[..3].iter().all(|&other| other < doubtful[3]), "{doubtful:?}");
    assert_close([doubtful.iter().sum()], [1.0]);
}

#[test]
fn rounding_and_overshoot_are_forgiven() {
    assert_close(
        row(&["a", "b", "c"], json!({"confidenceScores": {"a": 0.0, "b": 0.33, "c": 0.66}})),
        [0.0, 0.33333, 0.66667],
    );
    assert_eq!(row(&["a", "b"], json!({"labels": ["__label__b"], "scores": [1.00001]})), [0.0, 1.0]);
    assert_eq!(row(&["a", "b"], json!({"a": 0.0, "b": -9999})), [1.0, 0.0]);
}

#[test]
fn a_lone_score_beside_a_label_is_its_confidence() {
    for field in ["scores", "confidence"] {
        for value in [json!(0.8), json!(80), json!("80%")] {
            let batch = one(&["a", "b", "c"], json!({"predicted": "a", field: value}), json!({})).unwrap();
            assert_close(probabilities(&batch), [0.8, 0.1, 0.1]);
        }
    }
    let batch = one(&["a", "b"], json!({"predicted": "a", "scores": 0.8}), json!({})).unwrap();
    assert_close(probabilities(&batch), [0.8, 0.2]);
}

#[test]
fn a_lone_score_that_cannot_be_the_labels_confidence_is_the_other_class_s() {
    let tickets = tickets(20, 3);
    let mut request = scored(&tickets, |ticket| json!(ticket.outage));
    (0..20).for_each(|row| request["documents"][row]["predicted"] = json!(tickets[row].verdict().0));
    let batch = read_json(&request).unwrap();
    assert_same(&batch, &read_json(&clean(&tickets)).unwrap());
    assert!(batch.warnings[0].contains("the probability of \"outage\""), "{:?}", batch.warnings);
}

#[test]
fn predicted_beside_scores_is_the_original_label_in_any_letter_case() {
    let document =
        json!({"predicted": "NEGATIVE", "scores": {"SentimentScore": {"Positive": 0.6, "Negative": 0.4}}, "text": ""});
    let batch = read_json(&json!([document])).unwrap();
    assert_eq!(batch.classes, ["Negative", "Positive"]);
    assert_eq!(batch.documents.original_labels, [Some(0)]);
    assert_close(probabilities(&batch), [0.4, 0.6]);
}

#[test]
fn a_polarity_as_a_logit_gives_the_same_original_labels() {
    let mut request = scored(&tickets(20, 4), |ticket| json!(2.0 * ticket.outage - 1.0));
    let [polarity, logit] = ["polarity", "logit"].map(|kind| {
        request["options"] = json!({"score_kind": kind});
        read_json(&request).unwrap()
    });
    assert_eq!(polarity.documents.original_labels, logit.documents.original_labels);
    assert_ne!(probabilities(&polarity), probabilities(&logit));
}

#[test]
fn independent_scores_are_refused_unless_stated() {
    for (scores, expected) in [(json!([0.9, 0.6]), [0.6, 0.4]), (json!({"a": 0.1, "b": 0.3}), [0.25, 0.75])] {
        let read = |options| one(&["a", "b"], json!({"scores": scores}), options);
        assert_refused(
            read(json!({})),
            "invalid_document",
            &["documents[0]", "multi-label", "`score_kind: independent`"],
        );
        assert_close(probabilities(&read(json!({"score_kind": "independent"})).unwrap()), expected);
    }
}

#[test]
fn one_stray_score_does_not_turn_probabilities_into_logits() {
    let tickets = tickets(60, 5);
    let lone = scored(&tickets, |ticket| json!(ticket.outage));
    for (mut request, stray) in
        [(clean(&tickets), json!([-0.2, 1.2])), (clean(&tickets), json!([20, 80])), (lone, json!(-0.2))]
    {
        request["documents"][7]["scores"] = stray;
        assert_refused(read_json(&request), "invalid_document", &["\"t-7\"", "not a probability"]);
    }
}

#[test]
fn scores_that_may_be_anything_are_read_as_logits_with_a_warning() {
    let batch = one(&["a", "b"], json!({"scores": [3, 7]}), json!({})).unwrap();
    assert_eq!(batch.score_kind, Some(Logit));
    assert!(batch.warnings[0].contains("score_kind"));
}

#[test]
fn each_source_has_its_own_form_and_kind() {
    let sources = json!({"z": "b", "vendor": [{"label": "a", "score": 0.9}], "margin": [-2.0, 2.0]});
    let batch = one(&["a", "b"], json!({"sources": sources}), json!({})).unwrap();
    let boxes = &batch.documents.black_boxes;
    let found: Vec<_> = boxes.iter().map(|black_box| (black_box.name.as_str(), black_box.labels_only)).collect();
    assert_eq!(found, [("margin", false), ("vendor", true), ("z", true)]);
    assert_close(
        boxes.iter().map(|black_box| black_box.clone().into_scores().probabilities[[0, 1]]),
        [0.98201, 0.1, 1.0],
    );
    assert_eq!(batch.documents.original_labels, [Some(1)]);
}

#[test]
fn every_example_in_the_manual_is_a_whole_request() {
    let blocks = include_str!("../../../docs/inputs.md").split("```json").skip(1);
    let examples: Vec<_> = blocks.map(|block| block.split("```").next().unwrap()).collect();
    assert!(examples.len() > 15);
    for example in examples {
        let batch = read(example, Format::Json, &[]).unwrap_or_else(|error| panic!("{example}: {error}")).batch;
        assert_eq!(batch.warnings, [""; 0], "{example}");
    }
}

#[test]
fn a_confidence_out_of_range_is_refused() {
    for value in [1.5, -0.2, 150.0] {
        let refusal = one(&["a", "b"], json!({"predicted": "a", "confidence": value}), json!({}));
        assert_refused(refusal, "invalid_document", &["`confidence` has", "not a probability"]);
    }
}
