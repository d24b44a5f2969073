use relabel::store::{Error, NewFile};

use super::*;

#[tokio::test]
async fn a_file_is_kept_only_by_the_commit_that_names_it() {
    let (database, _back_end) = open().await;
    let draft = async |job| database.draft_file(NewFile::without_job("a", job, "batch"), 10, "w", None).await;
    let (accepted, refused) = ([draft("1").await.unwrap()], [draft("2").await.unwrap()]);
    let one = QueueLimits { total: 1, per_tenant: 1 };
    database.insert(&NewJob { files: &accepted, ..new_job("1", "a") }, one).await.unwrap().unwrap();
    assert_eq!(database.insert(&NewJob { files: &refused, ..new_job("2", "a") }, one).await.unwrap(), None);
    assert_eq!(database.kept_file("a", "1", "batch").await.unwrap(), Some(10));
    assert_eq!(database.kept_file("b", "1", "batch").await.unwrap(), None);
    assert!(matches!(draft("1").await, Err(Error::NoDraft)));
    assert!(!database.give_up_draft(&accepted[0]).await.unwrap());

    database.expire_worker("w").await.unwrap();
    let due = database.due_files().await.unwrap();
    assert_eq!(due.iter().map(|file| &file.key).collect::<Vec<_>>(), [&*refused[0]]);
    assert!(database.condemn_file(&refused[0]).await.unwrap());
    let too_late = database.insert(&NewJob { files: &refused, ..new_job("2", "a") }, ROOMY).await;
    assert!(matches!(too_late, Err(Error::NoDraft)));
    assert_eq!(database.job("a", "2").await.unwrap(), None);
}

#[tokio::test]
async fn a_file_that_is_kept_for_a_time_then_falls_due() {
    let (database, _back_end) = open().await;
    for (owner, time) in [("1", Duration::ZERO), ("2", LONG)] {
        let draft = database.draft_file(NewFile::without_job("a", owner, "upload"), 10, "w", None).await.unwrap();
        database.keep_file_for(&draft, time).await.unwrap();
        assert_eq!(database.kept_file("a", owner, "upload").await.unwrap().is_some(), time == LONG);
        database.forget_file(&draft).await.unwrap();
    }
    assert_eq!(database.storage_use("a").await.unwrap(), 10);
}

#[tokio::test]
async fn an_upload_is_tied_only_to_a_job_that_is_not_deleted() {
    let (database, _back_end) = open().await;
    add(&database, "1", "a").await;
    for _ in 0..2 {
        assert!(database.add_upload("1", "first").await.unwrap());
    }
    database.mark_deleted("a", "1").await.unwrap();
    assert!(!database.add_upload("1", "second").await.unwrap());
    assert_eq!(database.uploads_of("1").await.unwrap(), ["first"]);
}

#[tokio::test]
async fn writers_that_race_stay_within_the_quota() {
    let (database, back_end) = open().await;
    let write = async |owner: usize| {
        let (database, owner) = (Database::open(&back_end.settings).await.unwrap(), owner.to_string());
        database.draft_file(NewFile::without_job("a", &owner, "batch"), 10, "w", Some(35)).await.is_ok()
    };
    assert_eq!(futures::future::join_all((0..6).map(write)).await.iter().filter(|&&taken| taken).count(), 3);
    assert_eq!(database.storage_use("a").await.unwrap(), 30);
}
