use super::*;

#[test]
fn no_document_leaves_a_protected_class() {
    for method in METHODS {
        let moves_from_a = |options| {
            let report = run(method, &documents(300, 1), options).report;
            assert!(report.transitions.iter().any(|transition| transition.to == "a"));
            report.transitions.iter().any(|transition| transition.from == "a")
        };
        assert!(moves_from_a(json!({})) && !moves_from_a(json!({"protected_classes": ["a"]})), "{method}");
    }
}

#[test]
fn a_change_below_the_least_confidence_is_not_made() {
    for method in METHODS {
        let free = run(method, &documents(300, 2), json!({})).results;
        let mut confidences: Vec<_> =
            (0..300).filter(|&row| free.changed(row)).map(|row| free.confidence(row)).collect();
        confidences.sort_by(f32::total_cmp);
        let least = confidences[confidences.len() / 2];
        let held = run(method, &documents(300, 2), json!({"min_change_confidence": f64::from(least) - 1e-9})).results;
        assert!((0..300).all(|row| held.changed(row) == (free.changed(row) && free.confidence(row) >= least)));
    }
}

#[test]
fn a_known_label_is_kept_against_every_other_voice_and_needs_no_review() {
    let mut documents = documents(300, 3);
    documents[0]["scores"] = json!([0.9, 0.05, 0.05]);
    documents[0]["known_label"] = "c".into();
    for method in METHODS {
        let outcome = run(method, &documents, json!({"protected_classes": ["a"]}));
        assert_eq!((outcome.results.labels[0], outcome.results.confidence(0)), (2, 1.0));
        assert!(outcome.report.review.iter().all(|entry| entry.id.json() != "0"));
    }
}
