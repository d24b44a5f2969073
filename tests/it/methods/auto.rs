use relabel::adapt::Step;
use relabel::features::Content;

use super::*;

const COUNT: usize = 1500;

fn auto(documents: &[Value]) -> Outcome {
    run("auto", documents, json!({}))
}

fn truth(document: &Value) -> u32 {
    (document["id"].as_u64().unwrap() % 3) as u32
}

/// In points, for documents in any selection.
fn right(labels: &[u32], documents: &[Value]) -> f64 {
    let right = labels.iter().zip(documents).filter(|&(&label, document)| label == truth(document)).count();
    100.0 * right as f64 / documents.len() as f64
}

fn gain_on(outcome: &Outcome, documents: &[Value]) -> f64 {
    right(&outcome.results.labels, documents) - right(&crate::original_labels(&outcome.results), documents)
}

fn step<'a>(outcome: &'a Outcome, name: &str) -> &'a Step {
    outcome.report.steps.iter().find(|step| step.name == name).unwrap()
}

fn scores(document: &Value) -> Vec<f64> {
    serde_json::from_value(document["scores"].clone()).unwrap()
}

fn rescored(documents: &[Value], mut odds: impl FnMut(&Value) -> Vec<f64>) -> Vec<Value> {
    let mut documents = documents.to_vec();
    for document in &mut documents {
        let odds = odds(document);
        document["scores"] = odds.iter().map(|one| one / odds.iter().sum::<f64>()).collect();
    }
    documents
}

fn as_labels(documents: &[Value], with_confidence: bool) -> Vec<Value> {
    let label = |document: &Value| {
        let (best, score) = scores(document).into_iter().enumerate().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
        let mut labelled = json!({"id": document["id"], "text": document["text"], "predicted": CLASSES[best]});
        if with_confidence {
            labelled["confidence"] = score.into();
        }
        labelled
    };
    documents.iter().map(label).collect()
}

fn cut_to(words: usize, documents: &[Value]) -> Vec<Value> {
    rewritten(documents, |_, text| text.split(' ').take(words).collect::<Vec<_>>().join(" "))
}

/// The black box favours class `a`, and the texts are too short to show it.
fn biased() -> Vec<Value> {
    rescored(&cut_to(3, &documents(COUNT, 1)), |document| {
        scores(document).iter().zip([3.0, 1.0, 1.0]).map(|(score, factor)| score * factor).collect()
    })
}

/// Ten documents of class `a` for each of `b` and of `c`.
fn skewed() -> Vec<Value> {
    let kept = |&(index, _): &(usize, Value)| index % 3 == 0 || index % 30 < 3;
    documents(3 * COUNT, 2).into_iter().enumerate().filter(kept).map(|(_, document)| document).collect()
}

fn confirm(documents: &mut [Value], wanted: impl Fn(usize, &Value) -> bool) {
    for (_, document) in documents.iter_mut().enumerate().filter(|(index, document)| wanted(*index, document)) {
        document["known_label"] = CLASSES[truth(document) as usize].into();
    }
}

#[test]
fn scores_labels_and_features_each_give_a_large_gain() {
    let scored = documents(COUNT, 1);
    let as_features = |document: &Value| {
        let words = document["text"].as_str().unwrap().split(' ');
        json!({"features": words.map(|word| (word, 1)).collect::<Value>(), "scores": document["scores"]})
    };
    let forms = [as_labels(&scored, false), as_labels(&scored, true), scored.iter().map(as_features).collect(), scored];
    for (form, documents) in forms.iter().enumerate() {
        let gain = gain(&auto(documents), COUNT);
        assert!(gain > if form == 0 { 7.0 } else { 15.0 }, "form {form}: {gain}");
    }
}

#[test]
fn a_skewed_batch_is_not_pulled_toward_balance() {
    for documents in [skewed(), cut_to(4, &skewed())] {
        let outcome = auto(&documents);
        assert!(gain_on(&outcome, &documents) > 0.0);
        let largest = &outcome.report.classes[0];
        assert!(largest.after as f64 > 0.97 * largest.before.unwrap() as f64, "{largest:?}");
    }
}

#[test]
fn a_black_box_far_better_than_the_words_is_not_harmed() {
    let mut chance = Pcg64::seed_from_u64(3);
    let expert = rescored(&cut_to(4, &documents(COUNT, 3)), |document| {
        (0..3).map(|class| (4.0 * chance.random::<f64>() + 3.4 * f64::from(class == truth(document))).exp()).collect()
    });
    for documents in [as_labels(&expert, false), expert] {
        let outcome = auto(&documents);
        assert!(accuracy(&crate::original_labels(&outcome.results), COUNT) > 96.0);
        assert!(gain(&outcome, COUNT) > -0.3, "{}", gain(&outcome, COUNT));
    }
}

#[test]
fn clusters_that_are_not_the_classes_are_not_followed() {
    // Most of each text is about one of three subjects that have nothing to do with its class.
    let subjects = documents(3 * COUNT, 5);
    let subject = |index: usize| subjects[3 * index + index / 3 % 3]["text"].as_str().unwrap().replace(' ', "x ");
    let mixed = rewritten(&cut_to(4, &documents(COUNT, 4)), |index, text| format!("{text} {}x", subject(index)));
    let outcome = auto(&mixed);
    assert!(gain(&outcome, COUNT) > 0.0);
    assert!(!step(&outcome, "clusters").reason.contains("labels follow them"));
}

#[test]
fn sharp_clusters_that_are_the_classes_overrule_bare_labels() {
    let more = documents(3 * COUNT, 5);
    let longer = |index: usize, _: &str| {
        (0..3).map(|part| more[index + part * COUNT]["text"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
    };
    let outcome = auto(&as_labels(&rewritten(&documents(COUNT, 4), longer), false));
    assert!(step(&outcome, "clusters").reason.contains("labels follow them"), "{:?}", outcome.report.steps);
    assert!(accuracy(&outcome.results.labels, COUNT) > 99.0);
}

#[test]
fn scores_that_the_words_cannot_predict_come_back_unchanged_with_a_warning() {
    let mut chance = Pcg64::seed_from_u64(6);
    let outcome = auto(&rescored(&documents(COUNT, 6), |_| (0..3).map(|_| chance.random()).collect()));
    assert_eq!(outcome.summary.changed, 0);
    assert!(outcome.warnings[0].contains("say nothing"), "{:?}", outcome.warnings);
}

#[test]
fn a_job_that_changes_nothing_says_what_would_help() {
    let right = |document: &Value| (0..3).map(|class| if class == truth(document) { 500.0 } else { 1.0 }).collect();
    let outcome = auto(&rescored(&cut_to(6, &documents(120, 6)), right));
    assert_eq!(outcome.summary.changed, 0);
    assert!(outcome.warnings[0].contains("contradict none") && outcome.warnings[0].contains("More documents"));
}

#[test]
fn a_stray_or_empty_class_changes_nothing_for_the_rest() {
    let labelled = as_labels(&documents(COUNT, 1), false);
    let labels = |documents: &[Value], classes: &[&str]| {
        let body = json!({"classes": classes, "documents": documents}).to_string();
        relabel::adapt::run(&crate::encoder::read(&body), &relabel::progress::Unwatched).unwrap().results.labels
    };
    let mut with_stray = labelled.clone();
    with_stray.push(json!({"id": "stray", "text": labelled[0]["text"].as_str().unwrap()[4..], "predicted": "odd"}));
    let (plain, widened) = (labels(&labelled, &CLASSES), labels(&with_stray, &["a", "b", "c", "empty", "odd"]));
    assert_eq!(widened[..COUNT], plain);
    assert_eq!(widened[COUNT], 4);
}

#[test]
fn near_copies_with_a_wrong_label_do_not_vouch_for_one_another() {
    let plain = as_labels(&documents(COUNT, 1), false);
    let template = [0, 3, 6].map(|row| plain[row]["text"].as_str().unwrap()).join(" ");
    let copy = |number| json!({"id": 3 * (COUNT + number), "text": format!("{template} n{number}"), "predicted": "b"});
    let with_copies =
        |count| auto(&plain.iter().cloned().chain((0..count).map(copy)).collect::<Vec<_>>()).results.labels;
    let (once, often) = (with_copies(1), with_copies(600));
    assert!(accuracy(&often, COUNT) > accuracy(&once, COUNT) - 0.5);
    assert!(often[COUNT..].iter().all(|&label| label == once[COUNT]));
}

#[test]
fn a_confidence_is_a_probability_only_where_it_behaves_like_one() {
    let (stated, mut chance) = (as_labels(&cut_to(3, &documents(COUNT, 1)), true), Pcg64::seed_from_u64(4));
    let bare = gain(&auto(&as_labels(&cut_to(3, &documents(COUNT, 1)), false)), COUNT);
    let mut with = |change: &dyn Fn(f64, f64) -> f64| {
        let mut documents = stated.clone();
        for document in &mut documents {
            document["confidence"] = change(document["confidence"].as_f64().unwrap(), chance.random()).into();
        }
        auto(&documents)
    };
    for (outcome, words, least) in [
        (with(&|probability, _| probability), "like a probability", bare + 1.0),
        (with(&|probability, _| (probability - 0.33).powi(2)), "only its order", bare + 1.0),
        (with(&|_, noise| 0.01 + 0.98 * noise), "not used", bare - 0.01),
    ] {
        assert!(step(&outcome, "confidence").reason.contains(words), "{:?}", outcome.report.steps);
        assert!(gain(&outcome, COUNT) > least, "{words}: {} against {bare}", gain(&outcome, COUNT));
    }
}

#[test]
fn class_priors_are_met_and_mend_a_biased_black_box() {
    let told = |a, b, c| run("auto", &biased(), json!({"class_priors": {"a": a, "b": b, "c": c}}));
    assert!(gain(&told(0.334, 0.333, 0.333), COUNT) > gain(&auto(&biased()), COUNT) + 5.0);
    for (class, share) in told(0.0, 0.8, 0.2).report.classes.iter().zip([0.0, 0.8, 0.2]) {
        assert!((class.after as f64 / COUNT as f64 - share).abs() < 0.01, "{}: {}", class.class, class.after);
    }
}

#[test]
fn a_few_confirmed_labels_mend_a_biased_black_box_for_the_rest() {
    let mut documents = biased();
    let before = auto(&documents);
    confirm(&mut documents, |index, _| index >= COUNT - 60);
    assert!(gain(&auto(&documents), COUNT - 60) > gain(&before, COUNT - 60) + 5.0);
}

#[test]
fn confirmed_labels_that_are_no_fair_sample_do_no_harm_to_good_labels() {
    // Beside weak first labels, a list of the small classes does harm: see docs/answers.md.
    let documents = cut_to(8, &skewed());
    let before = auto(&documents);
    let originals = crate::original_labels(&before.results);
    let of_small_classes = |index: usize, document: &Value| index < 400 && truth(document) != 0;
    let corrections = |index: usize, document: &Value| index < 400 && originals[index] != truth(document);
    for picked in [&of_small_classes as &dyn Fn(usize, &Value) -> bool, &corrections] {
        let mut confirmed = documents.clone();
        confirm(&mut confirmed, picked);
        let rest = |outcome: &Outcome| right(&outcome.results.labels[400..], &documents[400..]);
        let (before, after) = (rest(&before), rest(&auto(&confirmed)));
        assert!(after > before - 1.0, "{after} after {before}");
    }
}

#[test]
fn a_useless_black_box_beside_a_good_one_is_ignored() {
    let (alone, mut chance) = (cut_to(6, &documents(COUNT, 7)), Pcg64::seed_from_u64(7));
    for classes_it_names in [3, 1] {
        let beside = |document: &Value| {
            let mut loud = [0.005; 3];
            loud[chance.random_range(0..classes_it_names)] = 0.99;
            json!({"text": document["text"], "sources": {"good": document["scores"], "loud": loud}})
        };
        let both = auto(&alone.iter().map(beside).collect::<Vec<_>>());
        assert!(accuracy(&both.results.labels, COUNT) > accuracy(&auto(&alone).results.labels, COUNT) - 1.0);
        assert!(step(&both, "sources").reason.contains("\"loud\" 0%"));
    }
}

#[test]
fn confidence_is_near_the_accuracy_and_the_review_list_holds_the_errors() {
    let outcome = auto(&as_labels(&cut_to(6, &documents(COUNT, 8)), false));
    let errors = 1.0 - accuracy(&outcome.results.labels, COUNT) / 100.0;
    assert!((1.0 - outcome.summary.mean_confidence - errors).abs() < 0.1, "{errors} {:?}", outcome.summary);
    let review = &outcome.report.review;
    let wrong = review.iter().filter(|entry| entry.label != CLASSES[entry.id.json().parse::<usize>().unwrap() % 3]);
    assert!(wrong.count() as f64 / review.len() as f64 > 2.0 * errors);
}

#[test]
fn later_documents_fare_as_well_as_the_batchs_own() {
    for words in [6, 20] {
        let (own, later) = (cut_to(words, &documents(COUNT, 9)), cut_to(words, &documents(COUNT, 10)));
        let predicted = auto(&own).model.predict(&batch("auto", &later, json!({})).documents).unwrap();
        assert!(accuracy(&predicted.labels, COUNT) > accuracy(&auto(&later).results.labels, COUNT) - 2.5);
    }
}

#[test]
fn an_explanation_names_the_words_for_and_against() {
    // The commonest words of classes `b` and `c`, and one of no class.
    let text = [1, 2, 3].map(spelling).join(" ");
    let words = auto(&documents(COUNT, 11)).model.explain(&Content::from_texts([text]), 1, 2);
    let weight = |word| words.iter().find(|found| found.word == spelling(word)).map_or(0.0, |found| found.weight);
    assert!(weight(1) > 5.0 * weight(3).abs() && -weight(2) > 5.0 * weight(3).abs(), "{words:?}");
}

#[test]
fn a_batch_too_large_to_learn_from_whole_gains_throughout() {
    let outcome = auto(&cut_to(8, &documents(66_000, 12)));
    assert!(step(&outcome, "denoise").reason.contains("50000 distinct"));
    let like_a_small_one = gain(&auto(&cut_to(8, &documents(3 * COUNT, 12))), 3 * COUNT);
    assert!(gain(&outcome, 66_000) > like_a_small_one - 1.5 && like_a_small_one > 10.0);
}
