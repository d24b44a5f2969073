//! Awkward batches: each is adapted, or refused with the place and the field.

use base64::Engine;
use relabel::batch::{ResultFormat, RowWriter};

use super::*;

fn rows(outcome: &Outcome, format: ResultFormat, top: Option<usize>) -> String {
    let (writer, mut bytes) = (RowWriter::new(&outcome.results, format, top), Vec::new());
    writer.header(&mut bytes);
    assert_eq!(writer.rows(&outcome.results, 0..outcome.results.len(), &mut bytes), outcome.results.len());
    String::from_utf8(bytes).unwrap()
}

fn json_rows(request: &Value) -> Vec<Value> {
    serde_json::from_str(&rows(&adapted(&read_json(request).unwrap()), ResultFormat::Json, None)).unwrap()
}

fn with(row: usize, field: &str, value: Value) -> Value {
    let mut request = clean(&tickets(60, 1));
    request["documents"][row][field] = value;
    request
}

#[test]
fn a_batch_without_evidence_keeps_its_labels_and_says_why() {
    let varied = |change: fn(&mut Ticket)| {
        let mut tickets = tickets(30, 1);
        tickets.iter_mut().for_each(change);
        clean(&tickets)
    };
    let one_class =
        json!([{"text": "a b", "scores": {"label": "x", "score": 0.7}}, {"text": "a c", "scores": {"x": 0.9}}]);
    for request in [
        clean(&tickets(1, 1)),
        varied(|ticket| ticket.text = "the same words".into()),
        varied(|ticket| ticket.outage = 0.6 + ticket.outage / 4.0),
        varied(|ticket| ticket.text = ticket.id.replace('-', "")),
        one_class,
    ] {
        let outcome = adapted(&read_json(&request).unwrap());
        assert_eq!(outcome.summary.changed, 0);
        assert!(!outcome.warnings.is_empty(), "{request}");
    }
}

#[test]
fn an_empty_text_keeps_its_label() {
    for text in [json!(""), json!(null), json!("unheardof singular")] {
        let mut request = with(0, "text", text);
        request["documents"][0]["scores"] = json!([0.49, 0.51]);
        assert_eq!(json_rows(&request)[0]["label"], "outage");
    }
}

#[test]
fn a_class_that_no_document_received_stays_in_the_scores() {
    let mut request = scored(&tickets(30, 1), |ticket| json!([ticket.billing(), 0, ticket.outage]));
    request["classes"] = json!(["billing", "legal", "outage"]);
    for row in json_rows(&request) {
        let scores = row["scores"].as_object().unwrap();
        assert_eq!(scores.keys().collect::<Vec<_>>(), ["billing", "legal", "outage"]);
        assert!((scores.values().map(|score| score.as_f64().unwrap()).sum::<f64>() - 1.0).abs() < 1e-9);
        assert_eq!(row["confidence"], scores[row["label"].as_str().unwrap()]);
    }
}

#[test]
fn a_faulty_document_is_named_with_its_field() {
    for (field, value, words) in [
        ("id", json!("t-2"), "duplicate `id`"),
        ("id", json!({"id": 1}), "`id` must be"),
        ("scores", json!("oops"), "`scores`: it is \"oops\""),
        ("scores", json!([0.5, null]), "`scores`: score 2 is null"),
        ("scores", json!([1.0]), "`scores` has length 1"),
        ("scores", json!([0.2, 0.3, 0.5]), "`scores` has length 3"),
        ("scores", json!({"biling": 1, "outage": 0}), "\"biling\", which is not one of the classes"),
        ("scores", json!({"labels": ["billing"], "scores": [0.5, 0.5]}), "1 labels and 2 scores"),
        ("known_label", json!("other"), "`known_label` names \"other\""),
        ("known_label", json!(["billing"]), "`known_label` must be one label"),
        ("text", json!({}), "`text` must be a string"),
        ("vector", json!([1, 2]), "`vector` of 2 numbers"),
        ("features", json!({"a": 1}), "both `text` and `features`"),
        ("sources", json!({"a": 1}), "both `scores` and `sources`"),
    ] {
        assert_refused(read_json(&with(5, field, value)), "invalid_document", &["documents[5]", words]);
    }
}

#[test]
fn the_first_few_faulty_documents_are_listed() {
    let error = read_json(&scored(&tickets(50, 1), |_| json!([null, 1]))).unwrap_err();
    assert!(error.detail.contains("\"t-0\"") && error.detail.contains("\"t-4\"") && !error.detail.contains("\"t-5\""));
    assert!(error.detail.contains("50 documents have this fault"), "{error}");
}

#[test]
fn what_python_writes_for_missing_and_impossible_values_is_understood() {
    let lines = |second: &str| {
        let first = r#"{"text": "NaN \ud83d", "scores": [-Infinity, 0.0], "known_label": NaN}"#;
        read(format!("{first}\n\n{second}"), Format::JsonLines, &[("classes", "a,b")])
    };
    let batch = lines("").unwrap().batch;
    assert_eq!(batch.documents.content.texts().unwrap().get(0), "NaN \u{fffd}");
    assert_eq!((probabilities(&batch), &batch.documents.known_labels[..]), (vec![0.0, 1.0], &[None][..]));
    assert_refused(
        lines(r#"{"id": 7, "text": "", "scores": [NaN, 0]}"#),
        "invalid_document",
        &["line 3 (id 7)", "NaN"],
    );
}

#[test]
fn ids_come_back_as_they_were_sent() {
    let ids = [r#""007""#, "7", "1.50", "123456789012345678901234567890", r#""é\u0000\"""#];
    let lines = ids.map(|id| format!(r#"{{"id": {id}, "text": "", "predicted": "a"}}"#)).join("\n");
    let batch = read(lines + r#"{"text": "", "predicted": "a"}"#, Format::JsonLines, &[]).unwrap().batch;
    let written = rows(&adapted(&batch), ResultFormat::JsonLines, None);
    for (line, id) in written.lines().zip(ids.into_iter().chain(["5"])) {
        assert!(line.starts_with(&format!("{{\"id\":{id},")), "{line}");
    }
}

#[test]
fn control_characters_survive_in_texts_ids_and_labels() {
    let row = &json_rows(&json!([{"id": "a\u{0}b", "text": "x\u{0}\u{1b}y", "predicted": "c\u{0}\u{7}d"}]))[0];
    assert_eq!((&row["id"], &row["label"]), (&json!("a\u{0}b"), &json!("c\u{0}\u{7}d")));
}

#[test]
fn labels_work_as_their_text_however_they_are_spelled() {
    let classes_of = |labels: Value| {
        let documents = labels.as_array().unwrap().iter().map(|label| json!({"text": "", "predicted": label}));
        read_json(&documents.collect()).unwrap().classes
    };
    assert_eq!(classes_of(json!([10, 2, "2", 2.0, -1])), ["-1", "2", "10"]);
    assert_eq!(classes_of(json!([true, false, "True", true])), ["false", "true"]);
    assert_eq!(classes_of(json!(["SPAM", "Spam", "ham ", "Spam", "spam."])), ["Spam", "ham"]);
    let batch =
        read_json(&json!({"documents": [{"text": "", "scores": [0, 1], "known_label": "1.0"}], "classes": [0, 1]}));
    assert_eq!(batch.unwrap().documents.known_labels, [Some(1)]);
}

#[test]
fn labels_that_contradict_bare_arrays_point_to_the_order_of_classes() {
    let tickets = tickets(20, 1);
    let swapped = |field| {
        let mut request = scored(&tickets, |ticket| json!([ticket.outage, ticket.billing()]));
        (0..20).for_each(|row| request["documents"][row][field] = json!(tickets[row].verdict().0));
        read_json(&request)
    };
    assert_refused(swapped("predicted"), "invalid_request", &["20 of 20", "`classes` may be in the wrong order"]);
    assert!(swapped("known_label").unwrap().warnings[0].contains("`classes` may be in the wrong order"));
}

#[test]
fn a_vector_is_numbers_or_base64() {
    let bytes: Vec<u8> = [1.5_f32, -2.0].iter().flat_map(|value| value.to_le_bytes()).collect();
    let encoded = base64::engine::general_purpose::STANDARD.encode(bytes);
    let batch = |second: &str| {
        read_json(&json!([{"vector": [1.5, -2], "predicted": "a"}, {"vector": second, "predicted": "b"}]))
    };
    assert_eq!(batch(&encoded).unwrap().documents.content.vectors.unwrap(), ndarray::array![[1.5, -2.0], [1.5, -2.0]]);
    assert_refused(batch("AAA="), "invalid_document", &["documents[1]", "float32"]);
    assert_refused(batch("AADAfwAAwH8="), "invalid_document", &["documents[1]", "`vector`"]);
}

#[test]
fn features_do_not_depend_on_the_order_of_their_keys() {
    let content = |features| read_json(&json!([{"features": features, "predicted": "a"}])).unwrap().documents.content;
    assert_eq!(content(json!({"x": 1, "y": 2.5, "z": 0})), content(json!({"y": 2.5, "x": 1})));
    assert_ne!(content(json!({"x": 1, "y": 2.5})), content(json!({"y": 1, "x": 2.5})));
}

#[test]
fn an_upload_that_is_cut_off_or_corrupt_is_refused() {
    let body = clean(&tickets(20, 1)).to_string();
    for length in (1..body.len()).step_by(7) {
        assert_refused(read(&body.as_bytes()[..length], Format::Json, &[]), "malformed_json", &["cut off"]);
    }
    let table = clean_csv(&tickets(20, 1));
    let mut flipped = gzip(table.as_bytes());
    *flipped.iter_mut().nth_back(5).unwrap() ^= 1;
    let halved = |bytes: Vec<u8>| bytes[..bytes.len() / 2].to_vec();
    for (compression, bytes) in [
        (Compression::Gzip, flipped),
        (Compression::Gzip, halved(gzip(table.as_bytes()))),
        (Compression::Zstd, halved(zstd::encode_all(table.as_bytes(), 1).unwrap())),
    ] {
        let refusal = batch::read(&bytes[..], Format::Csv, compression, Request::default(), &Limits::default());
        assert_refused(refusal, "unreadable_body", &["cut off or corrupt"]);
    }
}

#[test]
fn a_syntax_error_far_into_a_body_has_its_line_and_column() {
    let mut body = serde_json::to_string_pretty(&clean(&tickets(4000, 1))).unwrap();
    let offset = body.find("\"t-3999\"").unwrap();
    body.insert(offset, '?');
    let place = format!("line {}, column 13", body[..offset].lines().count());
    assert_refused(read(body, Format::Json, &[]), "malformed_json", &["documents[3999]", &place]);
}

#[test]
fn results_are_written_with_the_best_scores_and_without_formulas() {
    let request = json!([{"id": "=1+1", "text": "", "scores": {"-1": 0.25, "@x,\"y\"": 0.7, "z": 0.05}}]);
    let outcome = adapted(&read_json(&request).unwrap());
    assert_eq!(
        rows(&outcome, ResultFormat::Csv, Some(2)),
        "id,label,confidence,original_label,changed,score_-1,\"score_@x,\"\"y\"\"\",score_z\n\
         \"'=1+1\",\"'@x,\"\"y\"\"\",0.7,\"'@x,\"\"y\"\"\",false,0.25,0.7,\n"
    );
    assert!(rows(&outcome, ResultFormat::JsonLines, Some(2)).contains(r#""scores":{"@x,\"y\"":0.7,"-1":0.25},"#));
}

#[test]
fn a_number_and_its_text_are_one_id() {
    let read_ids = |ids: [Value; 3]| {
        let body = json!({"documents": ids.map(|id| json!({"id": id, "text": "", "predicted": "a"}))}).to_string();
        batch::read(body.as_bytes(), Format::Json, Compression::None, Request::default(), &Limits::default())
    };
    assert!(read_ids([json!(1), json!("2"), json!(3)]).is_ok());
    for ids in [[json!(1), json!(2), json!("1")], [json!(0), json!("1"), json!(1)]] {
        assert!(read_ids(ids).unwrap_err().detail.contains("duplicate `id`"));
    }
}
