use std::io::Write;

use reqwest::RequestBuilder;
use serde_json::json;

use crate::server::{EXAMPLE, TestServer, example_documents, example_request, json_of, refused, succeeded};

const JSON_LINES: &str = "application/x-ndjson";

fn example_csv(text_column: &str) -> Vec<u8> {
    let mut table = csv::Writer::from_writer(Vec::new());
    table.write_record(["id", text_column, "note", "score_negative", "score_positive"]).unwrap();
    for document in example_documents() {
        let [negative, positive] = ["negative", "positive"].map(|class| document["scores"][class].as_f64());
        table.serialize((document["id"].as_str(), document["text"].as_str(), "a note", negative, positive)).unwrap();
    }
    table.into_inner().unwrap()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// Each part is its name, its file name if any, and its content. Files carry the type that Windows gives a CSV.
fn form(server: &TestServer, boundary: &str, parts: &[(&str, &str, &[u8])]) -> RequestBuilder {
    let mut body = Vec::new();
    for (name, file_name, content) in parts {
        write!(body, "--{boundary}\r\nContent-Disposition: form-data; name=\"{name}\"").unwrap();
        if !file_name.is_empty() {
            write!(body, "; filename=\"{file_name}\"\r\nContent-Type: application/vnd.ms-excel").unwrap();
        }
        body.extend([b"\r\n\r\n", *content, b"\r\n"].concat());
    }
    write!(body, "--{boundary}--\r\n").unwrap();
    server.upload("", &format!("multipart/form-data; boundary={boundary}"), body)
}

#[tokio::test]
async fn every_way_of_sending_a_batch_gives_the_same_rows() {
    let server = TestServer::start().await;
    let mut request = example_request();
    (request["method"], request["options"]) = (json!("tpa"), json!({"min_df": 3}));
    let expected = server.rows(&server.run(&request).await, "").await;

    let (query, table) = ("?method=tpa&min_df=3", example_csv("what they wrote"));
    let fields = br#"{"method": "tpa", "options": {"min_df": 3}, "text_column": "what they wrote"}"#;
    let zstd = zstd::encode_all(EXAMPLE.as_bytes(), 1).unwrap();
    let in_pieces = futures::stream::iter(EXAMPLE.as_bytes().chunks(999).map(Ok::<_, std::io::Error>));
    for upload in [
        server.upload(query, JSON_LINES, EXAMPLE),
        server.upload(query, JSON_LINES, reqwest::Body::wrap_stream(in_pieces)),
        server.upload(query, JSON_LINES, gzip(EXAMPLE.as_bytes())).header("content-encoding", "gzip"),
        server.upload(query, JSON_LINES, zstd).header("content-encoding", "zstd"),
        server.upload(&format!("{query}&text_column=what+they+wrote"), "text/csv; charset=utf-8", table.clone()),
        form(&server, "edge", &[("request", "", fields), ("file", "reviews.csv", &table)]),
        form(&server, "edge", &[("file", "reviews.csv.gz", &gzip(&table)), ("request", "", fields)]),
    ] {
        assert_eq!(server.rows(&succeeded(upload).await, "").await, expected);
    }
}

#[tokio::test]
async fn a_form_sent_again_with_another_boundary_is_the_same_request() {
    let server = TestServer::start().await;
    let parts = [("file", "reviews.jsonl", EXAMPLE.as_bytes())];
    let send = |boundary| succeeded(form(&server, boundary, &parts).header("idempotency-key", "once"));
    assert_eq!(send("first-edge").await, send("second-edge").await);
}

#[tokio::test]
async fn validate_only_says_how_the_batch_was_read_and_makes_no_job() {
    let server = TestServer::start().await;
    let reading = json_of(server.upload("?validate_only=true", "text/csv", example_csv("Text")), 200).await;
    assert_eq!((&reading["classes"], &reading["columns"]["text"]), (&json!(["negative", "positive"]), &json!("Text")));
    let unsendable = server.upload("?validate_only=true&webhook_url=nonsense", JSON_LINES, EXAMPLE);
    refused(unsendable, 422, "invalid_webhook_url").await;
    assert_eq!(server.job_count().await, 0);
}

#[tokio::test]
async fn a_refusal_names_its_cause_and_stores_nothing() {
    let server = TestServer::start().await;
    let mut twice = example_request();
    twice["documents"][7]["id"] = json!("r-1");
    assert!(refused(server.post("/v1/jobs").json(&twice), 422, "invalid_document").await.contains("r-1"));
    assert!(refused(server.upload("?metod=tpa", JSON_LINES, EXAMPLE), 422, "unknown_field").await.contains("`method`"));
    refused(server.upload("", "application/json", "{\"documents\": ["), 400, "malformed_json").await;
    refused(server.upload("", "image/png", EXAMPLE), 415, "unsupported_media_type").await;
    refused(server.upload("", JSON_LINES, EXAMPLE).header("content-encoding", "br"), 415, "unsupported_encoding").await;
    let cut_gzip = server.upload("", JSON_LINES, gzip(EXAMPLE.as_bytes())[..5000].to_vec());
    refused(cut_gzip.header("content-encoding", "gzip"), 400, "unreadable_body").await;

    let (file, request) = (("file", "reviews.jsonl", EXAMPLE.as_bytes()), ("request", "", &b"{}"[..]));
    for parts in [&[][..], &[request], &[file, file], &[request, file, request], &[file, ("method", "", b"tpa")]] {
        refused(form(&server, "edge", parts), 400, "malformed_multipart").await;
    }
    let problem = json_of(server.upload("?text_column=body", "text/csv", example_csv("text")), 422).await;
    assert_eq!(problem["columns"], json!(["id", "text", "note", "score_negative", "score_positive"]));
    assert_eq!(server.job_count().await, 0);
}

#[tokio::test]
async fn the_body_limit_holds_however_the_body_is_sent() {
    let server = TestServer::start_with(|settings| settings.limits.body_bytes = 30_000).await;
    let undeclared =
        |body: &'static [u8]| reqwest::Body::wrap_stream(futures::stream::iter([std::io::Result::Ok(body)]));
    let open_form = format!("--edge\r\nContent-Disposition: form-data; name=file; filename=a.jsonl\r\n\r\n{EXAMPLE}");
    for upload in [
        server.upload("", JSON_LINES, EXAMPLE),
        server.upload("", JSON_LINES, undeclared(EXAMPLE.as_bytes())),
        server.upload("", JSON_LINES, gzip(EXAMPLE.as_bytes())).header("content-encoding", "gzip"),
        server.upload("", "multipart/form-data; boundary=edge", undeclared(open_form.leak().as_bytes())),
    ] {
        assert!(refused(upload, 413, "body_too_large").await.contains("limits.body_bytes"));
    }
}
