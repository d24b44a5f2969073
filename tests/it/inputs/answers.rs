//! Which of a classifier's answers are classes, and what its numbers mean.

use super::*;

/// A batch with so many of each answer.
fn answered(answers: &[(&str, usize)], query: &[(&str, &str)]) -> Result<Batch, Error> {
    let documents = answers.iter().flat_map(|&(answer, count)| vec![json!({"text": "", "predicted": answer}); count]);
    read(documents.collect::<Value>().to_string(), Format::Json, query).map(|submission| submission.batch)
}

fn with_scores(scores: &[Value], classes: &str) -> Batch {
    let documents: Value = scores.iter().map(|scores| json!({"text": "", "scores": scores})).collect();
    let query: Vec<_> = [("classes", classes)].into_iter().filter(|_| !classes.is_empty()).collect();
    read(documents.to_string(), Format::Json, &query).unwrap().batch
}

fn later(job: &Batch, documents: Value) -> Result<adapt::Documents, Error> {
    let model = adapted(job).model;
    batch::read_for_model(json!({"documents": documents}).to_string().as_bytes(), model.expects(), &Limits::default())
}

#[test]
fn a_name_of_its_own_is_a_class_however_rare() {
    for name in ["legal", "very positive", "positive+", "Login failed", "Debt is not yours", "payment_error"] {
        let batch = answered(&[("positive", 40), ("negative", 40), (name, 1)], &[]).unwrap();
        assert!(batch.classes.iter().any(|class| class == name), "{name}: {:?}", batch.classes);
    }
}

#[test]
fn a_frequent_name_is_a_class_however_it_reads() {
    for name in ["not card", "card or loan", "card - lost", "I can't log in", "None", "unknown", "ERROR"] {
        let batch = answered(&[("card", 20), ("loan", 20), (name, 25)], &[]).unwrap();
        assert_eq!((batch.classes.len(), batch.documents.unanswered()), (3, 0), "{name}");
        assert_eq!(batch.warnings.len(), usize::from(["None", "unknown", "ERROR"].contains(&name)), "{name}");
    }
    assert_eq!(answered(&[("info", 90), ("warning", 8), ("error", 2)], &[]).unwrap().classes.len(), 3);
    assert_eq!(answered(&[("0", 50), ("1", 50), ("-1", 1)], &[]).unwrap().classes, ["-1", "0", "1"]);
}

#[test]
fn a_rare_failure_is_no_answer_unless_it_is_listed() {
    for name in ["None", "not card", "Error: 429", "API_ERROR", "0.5", "Please give me a text."] {
        let answers = [("card", 40), ("loan", 40), (name, 1)];
        let batch = answered(&answers, &[]).unwrap();
        assert_eq!((batch.classes.len(), batch.documents.original_labels[80]), (2, None), "{name}");
        assert!(!batch.documents.black_boxes[0].has_answer(80));
        let listed = answered(&answers, &[("classes", &json!(["card", "loan", name]).to_string())]).unwrap();
        assert_eq!(listed.documents.original_labels[80], Some(2), "{name}");
    }
}

#[test]
fn an_error_that_names_its_cause_is_no_answer() {
    for name in ["ERROR_TIMEOUT", "timeout_error", "RateLimitError", "APITimeoutError", "err-unknown", "JSON error"] {
        let batch = answered(&[("card", 40), ("loan", 40), (name, 15)], &[]).unwrap();
        assert_eq!((batch.classes.len(), batch.documents.unanswered()), (2, 15), "{name}");
    }
}

#[test]
fn a_caption_in_any_language_is_no_part_of_a_class() {
    for [card, loan] in
        [["Kategorie: card", "Kategorie: Loan"], ["类别：card", "类别：loan"], ["Classe : card", "Classe : loan"]]
    {
        let batch = answered(&[(card, 30), (loan, 30), ("card", 20), ("loan", 20)], &[]).unwrap();
        assert_eq!(batch.classes, ["card", "loan"], "{card}");
        assert_eq!([0, 30].map(|row| batch.documents.original_labels[row]), [Some(0), Some(1)], "{card}");
    }
    let hierarchy = ["it: other", "it: email", "it: printer", "it: vpn", "other", "email"].map(|name| (name, 20));
    assert_eq!(answered(&hierarchy, &[]).unwrap().classes.len(), 6);
}

#[test]
fn two_classes_in_one_answer_share_it() {
    for answer in ["b#a", "b, a", "b/a", "b and a", "['b', 'a']", "[\"b\", \"a\"]", "__label__b __label__a"] {
        let batch = answered(&[(answer, 1), ("a", 3), ("b", 3), ("c", 3)], &[]).unwrap();
        assert_eq!((&probabilities(&batch)[..3], batch.classes.len()), (&[0.5, 0.5, 0.0][..], 3), "{answer}");
        assert_eq!(batch.documents.original_labels[0], Some(1));
    }
}

#[test]
fn a_column_of_mostly_no_answers_is_refused_with_an_example() {
    let refusal = answered(&[("a", 2), ("Positive", 3)], &[("classes", "a,b")]);
    assert_refused(refusal, "invalid_document", &["3 of 5", "documents[2] has \"Positive\"", "`predicted_column`"]);
    assert_refused(answered(&[("N/A", 3)], &[]), "invalid_document", &["3 of 3"]);
    assert_refused(answered(&[("1", 3), ("2", 3)], &[("classes", "a,b")]), "invalid_document", &["6 of 6"]);
}

#[test]
fn a_fallback_is_a_class_whose_confidence_says_nothing() {
    let intent = |name, confidence| json!({"name": name, "confidence": confidence});
    let ranking =
        |first: Vec<Value>| json!({"intent_ranking": ([first, vec![intent("a", 0.6), intent("b", 0.4)]].concat())});
    let rasa = with_scores(&[ranking(vec![intent("nlu_fallback", 0.7)]), ranking(vec![])], "");
    assert_close(probabilities(&rasa), [0.0, 0.0, 1.0, 0.6, 0.4, 0.0]);

    let matched = |name, confidence| json!({"queryResult": {"intent": {"displayName": name}, "intentDetectionConfidence": confidence}});
    let dialogflow = with_scores(&[matched("Default", 0.0), matched("a", 0.8), matched("b", 0.6)], "");
    assert_close(probabilities(&dialogflow)[..6].to_vec(), [1.0, 0.0, 0.0, 0.1, 0.8, 0.1]);
}

#[test]
fn a_zero_that_google_leaves_out_is_a_zero() {
    let sentiments = [json!({"magnitude": 0.4}), json!({}), json!({"magnitude": 0.4, "score": -0.4})];
    let batch = with_scores(&sentiments.map(|sentiment| json!({"documentSentiment": sentiment})), "no,yes");
    assert_close(probabilities(&batch), [0.5, 0.5, 0.5, 0.5, 0.7, 0.3]);
    let categories = json!({"categories": [{"name": "a", "confidence": 1}, {"name": "b"}]});
    assert_close(probabilities(&with_scores(&[categories], "")), [1.0, 0.0]);
}

#[test]
fn names_in_scores_are_merged_by_letter_case_unless_each_row_has_both() {
    let batch = with_scores(&[json!({"Spam": 0.2, "ham": 0.8}), json!({"spam": 0.9, "HAM": 0.1})], "");
    assert_close(probabilities(&batch), [0.8, 0.2, 0.1, 0.9]);
    assert_eq!(with_scores(&[json!({"us": 0.2, "US": 0.8})], "").classes, ["US", "us"]);
}

#[test]
fn a_token_that_begins_two_classes_counts_for_neither() {
    let tokens = json!({"card": 0.4_f64.ln(), "card_f": 0.3_f64.ln(), " Loan": 0.1_f64.ln(), "lo": 0.2_f64.ln()});
    assert_close(probabilities(&with_scores(&[tokens], "card_fee,card_lost,loan")), [0.5, 0.0, 0.5]);
}

#[test]
fn one_probability_without_a_second_name_gets_one_or_is_refused() {
    let batch = with_scores(&[json!({"cats": {"spam": 0.2}}), json!({"cats": {"spam": 0.9}})], "");
    assert_eq!(batch.classes, ["not spam", "spam"]);
    assert_close(probabilities(&batch), [0.8, 0.2, 0.1, 0.9]);
    let head = json!([{"text": "", "scores": [{"label": "LABEL_0", "score": 0.2}]}]).to_string();
    assert_refused(read(head, Format::Json, &[("classes", "a,b")]), "invalid_document", &["one output", "`classes`"]);
}

#[test]
fn a_confidence_stays_beside_its_label_on_a_scale_of_one() {
    for (highest, step) in [(1.0, 0.05), (5.0, 0.25), (100.0, 5.0)] {
        let document =
            |row: u8| json!({"text": "", "predicted": row % 3, "confidence": highest - step * f64::from(row)});
        let black_box = &read_json(&(0..12).map(document).collect()).unwrap().documents.black_boxes[0];
        assert!(black_box.labels_only);
        assert_close(black_box.confidences.clone().unwrap(), (0..12).map(|row| 1.0 - 0.05 * row as f32));
    }
}

#[test]
fn two_swapped_classes_of_four_are_named() {
    let classes = ["a", "b", "c", "d"];
    let document = |row: usize| json!({"text": "", "predicted": classes[row % 4], "scores": ([0, 1, 2, 3].map(|class| u8::from(class == row % 4)))});
    let refusal = read((0..20).map(document).collect::<Value>().to_string(), Format::Json, &[("classes", "a,c,b,d")]);
    assert_refused(refusal, "invalid_request", &["10 of 10 documents of \"c\", \"b\",", "wrong order"]);
}

#[test]
fn a_later_document_is_read_on_the_job_s_scale() {
    let job = with_scores(&[json!(80), json!(30), json!(55)], "a,b");
    let documents = later(&job, json!([{"text": "", "scores": 1}, {"text": "", "predicted": "c"}])).unwrap();
    assert_close(documents.black_boxes[0].probabilities.iter().copied(), [0.99, 0.01, 0.5, 0.5]);
    assert_eq!(documents.original_labels, [Some(0), None]);
}

#[test]
fn a_job_on_source_documents_alone_refuses_later_scores() {
    let source = ["a a", "b b"].map(|text| json!({"text": text, "label": text[..1]}));
    let request =
        json!({"documents": [{"text": "a b"}], "source_documents": source, "method": "mda", "options": {"min_df": 1}});
    let job = read_json(&request).unwrap();
    assert_refused(later(&job, json!([{"text": "a", "scores": [0, 1]}])), "invalid_document", &["`scores`", "source"]);
    assert!(later(&job, json!([{"text": "a", "label": "a", "score": 4}])).unwrap().black_boxes.is_empty());
}
