use reqwest::Method;
use serde_json::{Value, json};

use crate::server::{TestServer, example_request, expect, json_of, refused, succeeded};

/// Every `/v1` operation of the spec, with `job` as its job, so that a new route cannot go untested.
async fn operations(server: &TestServer, job: &str) -> Vec<(Method, String)> {
    let spec = json_of(server.get("/openapi.json"), 200).await;
    let paths = spec["paths"].as_object().unwrap().iter().filter(|(path, _)| path.starts_with("/v1/"));
    let of_path = |(path, methods): (&String, &Value)| {
        let path = path.replace("/v1/jobs/{id}", job).replace("{document}", "r-1");
        let methods = methods.as_object().unwrap().keys();
        methods.map(|method| (method.to_uppercase().parse().unwrap(), path.clone())).collect::<Vec<_>>()
    };
    paths.flat_map(of_path).collect()
}

#[tokio::test]
async fn with_keys_every_route_needs_one_and_a_tenant_sees_only_its_own_jobs() {
    let server = TestServer::start().await;
    let keys = server.keys().await;
    let (acme, other) = (keys.create("acme").await.unwrap().secret, keys.create("other").await.unwrap().secret);
    let job = succeeded(server.post("/v1/jobs").bearer_auth(&acme).json(&example_request())).await;
    expect(server.get(&format!("{job}/results/r-1")).bearer_auth(&acme), 200).await;

    let operations = operations(&server, &job).await;
    assert!(operations.len() > 10);
    for (method, path) in operations {
        let request = || server.request(method.clone(), &path).json(&json!({"answers": []}));
        assert_eq!(expect(request(), 401).await.headers()["www-authenticate"], "Bearer");
        refused(request().bearer_auth("wrong"), 401, "unauthorized").await;
        if path.starts_with(&job) {
            refused(request().bearer_auth(&other), 404, "job_not_found").await;
        }
    }
    assert_eq!(json_of(server.get("/v1/jobs").bearer_auth(&other), 200).await["jobs"], json!([]));
    expect(server.get(&job).bearer_auth(&acme).header("host", "labels.test"), 200).await;
    expect(server.get("/healthz"), 200).await;
}

#[tokio::test]
async fn revoking_the_last_key_does_not_open_the_service() {
    let server = TestServer::start().await;
    let keys = server.keys().await;
    let key = keys.create("acme").await.unwrap();
    expect(server.get("/v1/jobs").bearer_auth(&key.secret), 200).await;
    keys.revoke(&key.id).await.unwrap();
    refused(server.get("/v1/jobs").bearer_auth(&key.secret), 401, "unauthorized").await;
    refused(server.get("/v1/jobs"), 401, "unauthorized").await;
}

#[tokio::test]
async fn without_keys_another_sites_page_is_refused() {
    let server = TestServer::start_with(|settings| settings.server.allowed_hosts = vec!["labels.test".into()]).await;
    refused(server.get("/v1/jobs").header("host", "other.test"), 403, "forbidden_host").await;
    let cross_site = server.post("/v1/jobs").header("origin", "https://other.test").json(&example_request());
    refused(cross_site, 403, "forbidden_origin").await;
    assert_eq!(server.job_count().await, 0);
    expect(server.get("/v1/jobs").header("host", "labels.test"), 200).await;
    expect(server.get("/v1/jobs").header("origin", format!("http://{}", server.settings.server.listen)), 200).await;
}
