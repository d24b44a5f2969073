use serde_json::{Value, json};

use crate::server::{TestServer, example_documents, example_request, expect, json_of, refused};

#[tokio::test]
async fn the_example_comes_back_in_order_and_more_accurate() {
    let server = TestServer::start().await;
    let (documents, rows) = (example_documents(), server.rows(&server.run(&example_request()).await, "").await);
    assert!(documents.iter().map(|document| &document["id"]).eq(rows.iter().map(|row| &row["id"])));
    let right = |field| documents.iter().zip(&rows).filter(|(document, row)| document["truth"] == row[field]).count();
    assert!(right("label") > right("original_label"));
}

#[tokio::test]
async fn pages_and_streams_hold_the_same_rows() {
    let server = TestServer::start().await;
    // More rows than one chunk of a stream holds.
    let document = |row| json!({"text": format!("w{} v{}", row % 50, row % 7), "scores": [row % 10, 4]});
    let documents: Vec<_> = (0..9000).map(document).collect();
    let options = json!({"score_kind": "logit"});
    let request = json!({"classes": ["a", "b"], "documents": documents, "method": "tpa", "options": options});
    let path = server.run(&request).await;
    let streamed = server.rows(&path, "").await;
    assert!(streamed.iter().map(|row| row["id"].as_u64().unwrap()).eq(0..9000));

    let (mut paged, mut cursor) = (Vec::new(), Some("0".to_owned()));
    while let Some(next) = cursor {
        let page = json_of(server.get(&format!("{path}/results?limit=3000&cursor={next}")), 200).await;
        paged.extend(page["results"].as_array().unwrap().clone());
        cursor = page["next"].as_str().map(str::to_owned);
    }
    assert_eq!(paged, streamed);

    let csv = expect(server.get(&format!("{path}/results")).header("accept", "text/csv"), 200).await;
    let csv = csv.bytes().await.unwrap();
    let labels = csv::Reader::from_reader(&csv[..]).into_records().map(|record| json!(record.unwrap()[1]));
    assert!(labels.eq(streamed.iter().map(|row| row["label"].clone())));
}

#[tokio::test]
async fn rows_are_filtered_and_their_scores_cut() {
    let server = TestServer::start().await;
    let path = server.run(&example_request()).await;
    let all = server.rows(&path, "").await;
    type Keeps = fn(&Value) -> bool;
    let filters: [(&str, Keeps); 3] = [
        ("?changed=true", |row| row["changed"] == true),
        ("?changed=false", |row| row["changed"] == false),
        ("?original_label=positive&label=negative", |row| row["changed"] == true && row["label"] == "negative"),
    ];
    for (query, keeps) in filters {
        let expected: Vec<_> = all.iter().filter(|row| keeps(row)).cloned().collect();
        assert!(!expected.is_empty(), "{query}");
        assert_eq!(server.rows(&path, query).await, expected);
        assert_eq!(json_of(server.get(&format!("{path}/results{query}")), 200).await["results"], json!(expected));
    }
    assert!(server.rows(&path, "?top=1").await.iter().all(|row| row["scores"].as_object().unwrap().len() == 1));
    for query in ["top=0", "label=other", "limit=10001", "cursor=x", "changed=maybe"] {
        refused(server.get(&format!("{path}/results?{query}")), 400, "invalid_parameter").await;
    }
}

#[tokio::test]
async fn accept_chooses_the_format() {
    let server = TestServer::start().await;
    let results = format!("{}/results", server.run(&example_request()).await);
    for (accept, media_type) in [
        ("*/*", "application/json"),
        ("text/html, application/xml;q=0.9, */*;q=0.8", "application/json"),
        ("*/*, Text/CSV", "text/csv"),
        ("text/*", "text/csv"),
        ("application/json;q=0.5, application/x-ndjson", "application/x-ndjson"),
    ] {
        let response = expect(server.get(&results).header("accept", accept), 200).await;
        assert!(response.headers()["content-type"].to_str().unwrap().starts_with(media_type), "{accept}");
    }
    refused(server.get(&results).header("accept", "image/png, text/csv;q=0"), 406, "not_acceptable").await;
}

#[tokio::test]
async fn one_result_is_found_by_any_id_and_comes_with_its_text_and_words() {
    let server = TestServer::start().await;
    let mut request = example_request();
    let ids = [(json!("a/b é\"\0"), "a%2Fb%20%C3%A9%22%00"), (json!(17), "17"), (json!("18"), "18")];
    for (position, (id, _)) in ids.iter().enumerate() {
        request["documents"][position]["id"] = id.clone();
    }
    let path = server.run(&request).await;
    let page = json_of(server.get(&format!("{path}/results?explain=true")), 200).await;
    for (position, (id, segment)) in ids.iter().enumerate() {
        let row = json_of(server.get(&format!("{path}/results/{segment}")), 200).await;
        assert_eq!((&row["id"], &row["text"]), (id, &request["documents"][position]["text"]));
        assert!(!row["words"].as_array().unwrap().is_empty());
        assert_eq!(row, page["results"][position]);
    }
    refused(server.get(&format!("{path}/results/19")), 404, "document_not_found").await;
}

#[tokio::test]
async fn the_report_agrees_with_the_rows() {
    let server = TestServer::start().await;
    let path = server.run(&example_request()).await;
    let report = json_of(server.get(&format!("{path}/report")), 200).await;
    let moved: u64 = report["transitions"].as_array().unwrap().iter().map(|step| step["count"].as_u64().unwrap()).sum();
    assert_eq!(moved as usize, server.rows(&path, "?changed=true").await.len());
}

#[tokio::test]
async fn later_documents_are_labelled_alike_after_a_restart() {
    let server = TestServer::start().await;
    let predict = format!("{}/predict", server.run(&example_request()).await);
    let before = json_of(server.post(&predict).json(&example_request()), 200).await;
    assert!(before["results"].as_array().unwrap().iter().any(|row| row["changed"] == true));

    let server = server.restart().await;
    let one = json!({"documents": [example_documents()[5]]});
    assert_eq!(json_of(server.post(&predict).json(&one), 200).await["results"], json!([before["results"][5]]));
    let unscored = json!({"documents": [{"id": "late", "text": "no scores"}]});
    expect(server.post(&predict).json(&unscored), 422).await;
    refused(server.post(&predict).header("content-type", "text/csv").body("x"), 415, "unsupported_media_type").await;
}

#[tokio::test]
async fn predict_refuses_an_answer_too_large_to_hold() {
    let server = TestServer::start().await;
    let classes: Vec<_> = (0..2000).map(|class| class.to_string()).collect();
    let documents = |count| vec![json!({"text": "a text", "predicted": "7"}); count];
    let path = server.run(&json!({"classes": classes, "documents": documents(2)})).await;
    let request = server.post(&format!("{path}/predict")).json(&json!({"documents": documents(2501)}));
    assert!(refused(request, 413, "too_many_scores").await.contains("at most 2500 documents"));
}

#[tokio::test]
async fn a_document_that_is_only_a_vector_is_explained_without_words() {
    let server = TestServer::start().await;
    let document = |a: f64| json!({"vector": [a, 1.0 - a], "scores": {"a": a, "b": 1.0 - a}});
    let path = server.run(&json!({"method": "tpa", "documents": [document(0.9), document(0.1)]})).await;
    let row = json_of(server.get(&format!("{path}/results/0")), 200).await;
    assert_eq!((&row["text"], &row["words"]), (&json!(null), &json!([])));
}
