use std::os::unix::fs::MetadataExt;

use relabel::store::Blobs;
use sqlx::{AnyConnection, Connection};

use super::*;

#[tokio::test]
async fn a_tenant_reaches_only_its_own_jobs() {
    let (database, _back_end) = open().await;
    let job = add(&database, "1", "a").await;
    assert_eq!((job.status, job.memory, job.started_at), (Status::Queued, 5 << 30, None));
    assert_eq!(database.job("a", "1").await.unwrap(), Some(job));
    database.finish("1", None, &ending(Status::Canceled, "")).await.unwrap().unwrap();

    assert_eq!(database.job("b", "1").await.unwrap(), None);
    assert_eq!(database.list("b", None, None, 9).await.unwrap(), []);
    assert_eq!(database.requeue("b", "1", ROOMY).await.unwrap(), None);
    assert!(!database.mark_deleted("b", "1").await.unwrap());
}

#[tokio::test]
async fn lists_go_newest_first_by_cursor_and_status() {
    let (database, _back_end) = open().await;
    for id in ["1", "2", "a", "f"] {
        add(&database, id, "t").await;
    }
    claim(&database, LONG).await;
    let ids = async |status, before| -> Vec<_> {
        database.list("t", status, before, 2).await.unwrap().into_iter().map(|job| job.id).collect()
    };
    assert_eq!(ids(None, None).await, ["f", "a"]);
    assert_eq!(ids(None, Some("a")).await, ["2", "1"]);
    assert_eq!(ids(Some(Status::Running), None).await, ["1"]);
    assert_eq!(database.backlog().await.unwrap().jobs, 3);
}

#[tokio::test]
async fn tenants_take_turns() {
    let (database, _back_end) = open().await;
    for id in ["1", "2", "3", "4"] {
        add(&database, id, "a").await;
    }
    claim(&database, LONG).await;
    for (id, tenant) in [("5", "b"), ("6", "b"), ("7", "c")] {
        add(&database, id, tenant).await;
    }
    let mut order = String::new();
    while let Some((job, _)) = claim(&database, LONG).await {
        order += &job.tenant;
    }
    assert_eq!(order, "abcaba");
}

#[tokio::test]
async fn the_queue_is_bounded_in_all_and_for_each_tenant() {
    let (database, _back_end) = open().await;
    let limits = QueueLimits { total: 3, per_tenant: 2 };
    for (id, tenant, fits) in
        [("1", "a", true), ("2", "a", true), ("3", "a", false), ("4", "b", true), ("5", "c", false)]
    {
        assert_eq!(database.has_room(tenant, limits).await.unwrap(), fits);
        assert_eq!(database.insert(&new_job(id, tenant), limits).await.unwrap().is_some(), fits);
    }
}

#[tokio::test]
async fn an_idempotency_key_belongs_to_one_job_of_a_tenant_until_that_is_deleted() {
    let (database, _back_end) = open().await;
    let insert = async |id, tenant| {
        let job = NewJob { idempotency_key: Some("key"), ..new_job(id, tenant) };
        database.insert(&job, ROOMY).await.unwrap().is_some()
    };
    assert_eq!([insert("1", "a").await, insert("2", "a").await, insert("3", "b").await], [true, false, true]);
    assert_eq!(database.job_by_idempotency_key("a", "key").await.unwrap().unwrap().id, "1");
    database.mark_deleted("a", "1").await.unwrap();
    assert!(insert("4", "a").await);
}

#[tokio::test]
async fn a_deleted_job_is_hidden_at_once_and_remembered_until_it_is_removed() {
    let (database, _back_end) = open().await;
    add(&database, "1", "a").await;
    database.finish("1", None, &ending(Status::Canceled, "")).await.unwrap();
    assert!(database.mark_deleted("a", "1").await.unwrap());
    assert_eq!(database.job("a", "1").await.unwrap(), None);
    assert_eq!(database.marked_deleted().await.unwrap(), ["1"]);
    database.remove("1").await.unwrap();
    assert!(database.ids_after("", 9).await.unwrap().is_empty());
    assert_eq!(database.take_event("a", LONG).await.unwrap(), None);
}

#[tokio::test]
async fn many_processes_may_create_the_schema_together() {
    let back_end = BackEnd::new().await;
    let databases = futures::future::try_join_all((0..4).map(|_| Database::open(&back_end.settings))).await.unwrap();
    add(&databases[0], "1", "a").await;
    assert!(databases[3].job("a", "1").await.unwrap().is_some());
}

#[tokio::test]
async fn a_schema_from_a_later_release_is_refused() {
    let (_database, back_end) = open().await;
    let file = url::Url::from_file_path(back_end.folder.path().join("relabel.db")).unwrap();
    let url = back_end.settings.database.url.clone().unwrap_or(format!("sqlite:{}", file.path()));
    let mut connection = AnyConnection::connect(&url).await.unwrap();
    sqlx::raw_sql("INSERT INTO migrations SELECT max(version) + 1, 0 FROM migrations")
        .execute(&mut connection)
        .await
        .unwrap();
    let error = Database::open(&back_end.settings).await.err().unwrap();
    assert!(error.to_string().contains("run a newer relabel"), "{error}");
}

#[tokio::test]
async fn other_users_of_the_machine_cannot_read_the_store() {
    let back_end = BackEnd::local();
    let database = Database::open(&back_end.settings).await.unwrap();
    Blobs::open(&back_end.settings, &database).await.unwrap();
    for name in ["relabel.db", "relabel.db-wal", "blobs"] {
        assert_eq!(back_end.folder.path().join(name).metadata().unwrap().mode() & 0o077, 0, "{name}");
    }
}
