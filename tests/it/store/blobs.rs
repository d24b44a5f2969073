use bytes::Bytes;
use relabel::store::Blobs;

use super::*;

#[tokio::test]
async fn blobs_come_back_whole_and_by_range_until_they_are_removed() {
    let (database, back_end) = open().await;
    let blobs = Blobs::open(&back_end.settings, &database).await.unwrap();
    // Large enough to go to S3 in parts.
    let pieces = [Bytes::from("head"), vec![7; 17 << 20].into(), Bytes::from("tail")];
    blobs.put("1", "large", &pieces).await.unwrap();
    blobs.put("1", "small", &pieces[..1]).await.unwrap();
    blobs.put("10", "small", &pieces[2..]).await.unwrap();
    assert!(blobs.get("1", "large").await.unwrap() == pieces.concat());
    assert_eq!(blobs.get_range("1", "large", 2..5).await.unwrap(), "ad\x07");
    assert_eq!(blobs.get_range("1", "large", 2..2).await.unwrap(), "");
    for (past_the_end, rest) in [(2..9, "ad"), (4..9, ""), (7..9, "")] {
        assert_eq!(blobs.get_range("1", "small", past_the_end).await.unwrap(), rest);
    }

    blobs.remove("1", |name| name == "large").await.unwrap();
    assert!(blobs.get("1", "large").await.unwrap_err().is_missing());
    assert_eq!(blobs.get("1", "small").await.unwrap(), "head");
    blobs.remove("1", |_| true).await.unwrap();
    blobs.remove("never there", |_| true).await.unwrap();
    assert!(blobs.get("1", "small").await.unwrap_err().is_missing());
    assert_eq!(blobs.get("10", "small").await.unwrap(), "tail");
    assert!(blobs.jobs().await.unwrap().contains(&"10".to_owned()));
}

#[tokio::test]
async fn another_database_does_not_see_the_blobs() {
    let ((database, back_end), (other, _other_back_end)) = (open().await, open().await);
    Blobs::open(&back_end.settings, &database).await.unwrap().put("1", "x", &["x".into()]).await.unwrap();
    assert!(Blobs::open(&back_end.settings, &other).await.unwrap().jobs().await.unwrap().is_empty());
}

#[tokio::test]
async fn a_storage_without_the_databases_jobs_is_refused() {
    let (database, back_end) = open().await;
    Blobs::open(&back_end.settings, &database).await.unwrap();
    add(&database, "1", "a").await;
    let error = Blobs::open(&BackEnd::local().settings, &database).await.err().unwrap();
    assert!(error.to_string().contains("same storage.url"), "{error}");
}

#[tokio::test]
async fn a_new_shared_database_needs_a_storage_that_is_named() {
    let (database, _back_end) = open().await;
    let mut machine = BackEnd::local();
    let mut shared = machine.settings.clone();
    shared.database.url = Some("postgres://unused".into());
    let error = Blobs::open(&shared, &database).await.err().unwrap();
    assert!(error.to_string().contains("also set storage.url"), "{error}");

    // An installation that already keeps its files in the data folder goes on doing so.
    machine.settings.storage.url = Some(url::Url::from_file_path(machine.folder.path().join("blobs")).unwrap().into());
    Blobs::open(&machine.settings, &database).await.unwrap();
    Blobs::open(&shared, &database).await.unwrap();
}
