use std::num::NonZero;

use bytesize::ByteSize;

use super::*;

const LARGE: usize = 5000;

/// One slot in each lane, and `LARGE` documents are not a small job.
async fn narrow() -> BackEnd {
    let mut back_end = BackEnd::new().await;
    let jobs = &mut back_end.settings.jobs;
    (jobs.concurrency, jobs.small_concurrency) = (NonZero::<usize>::MIN, NonZero::<usize>::MIN);
    jobs.small_memory = ByteSize(adapt::estimated_memory(&batch("", LARGE)) - 1);
    back_end
}

async fn submit_large(jobs: &Jobs, name: &str) -> String {
    jobs.submit(TENANT, batch(name, LARGE).into()).await.unwrap().id
}

#[tokio::test]
async fn a_small_job_does_not_wait_behind_large_ones() {
    let (back_end, breakpoints) = (narrow().await, Breakpoints::default());
    let jobs = breakpoints.start(&back_end.settings).await;
    let large = [submit_large(&jobs, "held 1").await, submit_large(&jobs, "held 2").await];
    breakpoints.reach("started held 1").await;
    assert_eq!(finished(&jobs, &submit(&jobs, "small").await).await.status, Status::Succeeded);
    assert_eq!(jobs.get(TENANT, &large[0]).await.unwrap().progress.unwrap().step, "held");
    assert_eq!(status(&jobs, &large[1]).await, Status::Queued);
}

#[tokio::test]
async fn jobs_run_together_only_if_their_memory_fits() {
    let (mut back_end, breakpoints) = (narrow().await, Breakpoints::default());
    back_end.settings.jobs.concurrency = NonZero::new(9).unwrap();
    back_end.settings.jobs.memory = Some(ByteSize(2 * adapt::estimated_memory(&batch("", LARGE)) + 1));
    let jobs = breakpoints.start(&back_end.settings).await;
    submit_large(&jobs, "held 1").await;
    submit_large(&jobs, "held 2").await;
    let third = submit_large(&jobs, "third").await;
    breakpoints.reach("started held 2").await;
    assert_eq!(jobs.wait(TENANT, &third, Duration::from_millis(500)).await.unwrap().status, Status::Queued);
    breakpoints.note("go", "held 1");
    assert_eq!(finished(&jobs, &third).await.status, Status::Succeeded);
}

#[tokio::test]
async fn a_job_that_can_never_fit_is_refused_or_fails() {
    let mut back_end = narrow().await;
    let api = Breakpoints::default().start(&with_role(&back_end.settings, Role::Api)).await;
    back_end.settings.jobs.memory = Some(back_end.settings.jobs.small_memory);
    let worker = Breakpoints::default().start(&back_end.settings).await;
    assert!(matches!(worker.submit(TENANT, batch("a", LARGE).into()).await, Err(Error::TooLarge { .. })));
    assert_eq!(finished(&api, &submit_large(&api, "a").await).await.error.unwrap().code, "too_large");
}

#[tokio::test]
async fn a_full_queue_refuses_new_jobs_and_nothing_else() {
    let (mut back_end, breakpoints) = (narrow().await, Breakpoints::default());
    back_end.settings.jobs.max_queued_per_tenant = 1;
    let jobs = breakpoints.start(&back_end.settings).await;
    let running = submit(&jobs, "held").await;
    breakpoints.reach("started held").await;
    let waiting = submit(&jobs, "held next").await;
    assert!(matches!(jobs.check_room(TENANT).await, Err(Error::QueueFull)));
    assert!(matches!(jobs.submit(TENANT, batch("refused", 20).into()).await, Err(Error::QueueFull)));
    assert!(back_end.files_holding("refused").is_empty());
    jobs.check_room("another").await.unwrap();
    assert_eq!(jobs.cancel(TENANT, &waiting).await.unwrap().status, Status::Canceled);
    jobs.check_room(TENANT).await.unwrap();
    jobs.delete(TENANT, &running).await.unwrap();
}

#[tokio::test]
async fn a_cancel_reaches_another_process_and_the_job_can_be_retried() {
    let (back_end, breakpoints) = (BackEnd::new().await, Breakpoints::default());
    let api = breakpoints.start(&with_role(&back_end.settings, Role::Api)).await;
    let _worker = breakpoints.start(&back_end.settings).await;
    let id = submit(&api, "held").await;
    breakpoints.reach("started held").await;
    assert!(matches!(api.retry(TENANT, &id).await, Err(Error::NotRetryable(Status::Running))));
    assert_eq!(api.cancel(TENANT, &id).await.unwrap().status, Status::Canceled);
    breakpoints.reach("stopped held").await;
    assert_eq!(api.cancel(TENANT, &id).await.unwrap().status, Status::Canceled);

    breakpoints.note("go", "held");
    assert_eq!(api.retry(TENANT, &id).await.unwrap().finished_at, None);
    assert_eq!(finished(&api, &id).await.status, Status::Succeeded);
    assert!(matches!(api.cancel(TENANT, &id).await, Err(Error::AlreadyFinished(Status::Succeeded))));
}
