use relabel::store::{DeliveryStatus, Verdict};

use super::*;

#[tokio::test]
async fn each_job_goes_to_one_of_many_workers() {
    let (database, back_end) = open().await;
    let ids: Vec<_> = (10..50).map(|id| id.to_string()).collect();
    for id in &ids {
        add(&database, id, "a").await;
    }
    let worker = async |_| {
        let (database, mut claimed) = (Database::open(&back_end.settings).await.unwrap(), Vec::new());
        while let Some((job, _)) = claim(&database, LONG).await {
            claimed.push(job.id);
        }
        claimed
    };
    let mut claimed = futures::future::join_all((0..4).map(worker)).await.concat();
    claimed.sort();
    assert_eq!(claimed, ids);
}

#[tokio::test]
async fn a_worker_that_lost_its_lease_can_change_nothing() {
    let (database, _back_end) = open().await;
    add(&database, "1", "a").await;
    let (_, stale) = claim(&database, Duration::ZERO).await.unwrap();
    tokio::time::sleep(Duration::from_millis(5)).await;
    assert_eq!(database.expired().await.unwrap().len(), 1);
    assert!(database.release("1", &stale.token, false).await.unwrap());
    let late = ending(Status::Succeeded, "stale");
    assert_eq!(database.finish("1", Some(&stale.token), &late).await.unwrap(), None);

    let (job, fresh) = claim(&database, LONG).await.unwrap();
    assert_eq!(job.attempts, 2);
    assert_eq!(database.expired().await.unwrap(), []);
    assert!(!database.renew("1", &stale, None).await.unwrap());
    assert!(!database.release("1", &stale.token, true).await.unwrap());
    assert_eq!(database.finish("1", Some(&stale.token), &late).await.unwrap(), None);
    assert_eq!(database.take_event("a", LONG).await.unwrap(), None);

    assert!(database.renew("1", &fresh, Some("half".into())).await.unwrap());
    database.finish("1", Some(&fresh.token), &ending(Status::Succeeded, "fresh")).await.unwrap().unwrap();
    assert_eq!(database.finish("1", None, &ending(Status::Canceled, "")).await.unwrap(), None);
    assert_eq!(database.job("a", "1").await.unwrap().unwrap().outcome.unwrap(), "fresh");
}

#[tokio::test]
async fn a_job_that_needs_more_memory_is_not_overtaken() {
    let (database, _back_end) = open().await;
    add(&database, "1", "a").await;
    database.insert(&NewJob { memory: 1, ..new_job("2", "a") }, ROOMY).await.unwrap();
    assert_eq!(database.peek(Lane::Small, 9).await.unwrap(), Some(("a".into(), 5 << 30)));
    assert_eq!(database.peek(Lane::Large, 9).await.unwrap(), None);
    assert_eq!(database.claim(Claim { memory: 100, ..ANY }, &Lease::new("w", LONG)).await.unwrap(), None);
}

#[tokio::test]
async fn a_job_can_be_born_running_and_taken_from_a_dead_worker() {
    let (database, _back_end) = open().await;
    let lease = Lease::new("dead", LONG);
    let job = database.insert(&NewJob { lease: Some(&lease), ..new_job("1", "a") }, ROOMY).await.unwrap().unwrap();
    assert_eq!((job.status, job.attempts, job.started_at), (Status::Running, 1, Some(job.created_at)));
    database.expire_worker("another").await.unwrap();
    assert_eq!(database.expired().await.unwrap(), []);
    database.expire_worker("dead").await.unwrap();
    assert_eq!(database.expired().await.unwrap(), [job]);
}

#[tokio::test]
async fn an_event_stays_due_until_it_is_settled() {
    let (database, _back_end) = open().await;
    add(&database, "1", "a").await;
    database.finish("1", None, &ending(Status::Canceled, "")).await.unwrap();
    let first = database.take_event("a", Duration::ZERO).await.unwrap().unwrap();
    assert_eq!((&*first.payload, &*first.tenant, &*first.url), ("1 canceled", "a", "https://example.com/"));
    let second = database.take_event("a", LONG).await.unwrap().unwrap();
    assert_eq!((&second.id, second.attempts), (&first.id, 2));
    assert_eq!(database.take_event("a", LONG).await.unwrap(), None);

    database.settle_event(&first.id, &Verdict::Delivered).await.unwrap();
    database.settle_event(&first.id, &Verdict::Retry { after: Duration::ZERO, error: "late".into() }).await.unwrap();
    let delivery = database.job("a", "1").await.unwrap().unwrap().delivery.unwrap();
    assert_eq!((delivery.status, delivery.attempts, delivery.due_at), (DeliveryStatus::Delivered, 2, None));
}
