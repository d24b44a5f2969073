use ndarray::{Array2, s};
use ndarray_linalg::Inverse;

use super::*;

fn words_up(outcome: &Outcome) -> Vec<&str> {
    outcome.report.classes.iter().flat_map(|class| &class.words_up).map(|word| word.word.as_str()).collect()
}

#[test]
fn given_features_get_the_labels_of_the_published_closed_form() {
    const WIDTH: usize = 150;
    let (noise, ridge, mut chance) = (0.8, 0.3, Pcg64::seed_from_u64(1));
    let mut rows = Array2::<f64>::zeros((200, WIDTH + 4));
    let mut documents = Vec::new();
    for (index, mut row) in rows.rows_mut().into_iter().enumerate() {
        (0..8).for_each(|_| row[chance.random_range(0..WIDTH / 2) + 30 * (index % 3)] = chance.random());
        let scores = noisy_scores(index % 3, &mut chance);
        row.slice_mut(s![WIDTH..]).assign(&ndarray::arr1(&[scores[0], scores[1], scores[2], 1.0]));
        let features: serde_json::Map<_, _> = (0..WIDTH).map(|j| (format!("f{j}"), row[j].into())).collect();
        documents.push(json!({"features": features, "scores": scores}));
    }
    let scatter = rows.t().dot(&rows);
    let kept = |j| if j == WIDTH + 3 { 1.0 } else { 1.0 - noise };
    let q = Array2::from_shape_fn(scatter.dim(), |(i, j)| match i == j {
        true => scatter[[i, i]] * kept(i) + if i == WIDTH + 3 { 0.0 } else { ridge },
        false => scatter[[i, j]] * kept(i) * kept(j),
    });
    let p = Array2::from_shape_fn(scatter.dim(), |(i, j)| scatter[[i, j]] * kept(i));
    let rebuilt = rows.dot(&q.inv().unwrap().dot(&p));
    let best = |row: usize| (0..3).max_by(|&a, &b| rebuilt[[row, WIDTH + a]].total_cmp(&rebuilt[[row, WIDTH + b]]));

    let outcome = run("tpa", &documents, json!({"noise": noise, "ridge": ridge}));
    assert!(outcome.summary.changed > 10);
    assert_eq!(outcome.results.labels, (0..200).map(|row| best(row).unwrap() as u32).collect::<Vec<_>>());
}

#[test]
fn the_report_and_the_explanation_name_a_classs_own_words() {
    let documents = documents(300, 2);
    let outcome = run("tpa", &documents, json!({}));
    assert!(gain(&outcome, 300) > 10.0);
    for (class, report) in outcome.report.classes.iter().enumerate() {
        let own: Vec<_> = (0..60).map(|rank| spelling(4 * rank + class)).collect();
        assert!(report.words_up[..3].iter().all(|word| own.contains(&word.word) && word.weight > 0.0));
        assert!(report.words_down[..3].iter().all(|word| !own.contains(&word.word) && word.weight < 0.0));
    }
    let text = relabel::features::Content::from_texts([format!("{} {}", spelling(4), spelling(5))]);
    let mut words = outcome.model.explain(&text, 0, 1);
    words.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    assert!(words[0].word == spelling(4) && words[0].weight > 0.0 && words[1].weight < 0.0, "{words:?}");
}

#[test]
fn a_vocabulary_limits_the_terms() {
    let vocabulary = [4, 5, 6].map(spelling);
    let outcome = run("tpa", &documents(300, 3), json!({"vocabulary": vocabulary}));
    assert!(!words_up(&outcome).is_empty());
    assert!(words_up(&outcome).iter().all(|word| vocabulary.iter().any(|term| term == word)));
}

#[test]
fn a_second_black_box_adds_to_the_first() {
    let (mut documents, mut chance) =
        (rewritten(&documents(600, 4), |_, text| text[..17].into()), Pcg64::seed_from_u64(0));
    let alone = accuracy(&run("tpa", &documents, json!({})).results.labels, 600);
    for (index, document) in documents.iter_mut().enumerate() {
        let first = document.as_object_mut().unwrap().remove("scores");
        document["sources"] = json!({"first": first, "second": noisy_scores(index % 3, &mut chance)});
    }
    assert!(accuracy(&run("tpa", &documents, json!({})).results.labels, 600) > alone + 3.0);
}

#[test]
fn predicting_a_jobs_own_documents_repeats_its_results() {
    let batch = batch("tpa", &documents(300, 5), json!({"protected_classes": ["b"]}));
    let outcome = adapt::run(&batch, &Unwatched).unwrap();
    assert_eq!(outcome.model.predict(&batch.documents).unwrap(), outcome.results);
}

#[test]
fn the_confidence_in_bare_labels_follows_how_often_they_are_right() {
    let [good, poor] = [0.05, 0.6].map(|shuffled| {
        let (mut documents, mut chance) = (documents(900, 7), Pcg64::seed_from_u64(1));
        for (index, document) in documents.iter_mut().enumerate() {
            let label = if chance.random_bool(shuffled) { chance.random_range(0..3) } else { index % 3 };
            *document = json!({"text": document["text"], "predicted": (["a", "b", "c"][label])});
        }
        let outcome = run("tpa", &documents, json!({}));
        let (confidence, accuracy) = (100.0 * outcome.summary.mean_confidence, accuracy(&outcome.results.labels, 900));
        assert!((confidence - accuracy).abs() < 10.0, "{confidence} for {accuracy}");
        confidence
    });
    assert!(good > poor + 5.0, "{good} and {poor}");
}

#[test]
fn a_ridge_that_leaves_only_the_bias_is_warned_of() {
    assert!(run("tpa", &documents(300, 6), json!({})).warnings.is_empty());
    assert!(run("tpa", &documents(300, 6), json!({"ridge": 1e5})).warnings[0].contains("one class"));
}
