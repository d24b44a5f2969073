//! A job's vectors: kept with it, used again within its tenant, and erased with it.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use ndarray::{Array2, s};
use relabel::jobs::{Jobs, Status, Submission};
use relabel::progress::Progress;
use serde_json::{Value, json};

use super::{by_default, documents, read};
use crate::back_end::BackEnd;

struct Service {
    jobs: Jobs,
    /// Whether the last job put any text through the model.
    encoded: Arc<AtomicBool>,
    back_end: BackEnd,
}

struct Watcher<'a>(&'a AtomicBool);

impl Progress for Watcher<'_> {
    fn step(&self, name: &'static str, fraction: f32) {
        self.0.fetch_or(name == "encoding" && fraction > 0.0, Ordering::Relaxed);
    }

    fn is_canceled(&self) -> bool {
        false
    }
}

impl Service {
    async fn start(mut back_end: BackEnd) -> Self {
        back_end.settings.encoders = by_default::settings(back_end.folder.path(), "models", &["e5", "minilm"]).encoders;
        let encoded = Arc::new(AtomicBool::new(false));
        let watched = encoded.clone();
        let jobs =
            Jobs::open_with(&back_end.settings, Box::new(move |job, batch, _| job.run(batch, &Watcher(&watched))));
        let jobs = jobs.await.unwrap();
        jobs.start();
        Self { jobs, encoded, back_end }
    }

    /// The job's id, its vectors, and whether it encoded any of them.
    async fn run(&self, tenant: &str, documents: &[Value], options: Value) -> (String, Array2<f32>, bool) {
        let batch = read(&json!({"classes": ["even", "odd"], "documents": documents, "options": options}).to_string());
        let id = self.jobs.submit(tenant, batch.into()).await.unwrap().id;
        assert_eq!(self.jobs.wait(tenant, &id, Duration::from_secs(60)).await.unwrap().status, Status::Succeeded);
        let memory = self.jobs.reserve(tenant, 0).await.unwrap();
        let vectors = self.jobs.embeddings(tenant, &id, &memory).await.unwrap().unwrap().vectors;
        (id, vectors, self.encoded.swap(false, Ordering::Relaxed))
    }
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

#[tokio::test(flavor = "multi_thread")]
async fn a_tenants_text_is_encoded_once_while_a_job_holds_it() {
    let (service, mut documents) = (Service::start(BackEnd::new().await).await, documents(40));
    (documents[1]["text"], documents[2]["text"]) = (" ".into(), documents[0]["text"].clone());
    let run = async |tenant, documents| service.run(tenant, documents, json!({})).await;
    let (first, early, encoded) = run("one", &documents[..20]).await;
    assert!(encoded && early.row(1).sum() == 0.0 && early.row(2) == early.row(0));
    let (second, late, encoded) = run("one", &documents[15..]).await;
    assert!(encoded);

    let (third, recalled, encoded) = run("one", &documents).await;
    assert!(!encoded && recalled.slice(s![..20, ..]) == early && recalled.slice(s![15.., ..]) == late);
    let (_, fresh, encoded) = run("another", &documents).await;
    assert!(encoded && fresh == recalled);
    assert!(service.run("one", &documents, json!({"encoder": "minilm"})).await.2);

    for id in [second, third] {
        service.jobs.delete("one", &id).await.unwrap();
    }
    let (fourth, _, encoded) = run("one", &documents[..20]).await;
    assert!(!encoded);
    for id in [first, fourth] {
        service.jobs.delete("one", &id).await.unwrap();
    }
    assert!(run("one", &documents[..20]).await.2);
    service.jobs.shutdown().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn damaged_vectors_are_encoded_again_and_deleted_ones_leave_no_byte() {
    let (service, documents) = (Service::start(BackEnd::local()).await, documents(20));
    let (first, vectors, _) = service.run("one", &documents, json!({})).await;
    let vector: Vec<u8> = vectors.row(0).iter().flat_map(|number| number.to_le_bytes()).collect();
    let holders = || {
        let place = |path: PathBuf| {
            let bytes = std::fs::read(&path).ok()?;
            Some((bytes.windows(vector.len()).position(|some| some == vector)?, bytes, path))
        };
        files(service.back_end.folder.path()).into_iter().filter_map(place).collect::<Vec<_>>()
    };
    let (place, mut bytes, path) = holders().pop().unwrap();
    bytes[place] ^= 1;
    std::fs::write(path, bytes).unwrap();
    let (second, again, encoded) = service.run("one", &documents, json!({})).await;
    assert!(encoded && again == vectors);

    for id in [first, second] {
        service.jobs.delete("one", &id).await.unwrap();
    }
    assert!(holders().is_empty());
    service.jobs.shutdown().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn an_adapter_keeps_its_encoder_and_an_erased_documents_vector_leaves_no_byte() {
    let (service, documents) = (Service::start(BackEnd::local()).await, documents(60));
    let (jobs, patience, mut ids) = (&service.jobs, Duration::from_mins(1), Vec::new());
    for (documents, options) in [(&documents[..30], json!({"encoder": "minilm"})), (&documents[30..], json!({}))] {
        let batch = read(&json!({"classes": ["even", "odd"], "documents": documents, "options": options}).to_string());
        let submission = Submission { adapter: Some("tickets".into()), ..batch.into() };
        let job = jobs.wait("one", &jobs.submit("one", submission).await.unwrap().id, patience).await.unwrap();
        assert_eq!(job.summary.unwrap().encoder.unwrap(), "minilm");
        ids.push(job.id);
    }
    let memory = jobs.reserve("one", 0).await.unwrap();
    let vectors = async || jobs.embeddings("one", &ids[0], &memory).await.unwrap().unwrap().vectors;
    let before = vectors().await;
    let vector: &[u8] = &Vec::from_iter(before.row(0).iter().flat_map(|number| number.to_le_bytes()));
    let holds = |path: &PathBuf| std::fs::read(path).is_ok_and(|bytes| memchr::memmem::find(&bytes, vector).is_some());
    assert!(files(service.back_end.folder.path()).iter().any(holds));

    jobs.erase_from_job("one", &ids[0], "0").await.unwrap();
    assert_eq!(jobs.wait_for_erasure("one", &ids[0], patience).await.unwrap().unwrap().erasure.pending, 0);
    assert!(!files(service.back_end.folder.path()).iter().any(holds));
    assert_eq!(vectors().await, before.slice(s![1.., ..]));
    // The others are still found by their texts, and the erased one is not.
    assert!(!service.run("one", &documents[1..30], json!({"encoder": "minilm"})).await.2);
    assert!(service.run("one", &documents[..1], json!({"encoder": "minilm"})).await.2);
    jobs.shutdown().await;
}
