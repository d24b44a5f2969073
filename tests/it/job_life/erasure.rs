use relabel::store::{Blobs, Claim, Database, Lane, Lease, NewFile, Presence};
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

/// Leaves the file of a process that died while it wrote.
async fn abandon(settings: &Settings, owner: &str, content: &'static str) {
    let (database, presence) = (Database::open(settings).await.unwrap(), Presence::announce(&settings.server.data_dir));
    database.draft_file(NewFile::without_job(TENANT, owner, "batch"), 1, presence.unwrap().id(), None).await.unwrap();
    blobs(settings).await.put(owner, "batch", &[content.into()]).await.unwrap();
}

#[tokio::test]
async fn an_abandoned_upload_is_erased_and_a_file_that_the_database_does_not_know_is_not() {
    let back_end = BackEnd::new().await;
    let (database, blobs) = (Database::open(&back_end.settings).await.unwrap(), blobs(&back_end.settings).await);
    let [unknown, abandoned, accepted_later] =
        [1, 2, 3].map(|seconds| Uuid::new_v7(Timestamp::from_unix(NoContext, seconds, 0)).to_string());
    blobs.put(&unknown, "batch", &["unknown".into()]).await.unwrap();
    abandon(&back_end.settings, &abandoned, "abandoned").await;
    abandon(&back_end.settings, &accepted_later, "accepted").await;
    blobs.put(&accepted_later, "receipt", &["{}".into()]).await.unwrap();

    let _jobs = Breakpoints::default().start(&back_end.settings).await;
    eventually("both records go", async || database.storage_use(TENANT).await.unwrap() == 0).await;
    assert!(blobs.get(&abandoned, "batch").await.unwrap_err().is_missing());
    assert_eq!(blobs.get(&unknown, "batch").await.unwrap(), "unknown");
    assert_eq!(blobs.get(&accepted_later, "batch").await.unwrap(), "accepted");
}

#[tokio::test]
async fn a_delete_outlasts_a_worker_of_another_process_that_is_writing() {
    let back_end = BackEnd::new().await;
    let (database, blobs) = (Database::open(&back_end.settings).await.unwrap(), blobs(&back_end.settings).await);
    let api = Breakpoints::default().open(&back_end.settings).await;
    let id = submit(&api, "a").await;
    let claim = Claim { lane: Lane::Small, attempts_below: u32::MAX, memory: u64::MAX };
    database.claim(claim, &Lease::new("other", PATIENCE)).await.unwrap().unwrap();
    let draft = async |name| database.draft_file(NewFile::of_job(TENANT, &id, name), 1, "other", None).await;
    let outputs = draft("outputs").await.unwrap();
    let worker = async {
        eventually("the delete has begun", async || api.get(TENANT, &id).await.is_err()).await;
        assert!(draft("later").await.unwrap_err().is_refusal());
        tokio::time::sleep(Duration::from_millis(100)).await;
        blobs.put(&id, "outputs", &["x".into()]).await.unwrap();
        // It gets no further than this.
        database.give_up_draft(&outputs).await.unwrap();
    };
    tokio::join!(worker, api.delete(TENANT, &id)).1.unwrap();
    assert_eq!(blobs.files(&id).await.unwrap(), []);
}

#[tokio::test]
async fn a_tenant_past_its_quota_is_refused_until_it_deletes_and_no_other_is() {
    let mut back_end = BackEnd::new().await;
    let database = Database::open(&back_end.settings).await.unwrap();
    let id = submit(&Breakpoints::default().open(&back_end.settings).await, "a").await;
    let one_batch = database.storage_use(TENANT).await.unwrap();
    back_end.settings.storage.tenant_quotas.insert(TENANT.into(), bytesize::ByteSize(one_batch));
    let jobs = Breakpoints::default().start(&back_end.settings).await;
    assert_eq!(finished(&jobs, &id).await.status, Status::Succeeded);
    assert!(database.storage_use(TENANT).await.unwrap() > one_batch);

    assert!(matches!(jobs.check_room(TENANT).await, Err(Error::OverQuota { .. })));
    assert!(matches!(jobs.submit(TENANT, batch("b", 20).into()).await, Err(Error::OverQuota { .. })));
    jobs.submit("another", batch("a", 20).into()).await.unwrap();
    jobs.delete(TENANT, &id).await.unwrap();
    eventually("nothing is counted", async || database.storage_use(TENANT).await.unwrap() == 0).await;
    submit(&jobs, "c").await;
}
