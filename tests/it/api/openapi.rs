use std::{env, fs};

use relabel::api::{error_codes, openapi_yaml};

use crate::server::{TestServer, example_request, expect, refused};

#[test]
fn openapi_yaml_is_what_the_routes_declare() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/openapi.yaml");
    if env::var_os("UPDATE_OPENAPI").is_some() {
        fs::write(path, openapi_yaml()).unwrap();
    }
    let is_current = fs::read_to_string(path).unwrap() == openapi_yaml();
    assert!(is_current, "openapi.yaml is out of date: run `UPDATE_OPENAPI=1 cargo test --test it openapi`");
}

#[test]
fn the_manual_lists_every_error_code() {
    let manual = include_str!("../../../docs/api.md");
    let missing: Vec<_> = error_codes().filter(|code| !manual.contains(&format!("`{code}`"))).collect();
    assert!(missing.is_empty(), "docs/api.md lacks {missing:?}");
}

#[tokio::test]
async fn the_service_serves_its_spec_and_its_pages() {
    let server = TestServer::start().await;
    assert_eq!(expect(server.get("/openapi.yaml"), 200).await.text().await.unwrap(), openapi_yaml());
    for page in ["/", "/docs"] {
        let response = expect(server.get(page), 200).await;
        assert_eq!(response.headers()["content-type"], "text/html; charset=utf-8");
        assert!(response.headers()["content-security-policy"].to_str().unwrap().contains("script-src 'self';"));
    }
}

#[tokio::test]
async fn the_routers_own_refusals_are_problems() {
    let server = TestServer::start().await;
    refused(server.get("/v2/jobs"), 404, "route_not_found").await;
    refused(server.get("/v1/jobs/%FF"), 400, "invalid_parameter").await;
    refused(server.get("/v1/jobs/%00"), 404, "job_not_found").await;
    assert!(refused(server.get("/v1/jobs?staus=queued"), 400, "invalid_parameter").await.contains("`status`"));
    refused(server.post("/healthz"), 405, "method_not_allowed").await;
    assert_eq!(expect(server.get("/v1/jobs/x/cancel"), 405).await.headers()["allow"], "POST");
}

#[tokio::test]
async fn no_route_ignores_a_query_parameter() {
    let server = TestServer::start().await;
    let job = server.run(&example_request()).await;
    let retry = server.post(&format!("{job}/retry?webhook_url=x"));
    assert!(refused(retry, 400, "invalid_parameter").await.contains("`webhook_url`"));
    let predict = |query| server.post(&format!("{job}/predict?{query}")).json(&example_request());
    assert!(refused(predict("method=tpa"), 400, "invalid_parameter").await.contains("`text_column`"));
    expect(predict("text_column=text"), 200).await;
    let delete = server.request(reqwest::Method::DELETE, &format!("{job}?dry_run=true"));
    refused(delete, 400, "invalid_parameter").await;
    assert_eq!(server.job_count().await, 1);
}
