use relabel::store::{Blobs, Database};
use uuid::{NoContext, Timestamp, Uuid};

use super::*;

async fn blobs(settings: &Settings) -> Blobs {
    Blobs::open(settings, &Database::open(settings).await.unwrap()).await.unwrap()
}

#[tokio::test]
async fn a_delete_leaves_no_byte_of_the_job_on_disk() {
    let back_end = BackEnd::local();
    let jobs = Breakpoints::default().start(&back_end.settings).await;
    // Long enough to spill onto overflow pages of SQLite.
    let metadata = Some(serde_json::json!({"note": "confidential ".repeat(2000)}));
    let id = jobs.submit(TENANT, Submission { metadata, ..batch("confidential", 20).into() }).await.unwrap().id;
    finished(&jobs, &id).await;
    let holders = back_end.files_holding("confidential");
    let batch = holders.iter().find(|file| file.ends_with("batch")).unwrap();
    assert!(holders.iter().any(|file| file.ends_with("relabel.db-wal")));
    std::fs::write(batch.with_file_name("half-written#1"), "confidential").unwrap();

    jobs.delete(TENANT, &id).await.unwrap();
    assert!(back_end.files_holding("confidential").is_empty());
    assert!(matches!(jobs.delete(TENANT, &id).await, Err(Error::NotFound)));
}

#[tokio::test]
async fn a_delete_stops_a_running_job() {
    let (back_end, breakpoints) = (BackEnd::new().await, Breakpoints::default());
    let jobs = breakpoints.start(&back_end.settings).await;
    let id = submit(&jobs, "held").await;
    breakpoints.reach("started held").await;
    jobs.delete(TENANT, &id).await.unwrap();
    assert_eq!(breakpoints.count("stopped held"), 1);
    assert!(blobs(&back_end.settings).await.get(&id, "batch").await.unwrap_err().is_missing());
}

#[tokio::test]
async fn no_process_serves_a_deleted_job_from_its_cache() {
    let (back_end, breakpoints) = (BackEnd::new().await, Breakpoints::default());
    let (one, other) = (breakpoints.start(&back_end.settings).await, breakpoints.open(&back_end.settings).await);
    let id = submit(&one, "a").await;
    finished(&one, &id).await;
    one.model(TENANT, &id).await.unwrap();
    other.delete(TENANT, &id).await.unwrap();
    assert!(matches!(one.model(TENANT, &id).await, Err(Error::NotFound)));
}

#[tokio::test]
async fn retention_erases_finished_jobs_only() {
    let (mut back_end, breakpoints) = (BackEnd::new().await, Breakpoints::default());
    back_end.settings.jobs.retention = Some(Duration::from_millis(1));
    let jobs = breakpoints.start(&back_end.settings).await;
    let (running, done) = (submit(&jobs, "held").await, submit(&jobs, "a").await);
    let blobs = blobs(&back_end.settings).await;
    eventually("erased", async || blobs.get(&done, "batch").await.is_err()).await;
    assert!(matches!(jobs.get(TENANT, &done).await, Err(Error::NotFound)));
    assert_eq!(status(&jobs, &running).await, Status::Running);
}

#[tokio::test]
async fn orphans_are_swept_unless_another_process_may_be_storing_them() {
    let (back_end, breakpoints) = (BackEnd::new().await, Breakpoints::default());
    let other = breakpoints.open(&back_end.settings).await;
    let owned = submit(&other, "a").await;
    let [old, young] = [Uuid::new_v7(Timestamp::from_unix(NoContext, 1, 0)), Uuid::now_v7()].map(|id| id.to_string());
    let blobs = blobs(&back_end.settings).await;
    for id in [&old, &young] {
        blobs.put(id, "batch", &["x".into()]).await.unwrap();
    }
    let _jobs = breakpoints.start(&back_end.settings).await;
    eventually("swept", async || blobs.get(&old, "batch").await.is_err()).await;
    assert_eq!(finished(&other, &owned).await.status, Status::Succeeded);
    blobs.get(&young, "batch").await.unwrap();
}

#[tokio::test]
async fn the_only_process_sweeps_a_crashs_orphans_at_once() {
    let back_end = BackEnd::local();
    blobs(&back_end.settings).await.put(&Uuid::now_v7().to_string(), "batch", &["orphaned".into()]).await.unwrap();
    let _jobs = Breakpoints::default().start(&back_end.settings).await;
    eventually("swept", async || back_end.files_holding("orphaned").is_empty()).await;
}
