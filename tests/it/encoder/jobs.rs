//! Jobs that name an encoder, in the service.

use std::path::Path;
use std::time::Duration;

use bytesize::ByteSize;
use relabel::adapt::Results;
use relabel::batch::{Limits, read_for_model};
use relabel::jobs::{DEFAULT_TENANT, Error, Job, Jobs, Status};
use relabel::settings::{ModelSource, Settings};
use serde_json::json;

use super::{batch, documents, tiny_model};

fn settings(directory: &Path) -> Settings {
    let mut settings = Settings::default();
    settings.server.data_dir = directory.join("data");
    settings.encoders.models.get_mut("minilm").unwrap().source = ModelSource::Folder(directory.join("model"));
    settings
}

pub async fn start(settings: &Settings) -> Jobs {
    let jobs = Jobs::open(settings).await.unwrap();
    jobs.start();
    jobs
}

pub async fn finish(jobs: &Jobs, job: Result<Job, Error>) -> Job {
    jobs.wait(DEFAULT_TENANT, &job.unwrap().id, Duration::from_secs(60)).await.unwrap()
}

async fn predict(jobs: &Jobs, job: &Job) -> Result<Results, Error> {
    let (model, body) = (jobs.model(DEFAULT_TENANT, &job.id).await?, json!({"documents": documents(240)[200..]}));
    let documents = read_for_model(body.to_string().as_bytes(), model.expects(), &Limits::default()).unwrap();
    jobs.predict(&jobs.reserve("t", 0).await.unwrap(), model, documents).await
}

#[tokio::test]
async fn predict_outlives_a_restart_but_not_a_change_of_model() {
    let directory = tempfile::tempdir().unwrap();
    let (settings, model) = (settings(directory.path()), directory.path().join("model"));
    tiny_model::write(&model, 1);
    let jobs = start(&settings).await;
    let job = finish(&jobs, jobs.submit(DEFAULT_TENANT, batch(Some("minilm")).into()).await).await;
    let before = predict(&jobs, &job).await.unwrap();
    assert_eq!(before.labels, [0, 1].repeat(20));
    jobs.shutdown().await;

    let restarted = Jobs::open(&settings).await.unwrap();
    assert_eq!(predict(&restarted, &job).await.unwrap().probabilities, before.probabilities);

    tiny_model::write(&model, 2);
    let replaced = Jobs::open(&settings).await.unwrap();
    assert!(matches!(predict(&replaced, &job).await, Err(Error::EncoderReplaced(_))));
}

#[tokio::test]
async fn a_job_without_its_model_fails_with_the_cause_and_can_be_retried() {
    let directory = tempfile::tempdir().unwrap();
    let jobs = start(&settings(directory.path())).await;
    let job = finish(&jobs, jobs.submit(DEFAULT_TENANT, batch(Some("minilm")).into()).await).await;
    let failure = job.error.unwrap();
    assert!(failure.code == "encoder_unavailable" && failure.detail.contains("config.json"), "{failure:?}");

    tiny_model::write(&directory.path().join("model"), 1);
    assert_eq!(finish(&jobs, jobs.retry(DEFAULT_TENANT, &job.id).await).await.status, Status::Succeeded);
    jobs.shutdown().await;
}

#[tokio::test]
async fn an_unknown_encoder_or_one_too_large_is_refused_at_once() {
    let directory = tempfile::tempdir().unwrap();
    let mut settings = settings(directory.path());
    settings.jobs.memory = Some(ByteSize::mib(100));
    let jobs = Jobs::open(&settings).await.unwrap();
    let submit = |encoder| jobs.submit(DEFAULT_TENANT, batch(encoder).into());
    assert!(matches!(submit(Some("other/model")).await, Err(Error::UnknownEncoder(_))));
    assert!(matches!(submit(Some("minilm")).await, Err(Error::TooLarge { .. })));
    assert!(submit(None).await.is_ok());
}
