//! The fields beside the documents: methods, options, sources, and documents for a fitted model.

use relabel::adapt::{Method, StopWords};

use super::*;

fn with(fields: Value) -> Result<Batch, Error> {
    let mut request = clean(&tickets(6, 1));
    request.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    read_json(&request)
}

fn source() -> Value {
    json!([{"text": "a", "label": "outage", "domain": "web"}, {"text": "b", "label": "billing", "domain": "mail"}])
}

#[test]
fn an_unknown_name_is_refused_with_the_nearest_known_one() {
    assert_refused(with(json!({"metod": "tpa"})), "unknown_field", &["did you mean `method`"]);
    assert_refused(with(json!({"noise": 0.5})), "unknown_field", &["put it in `options`"]);
    assert_refused(with(json!({"options": {"mindf": 2}})), "unknown_field", &["did you mean `min_df`"]);
    assert_refused(read("", Format::Csv, &[("text_col", "x")]), "unknown_field", &["did you mean `text_column`"]);
    assert_refused(with(json!({"method": "tap"})), "invalid_request", &["auto, tpa, mda or mda-tr"]);
}

#[test]
fn an_option_out_of_range_or_out_of_place_is_refused_by_name() {
    for (method, name, value, words) in [
        ("auto", "noise", json!(1), "below 1"),
        ("auto", "noise", json!("much"), "a number"),
        ("auto", "ridge", json!(-1), "from 0"),
        ("auto", "ngrams", json!(3), "1 or 2"),
        ("auto", "min_df", json!(0), "at least 1"),
        ("auto", "min_df", json!(0.5), "a whole number"),
        ("auto", "score_kind", json!("odds"), "log_probability"),
        ("auto", "stop_words", json!("elvish"), "no list"),
        ("auto", "min_change_confidence", json!(80), "from 0 to 1"),
        ("auto", "protected_classes", json!(["legal"]), "\"legal\""),
        ("auto", "class_priors", json!({"billing": 0.5, "legal": 0.5}), "\"legal\""),
        ("auto", "class_priors", json!({"billing": 0.5}), "no share for \"outage\""),
        ("auto", "class_priors", json!({"billing": 0.9, "outage": 0.9}), "sum to 1.8"),
        ("auto", "class_priors", json!({"billing": 1.5, "outage": -0.5}), "0 or more"),
        ("auto", "vocabulary", json!(["a"]), "it is for tpa"),
        ("auto", "lambda", json!(1), "`source_documents`"),
        ("tpa", "encoder", json!("minilm"), "it is for auto"),
    ] {
        assert_refused(with(json!({"method": method, "options": {name: value}})), "invalid_option", &[name, words]);
    }
    let features = json!({"documents": [{"features": {"a": 1}, "predicted": "x"}], "options": {"encoder": "minilm"}});
    assert_refused(read_json(&features), "invalid_option", &["`encoder`", "`text`"]);
}

#[test]
fn a_query_spells_options_plainly_and_outranks_the_body() {
    let mut request = clean(&tickets(6, 1));
    (request["method"], request["options"]) = (json!("tpa"), json!({"noise": 0.5, "ridge": 2}));
    let query = [
        ("method", "auto"),
        ("noise", "0.8"),
        ("options", r#"{"min_df": 4}"#),
        ("stop_words", "de"),
        ("protected_classes", "Outage"),
        ("class_priors", "billing:25,outage:75"),
        ("metadata", r#"{"customer": 7}"#),
    ];
    let Submission { batch: Batch { method, options, .. }, metadata, .. } =
        read(request.to_string(), Format::Json, &query).unwrap();
    assert_eq!((method, options.noise, options.ridge, options.min_df), (Method::Auto, Some(0.8), Some(2.0), Some(4)));
    assert_eq!(options.stop_words, Some(StopWords::Language("de".into())));
    assert_eq!(options.protected_classes.unwrap(), ["outage"]);
    assert_eq!(options.class_priors.unwrap()["outage"], 0.75);
    assert_eq!(metadata.unwrap()["customer"], 7);
}

#[test]
fn a_source_makes_scores_unnecessary() {
    let request = |method| {
        read_json(&json!({
            "documents": [{"text": "c"}], "source_documents": source(), "unlabeled_documents": [{"text": "d"}],
            "method": method, "options": {"lambda": 1, "fit_on": "unlabeled"},
        }))
    };
    for batch in ["auto", "mda-tr"].map(|method| request(method).unwrap()) {
        let source = batch.source.unwrap();
        assert_eq!((source.labels, source.domains, batch.unlabeled.unwrap().len()), (vec![1, 0], vec![1, 0], 1));
        assert_eq!((batch.classes, batch.documents.original_labels), (CLASSES.map(String::from).to_vec(), vec![None]));
    }
    assert_refused(request("mda"), "invalid_option", &["`lambda`"]);
    assert_refused(request("tpa"), "invalid_document", &["`scores` is missing"]);
}

#[test]
fn source_and_unlabeled_documents_must_suit_the_request() {
    let unlike = json!([{"vector": [1], "label": "outage"}]);
    for (fields, code, words) in [
        (json!({"method": "mda"}), "invalid_request", "`source_documents`"),
        (json!({"unlabeled_documents": [{"text": "d"}]}), "invalid_request", "`unlabeled_documents`"),
        (json!({"source_documents": source(), "options": {"fit_on": "unlabeled"}}), "invalid_option", "`fit_on`"),
        (json!({"source_documents": [source()[0]]}), "invalid_request", "two classes"),
        (json!({"source_documents": [{"text": "a"}]}), "invalid_document", "source_documents[0]: `label` is missing"),
        (json!({"source_documents": unlike}), "invalid_document", "`vector`"),
        (json!({"classes": ["a", "a"]}), "invalid_request", "twice"),
        (json!({"documents": []}), "invalid_request", "no `documents`"),
    ] {
        assert_refused(with(fields), code, &[words]);
    }
}

#[test]
fn a_request_part_goes_with_a_file() {
    let limits = Limits::default();
    let part = json!({"method": "mda", "text_column": "body", "source_documents": source()});
    let request = Request::from_json(part.to_string().as_bytes(), &limits).unwrap();
    let batch = batch::read(&b"body\nhello\n"[..], Format::Csv, Compression::None, request, &limits).unwrap().batch;
    assert_eq!((batch.method, batch.documents.len(), batch.source.unwrap().labels.len()), (Method::Mda, 1, 2));
    assert_refused(
        Request::from_json(br#"{"documents": [{"text": ""}]}"#, &limits),
        "invalid_request",
        &["beside a file"],
    );
}

#[test]
fn later_documents_are_read_as_the_job_s_were() {
    let logits = scored(&tickets(30, 1), |ticket| json!([0, (ticket.outage / ticket.billing()).ln()]));
    let model = adapted(&read_json(&logits).unwrap()).model;
    let later =
        |request: Value| batch::read_for_model(request.to_string().as_bytes(), model.expects(), &Limits::default());
    let documents = later(json!({"documents": [{"text": "refund", "scores": [0, 1]}]})).unwrap();
    assert_close(documents.black_boxes[0].probabilities.iter().copied(), [0.26894, 0.73106]);
    for (document, words) in [
        (json!({"text": "refund"}), "`scores` is missing"),
        (json!({"text": "refund", "scores": {"legal": 1, "outage": 2}}), "not one of the classes"),
        (json!({"text": "refund", "sources": {"a": [0, 1]}}), "not `sources`"),
        (json!({"features": {"refund": 1}, "scores": [0, 1]}), "the job's documents have `text`"),
    ] {
        assert_refused(later(json!({"documents": [document]})), "invalid_document", &[words]);
    }
    assert_refused(later(json!({"documents": [], "method": "tpa"})), "unknown_field", &["`method`"]);
}

#[test]
fn column_parameters_name_the_fields_of_json_documents() {
    let line = r#"{"key": 5, "id": 6, "review": "kept", "text": "other", "output": {"a": 0.25, "b": 0.75}}"#;
    let query = [("id_column", "key"), ("text_column", "review"), ("score_columns", "output")];
    let expected = read_json(&json!([{"id": 5, "text": "kept", "scores": {"a": 0.25, "b": 0.75}}]));
    assert_eq!(read(line, Format::JsonLines, &query).unwrap().batch, expected.unwrap());
    assert_refused(with(json!({"text_column": "review"})), "invalid_request", &["in the query"]);
}
