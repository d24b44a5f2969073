//! `relabel serve` and `relabel keys` as processes.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use crate::server::{expect, succeeded};

pub fn relabel(arguments: &[&str], data: &Path) -> Command {
    let mut command = crate::defaults::relabel();
    command.args(arguments).arg("--data-dir").arg(data);
    command
}

pub fn printed(mut command: Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

pub struct KilledOnDrop(pub Child);

impl Drop for KilledOnDrop {
    fn drop(&mut self) {
        self.0.kill().ok();
    }
}

#[test]
fn it_refuses_to_listen_openly_without_a_key() {
    let data = tempfile::tempdir().unwrap();
    let output = relabel(&["serve", "--listen", "0.0.0.0:0"], data.path()).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8(output.stderr).unwrap().contains("relabel keys create"));
}

#[test]
fn a_key_is_printed_alone_then_listed_without_its_secret_and_revoked() {
    let data = tempfile::tempdir().unwrap();
    let key = printed(relabel(&["keys", "create", "acme"], data.path()));
    assert_eq!(key.split_whitespace().count(), 1);
    let list = printed(relabel(&["keys", "list"], data.path()));
    assert!(list.contains("acme") && !list.contains(key.trim()));
    let id = list.lines().nth(1).unwrap().split(' ').next().unwrap();
    printed(relabel(&["keys", "revoke", id], data.path()));
    assert_ne!(printed(relabel(&["keys", "list"], data.path())), list);
    assert_eq!(relabel(&["keys", "revoke", "unknown"], data.path()).output().unwrap().status.code(), Some(2));
}

#[tokio::test]
async fn logs_are_json_with_request_ids_and_no_document_reaches_them_or_the_metrics() {
    const PRIVATE: &str = "zanzibar";
    let data = tempfile::tempdir().unwrap();
    let mut serve = relabel(&["serve", "--listen", "localhost:0"], data.path());
    serve.env("RELABEL_LOG__FILTER", "info,relabel=trace").stderr(Stdio::piped());
    let mut server = KilledOnDrop(serve.spawn().unwrap());
    let log = BufReader::new(server.0.stderr.take().unwrap()).lines();
    let mut log = log.map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
    let url = log.find_map(|line| Some(line["message"].as_str()?.strip_prefix("listening on ")?.to_owned())).unwrap();
    let log = std::thread::spawn(move || log.map(|line| line.to_string()).collect::<Vec<_>>());

    let client = reqwest::Client::builder().no_proxy().build().unwrap();
    let document = json!({"id": PRIVATE, "text": PRIVATE, "predicted": PRIVATE});
    let submit = |documents: Value| client.post(format!("{url}/v1/jobs")).json(&json!({"documents": documents}));
    let job = succeeded(submit(json!([document, {"text": "other", "predicted": "b"}]))).await;
    let refusal = expect(submit(json!([document, document])).header("x-request-id", "trace-17"), 422).await;
    assert_eq!(refusal.headers()["x-request-id"], "trace-17");
    assert!(refusal.text().await.unwrap().contains(PRIVATE));
    expect(client.get(format!("{url}{job}/results/{PRIVATE}")), 200).await;
    expect(client.get(format!("{url}{job}/results?label={PRIVATE}&{PRIVATE}=1")), 400).await;
    let metrics = expect(client.get(format!("{url}/metrics")), 200).await.text().await.unwrap();
    assert!(metrics.contains(r#"relabel_http_requests_total{method="POST",route="/v1/jobs",status="422"} 1"#));

    assert!(Command::new("kill").arg(server.0.id().to_string()).status().unwrap().success());
    assert!(server.0.wait().unwrap().success());
    let log = log.join().unwrap();
    assert!(log.iter().any(|line| line.contains("trace-17") && line.contains("invalid_document")), "{log:?}");
    assert!(!log.concat().contains(PRIVATE) && !metrics.contains(PRIVATE));
}
