use bytesize::ByteSize;
use relabel::store::{Claim, Database, Lane, Lease, Presence};

use super::*;

/// Claims the next job as a process that then dies.
async fn die_with_a_job(settings: &Settings) {
    let presence = Presence::announce(&settings.server.data_dir).unwrap();
    let claim = Claim { lane: Lane::Small, attempts_below: u32::MAX, memory: u64::MAX };
    let lease = Lease::new(presence.id(), Duration::from_hours(1));
    Database::open(settings).await.unwrap().claim(claim, &lease).await.unwrap().unwrap();
}

#[tokio::test]
async fn a_restart_resumes_without_waiting_for_the_lease() {
    let (back_end, breakpoints) = (BackEnd::new().await, Breakpoints::default());
    let id = submit(&breakpoints.open(&back_end.settings).await, "a").await;
    die_with_a_job(&back_end.settings).await;
    let job = finished(&breakpoints.start(&back_end.settings).await, &id).await;
    assert_eq!((job.status, job.attempts), (Status::Succeeded, 2));
}

#[tokio::test]
async fn a_job_that_keeps_killing_its_worker_fails_and_can_be_retried() {
    let (back_end, breakpoints) = (BackEnd::new().await, Breakpoints::default());
    let api = breakpoints.start(&with_role(&back_end.settings, Role::Api)).await;
    let id = submit(&api, "a").await;
    for _ in 0..3 {
        eventually("queued again", async || status(&api, &id).await == Status::Queued).await;
        die_with_a_job(&back_end.settings).await;
    }
    let job = finished(&api, &id).await;
    assert_eq!((job.error.unwrap().code.as_str(), job.attempts), ("worker_lost", 3));
    api.retry(TENANT, &id).await.unwrap();
    assert_eq!(finished(&breakpoints.start(&back_end.settings).await, &id).await.status, Status::Succeeded);
}

#[tokio::test]
async fn last_attempts_run_one_at_a_time() {
    let (mut back_end, breakpoints) = (BackEnd::new().await, Breakpoints::default());
    back_end.settings.jobs.max_attempts = 2.try_into().unwrap();
    let jobs = breakpoints.open(&back_end.settings).await;
    let ids = [submit(&jobs, "held").await, submit(&jobs, "held").await];
    die_with_a_job(&back_end.settings).await;
    die_with_a_job(&back_end.settings).await;
    jobs.start();
    breakpoints.reach("started held").await;
    assert_eq!(finished(&jobs, &submit(&jobs, "fresh").await).await.status, Status::Succeeded);
    assert_eq!(breakpoints.count("started held"), 1);
    breakpoints.note("go", "held");
    for id in ids {
        assert_eq!(finished(&jobs, &id).await.status, Status::Succeeded);
    }
}

#[tokio::test]
async fn a_clean_shutdown_gives_the_attempt_back() {
    let (mut back_end, breakpoints) = (BackEnd::new().await, Breakpoints::default());
    back_end.settings.jobs.shutdown_grace = Duration::from_millis(1);
    let jobs = breakpoints.start(&back_end.settings).await;
    let id = submit(&jobs, "held").await;
    breakpoints.reach("started held").await;
    jobs.shutdown().await;
    let job = jobs.wait(TENANT, &id, Duration::from_hours(1)).await.unwrap();
    assert_eq!((job.status, job.attempts), (Status::Queued, 0));

    breakpoints.note("go", "held");
    let job = finished(&breakpoints.start(&back_end.settings).await, &id).await;
    assert_eq!((job.status, job.attempts), (Status::Succeeded, 1));
}

#[tokio::test]
async fn a_panic_fails_one_job_and_frees_its_slot() {
    let back_end = BackEnd::new().await;
    let jobs = Breakpoints::default().start(&back_end.settings).await;
    for _ in 0..3 {
        assert_eq!(finished(&jobs, &submit(&jobs, "panic").await).await.error.unwrap().code, "internal");
    }
    assert_eq!(finished(&jobs, &submit(&jobs, "a").await).await.status, Status::Succeeded);
}

#[tokio::test]
async fn a_disk_without_room_refuses_new_jobs_and_finishes_the_accepted() {
    let (mut back_end, breakpoints) = (BackEnd::local(), Breakpoints::default());
    let id = submit(&breakpoints.open(&back_end.settings).await, "accepted").await;
    back_end.settings.storage.reserved_space = ByteSize::pib(1000);
    let jobs = breakpoints.start(&back_end.settings).await;
    assert!(matches!(jobs.submit(TENANT, batch("refused", 20).into()).await, Err(Error::StorageFull)));
    assert_eq!(finished(&jobs, &id).await.status, Status::Succeeded);
    assert_eq!(jobs.list(TENANT, None, None, 9).await.unwrap().jobs.len(), 1);
    jobs.delete(TENANT, &id).await.unwrap();
}
