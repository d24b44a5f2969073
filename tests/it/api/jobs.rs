use relabel::settings::Role;
use reqwest::Method;
use serde_json::{Value, json};

use crate::server::{TestServer, example_request, expect, json_of, path_of, refused, succeeded};

/// A service that runs nothing, so that its jobs stay queued.
async fn without_worker() -> TestServer {
    TestServer::start_with(|settings| settings.server.role = Role::Api).await
}

fn small_request(text: &str) -> Value {
    json!({"documents": [{"text": text, "predicted": "a"}, {"text": "other", "predicted": "b"}]})
}

#[tokio::test]
async fn an_accepted_job_is_followed_through_a_restart_to_its_results() {
    let server = without_worker().await;
    let mut request = example_request();
    request["metadata"] = json!({"customer": "acme"});
    let accepted = expect(server.post("/v1/jobs").json(&request), 202).await;
    let path = accepted.headers()["location"].to_str().unwrap().to_owned();
    assert!(expect(server.get(&path), 200).await.headers().contains_key("retry-after"));
    assert!(refused(server.get(&format!("{path}/results")), 409, "job_not_succeeded").await.contains("queued"));

    let server = server.restart().await;
    let ended = expect(server.get(&path).header("prefer", "respond-async, wait=60"), 200).await;
    assert!(!ended.headers().contains_key("retry-after"));
    let job: Value = ended.json().await.unwrap();
    assert_eq!((&job["status"], &job["metadata"]), (&json!("succeeded"), &request["metadata"]));
    assert_eq!(job["document_count"], server.rows(&path, "").await.len());
}

#[tokio::test]
async fn a_wait_that_runs_out_answers_202() {
    let server = without_worker().await;
    let job = json_of(server.post("/v1/jobs").header("prefer", "wait=1").json(&small_request("x")), 202).await;
    assert_eq!(job["status"], "queued");
}

#[tokio::test]
async fn a_job_is_canceled_retried_and_deleted() {
    let server = without_worker().await;
    let path = path_of(&json_of(server.post("/v1/jobs").json(&small_request("x")), 202).await);
    refused(server.post(&format!("{path}/retry")), 409, "job_not_retryable").await;
    assert_eq!(json_of(server.post(&format!("{path}/cancel")), 200).await["status"], "canceled");

    let server = server.restart().await;
    assert_eq!(succeeded(server.post(&format!("{path}/retry"))).await, path);
    refused(server.post(&format!("{path}/cancel")), 409, "job_already_finished").await;
    assert_eq!(server.rows(&path, "").await.len(), 2);
    expect(server.request(Method::DELETE, &path), 204).await;
    for route in ["", "/results", "/results/0", "/report", "/spot-check"] {
        refused(server.get(&format!("{path}{route}")), 404, "job_not_found").await;
    }
}

#[tokio::test]
async fn jobs_are_listed_newest_first_by_cursor_and_status() {
    let server = without_worker().await;
    let mut paths = Vec::new();
    for _ in 0..3 {
        paths.insert(0, path_of(&json_of(server.post("/v1/jobs").json(&small_request("x")), 202).await));
    }
    expect(server.post(&format!("{}/cancel", paths[1])), 200).await;
    let listed = |page: &Value| page["jobs"].as_array().unwrap().iter().map(path_of).collect::<Vec<_>>();

    let first = json_of(server.get("/v1/jobs?limit=2"), 200).await;
    let second = json_of(server.get(&format!("/v1/jobs?cursor={}", first["next"].as_str().unwrap())), 200).await;
    assert_eq!([listed(&first), listed(&second)].concat(), paths);
    assert!(second["next"].is_null());
    assert_eq!(listed(&json_of(server.get("/v1/jobs?status=canceled"), 200).await), paths[1..2]);
    refused(server.get("/v1/jobs?limit=0"), 400, "invalid_parameter").await;
}

#[tokio::test]
async fn a_repeated_key_returns_its_job_even_from_a_full_queue() {
    let server = TestServer::start_with(|settings| {
        settings.server.role = Role::Api;
        settings.jobs.max_queued = 1;
    })
    .await;
    let keyed = |request: &Value| server.post("/v1/jobs").header("idempotency-key", "order-17").json(request);
    let job = json_of(keyed(&small_request("x")), 202).await;
    assert_eq!(json_of(keyed(&small_request("x")), 202).await["id"], job["id"]);

    refused(keyed(&small_request("y")), 422, "idempotency_key_reused").await;
    for (field, value) in [("metadata", json!({"a": 1})), ("method", json!("tpa")), ("options", json!({"min_df": 3}))] {
        let mut request = small_request("x");
        request[field] = value;
        refused(keyed(&request), 422, "idempotency_key_reused").await;
    }
    let full = expect(server.post("/v1/jobs").json(&small_request("x")), 429).await;
    assert!(full.headers().contains_key("retry-after"));
    expect(server.post(&format!("{}/cancel", path_of(&job))), 200).await;
}

#[tokio::test]
async fn a_worker_serves_only_its_probes() {
    let server = TestServer::start_with(|settings| settings.server.role = Role::Worker).await;
    for probe in ["/healthz", "/readyz", "/metrics"] {
        expect(server.get(probe), 200).await;
    }
    assert!(refused(server.get("/v1/jobs"), 404, "route_not_found").await.contains("worker"));
}
