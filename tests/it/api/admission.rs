//! Whatever a request needs comes out of `jobs.memory`, and one tenant cannot take it all.

use std::io::Write;
use std::time::Duration;

use bytesize::ByteSize;
use serde_json::json;

use crate::server::{EXAMPLE, TestServer, example_documents, expect, refused, succeeded};

const JSON_LINES: &str = "application/x-ndjson";
const MEMORY: usize = 32 << 20;

async fn with_little_memory() -> TestServer {
    TestServer::start_with(|settings| {
        (settings.jobs.memory, settings.jobs.small_memory) = (Some(ByteSize(MEMORY as u64)), ByteSize::mib(16));
        settings.jobs.admission_timeout = Duration::from_millis(200);
    })
    .await
}

/// JSON Lines of about this many bytes.
fn long_documents(bytes: usize) -> String {
    format!("{}\n", json!({"text": "word ".repeat(20_000), "predicted": "a"})).repeat(bytes / 100_000)
}

#[tokio::test]
async fn a_body_that_outgrows_the_memory_is_refused_however_it_comes() {
    let (server, body) = (with_little_memory().await, long_documents(MEMORY + (2 << 20)));
    let in_pieces = futures::stream::iter([Ok::<_, std::io::Error>(body.clone())]);
    let form =
        format!("--edge\r\nContent-Disposition: form-data; name=file; filename=a.jsonl\r\n\r\n{body}\r\n--edge--");
    let mut packed = zstd::Encoder::new(Vec::new(), 1).unwrap();
    packed.write_all(body.as_bytes()).unwrap();
    // No job is made, so only reading can refuse these.
    let query = "?validate_only=true&classes=a,b";
    for upload in [
        server.upload(query, JSON_LINES, reqwest::Body::wrap_stream(in_pieces)),
        server.upload(query, JSON_LINES, packed.finish().unwrap()).header("content-encoding", "zstd"),
        server.upload(query, "multipart/form-data; boundary=edge", form),
    ] {
        assert!(refused(upload, 413, "job_too_large").await.contains("jobs.memory"));
    }
    let job = succeeded(server.upload("", JSON_LINES, EXAMPLE)).await;
    let later = json!({"documents": [{"text": "word ".repeat(MEMORY / 10)}]});
    for route in ["predict", "rerun"] {
        refused(server.post(&format!("{job}/{route}")).json(&later), 413, "job_too_large").await;
    }
}

#[tokio::test]
async fn uploads_that_hold_all_that_a_tenant_may_leave_room_for_another_tenant() {
    let server = with_little_memory().await;
    let keys = server.keys().await;
    let (greedy, other) = (keys.create("greedy").await.unwrap().secret, keys.create("other").await.unwrap().secret);
    let head = format!(
        "POST /v1/jobs HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {greedy}\r\n\
         Content-Type: {JSON_LINES}\r\nContent-Length: 9000000\r\n\r\n"
    );
    let _stalled = futures::future::join_all((0..140).map(|_| server.send_raw(&head))).await;
    let upload = |key| server.upload("?validate_only=true", JSON_LINES, EXAMPLE).bearer_auth(key);
    while upload(&greedy).send().await.unwrap().status() == 200 {}
    refused(upload(&greedy), 429, "too_many_uploads").await;

    let job = succeeded(server.upload("", JSON_LINES, EXAMPLE).bearer_auth(&other)).await;
    let later = json!({"documents": example_documents()});
    expect(server.post(&format!("{job}/predict")).json(&later).bearer_auth(&other), 200).await;
}

#[tokio::test]
async fn a_tenant_past_its_quota_is_told_so() {
    let server = TestServer::start_with(|settings| settings.storage.quota = ByteSize::kib(1)).await;
    assert!(refused(server.upload("", JSON_LINES, EXAMPLE), 507, "quota_exceeded").await.contains("storage.quota"));
    assert_eq!(server.job_count().await, 0);
}
