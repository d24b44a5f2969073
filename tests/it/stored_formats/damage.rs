//! A job's files, damaged on the disk while the service is stopped.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::server::{TestServer, example_documents, json_of, refused, succeeded};

type Harm = fn(&Path);

const HARMS: [(&str, Harm); 4] = [
    ("flipped", |file| rewrite(file, |bytes| bytes.iter_mut().step_by(700).for_each(|byte| *byte ^= 4))),
    ("cut", |file| rewrite(file, |bytes| bytes.truncate(100))),
    ("emptied", |file| rewrite(file, Vec::clear)),
    ("removed", |file| std::fs::remove_file(file).unwrap()),
];

fn rewrite(file: &Path, change: impl Fn(&mut Vec<u8>)) {
    let mut bytes = std::fs::read(file).unwrap();
    change(&mut bytes);
    std::fs::write(file, bytes).unwrap();
}

fn request() -> Value {
    json!({"documents": example_documents()[..60]})
}

/// The job's batch, and its outputs.
fn files(server: &TestServer, path: &str) -> [PathBuf; 2] {
    let entries = |folder: &Path| folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect::<Vec<_>>();
    let folder = entries(&server.settings.server.data_dir.join("blobs"))[0].join(path.rsplit('/').next().unwrap());
    let outputs = entries(&folder).into_iter().find(|file| file.file_name().unwrap().len() == 32).unwrap();
    [folder.join("batch"), outputs]
}

#[tokio::test]
async fn damaged_outputs_are_refused_and_a_retry_rebuilds_them() {
    for (name, harm) in HARMS {
        let server = TestServer::start().await;
        let path = server.run(&request()).await;
        let rows = server.rows(&path, "").await;
        refused(server.post(&format!("{path}/retry")), 409, "job_not_retryable").await;
        harm(&files(&server, &path)[1]);
        let server = server.restart().await;

        let predict = || server.post(&format!("{path}/predict")).json(&request());
        for request in [server.get(&format!("{path}/results")), server.get(&format!("{path}/report")), predict()] {
            assert!(refused(request, 409, "job_damaged").await.contains("retry"), "{name}");
        }
        assert_eq!(succeeded(server.post(&format!("{path}/retry"))).await, path);
        assert_eq!(server.rows(&path, "").await, rows, "{name}");
        json_of(predict(), 200).await;
    }
}

#[tokio::test]
async fn a_damaged_batch_gives_no_text_and_rebuilds_nothing() {
    for (name, harm) in HARMS {
        let server = TestServer::start().await;
        let path = server.run(&request()).await;
        let [batch, outputs] = files(&server, &path);
        harm(&batch);
        let server = server.restart().await;
        assert_eq!(server.rows(&path, "").await.len(), 60);
        refused(server.get(&format!("{path}/results/r-1")), 409, "job_damaged").await;

        harm(&outputs);
        let detail = refused(server.post(&format!("{path}/retry")), 409, "job_damaged").await;
        assert!(detail.contains("send the batch again"), "{name}: {detail}");
        assert_eq!(json_of(server.get(&path), 200).await["status"], "succeeded");
    }
}

#[tokio::test]
async fn a_queued_job_whose_batch_is_damaged_fails_at_once() {
    for (name, harm) in HARMS {
        let server = TestServer::start_with(|settings| settings.server.role = relabel::settings::Role::Api).await;
        let job = json_of(server.post("/v1/jobs").json(&request()), 202).await;
        let id = job["id"].as_str().unwrap();
        let installation = server.settings.server.data_dir.join("blobs").read_dir().unwrap().next().unwrap().unwrap();
        harm(&installation.path().join(id).join("batch"));
        let server = server.restart().await;
        let job = json_of(server.get(&format!("/v1/jobs/{id}")).header("prefer", "wait=60"), 200).await;
        assert_eq!(job["error"]["code"], "job_damaged", "{name}: {job}");
    }
}
