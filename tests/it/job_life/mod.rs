//! `jobs::Jobs` on a real store, with a solver that a test can hold at a breakpoint.

mod erasure;
mod recovery;
mod scheduling;
mod webhooks;

use std::sync::{Arc, Mutex};
use std::time::Duration;

use ndarray::Array2;
use relabel::adapt::{self, Batch, BlackBox, Documents, Method};
use relabel::features::Content;
use relabel::jobs::{Error, Idempotency, Job, Jobs, Status, Submission};
use relabel::progress::Progress;
use relabel::settings::{Role, Settings};

use crate::back_end::BackEnd;

const TENANT: &str = "acme";
const PATIENCE: Duration = Duration::from_secs(30);

/// What the solvers did, and what they may do. A batch's name is its one warning; a name that begins with `held`
/// waits until it is let go, and `panic` panics.
#[derive(Clone, Default)]
struct Breakpoints(Arc<Mutex<Vec<String>>>);

impl Breakpoints {
    fn note(&self, what: &str, name: &str) {
        self.0.lock().unwrap().push(format!("{what} {name}"));
    }

    fn count(&self, event: &str) -> usize {
        self.0.lock().unwrap().iter().filter(|noted| *noted == event).count()
    }

    async fn reach(&self, event: &str) {
        eventually(event, async || self.count(event) > 0).await;
    }

    fn solve(&self, batch: &Batch, progress: &dyn Progress) -> Result<adapt::Outcome, adapt::Error> {
        let name = &batch.warnings[0];
        progress.step("held", 0.5);
        self.note("started", name);
        assert_ne!(name, "panic");
        let started = std::time::Instant::now();
        // Every thread of the pool is kept busy, as by a huge job.
        rayon::broadcast(|_| {
            let held = || name.starts_with("held") && self.count(&format!("go {name}")) == 0;
            while held() && !progress.is_canceled() && started.elapsed() < PATIENCE {
                std::thread::sleep(Duration::from_millis(2));
            }
        });
        progress.checkpoint().inspect_err(|_| self.note("stopped", name))?;
        adapt::run(batch, progress)
    }

    async fn open(&self, settings: &Settings) -> Jobs {
        let breakpoints = self.clone();
        Jobs::open_with(settings, Box::new(move |_, batch, progress| Ok(breakpoints.solve(batch, progress)?)))
            .await
            .unwrap()
    }

    async fn start(&self, settings: &Settings) -> Jobs {
        let jobs = self.open(settings).await;
        jobs.start();
        jobs
    }
}

async fn eventually(what: &str, holds: impl AsyncFn() -> bool) {
    let poll = async {
        while !holds().await {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    };
    tokio::time::timeout(PATIENCE, poll).await.unwrap_or_else(|_| panic!("never happened: {what}"));
}

fn batch(name: &str, documents: usize) -> Batch {
    let texts = (0..documents).map(|row| format!("{} confidential\0 {row}", ["awful poor", "great fine"][row % 2]));
    let probabilities = Array2::from_shape_fn((documents, 2), |(row, class)| [0.7, 0.3][(row + class) % 2]);
    Batch {
        table: None,
        classes: vec!["no\0".into(), "yes".into()],
        documents: Documents {
            ids: (0..documents).map(|row| row.to_string()).collect(),
            content: Content::from_texts(texts),
            black_boxes: vec![BlackBox { name: String::new(), probabilities, labels_only: false, confidences: None }],
            original_labels: (0..documents as u32).map(|row| Some(row % 2)).collect(),
            known_labels: vec![None; documents],
        },
        source: None,
        unlabeled: None,
        method: Method::Tpa,
        options: Default::default(),
        score_kind: None,
        interpretation: Default::default(),
        warnings: vec![name.into()],
    }
}

async fn submit(jobs: &Jobs, name: &str) -> String {
    jobs.submit(TENANT, batch(name, 20).into()).await.unwrap().id
}

async fn finished(jobs: &Jobs, id: &str) -> Job {
    let job = jobs.wait(TENANT, id, PATIENCE).await.unwrap();
    assert!(job.status.is_finished(), "{job:?}");
    job
}

async fn status(jobs: &Jobs, id: &str) -> Status {
    jobs.get(TENANT, id).await.unwrap().status
}

fn with_role(settings: &Settings, role: Role) -> Settings {
    let mut settings = settings.clone();
    settings.server.role = role;
    settings
}

#[tokio::test]
async fn a_job_sent_to_one_process_is_run_by_another_and_read_from_the_first() {
    let (back_end, breakpoints) = (BackEnd::new().await, Breakpoints::default());
    let api = breakpoints.start(&with_role(&back_end.settings, Role::Api)).await;
    let metadata = Some(serde_json::json!({"order": "17\0"}));
    let job = api.submit(TENANT, Submission { metadata: metadata.clone(), ..batch("a", 20).into() }).await.unwrap();
    assert!(matches!(api.results(TENANT, &job.id).await, Err(Error::NotSucceeded(Status::Queued))));

    let _worker = breakpoints.start(&with_role(&back_end.settings, Role::Worker)).await;
    let Job { id, status, attempts, metadata: kept, .. } = finished(&api, &job.id).await;
    assert_eq!((status, attempts, kept), (Status::Succeeded, 1, metadata));
    let expected = adapt::run(&batch("a", 20), &relabel::progress::Unwatched).unwrap();
    assert_eq!(*api.results(TENANT, &id).await.unwrap(), expected.results);
    assert_eq!(*api.report(TENANT, &id).await.unwrap(), expected.report);
    assert_eq!(*api.batch(TENANT, &id).await.unwrap().0, batch("a", 20));
    assert_eq!(
        api.content(TENANT, &id, &expected.results, &[3]).await.unwrap(),
        [Content::from_texts(["great fine confidential\0 3"])]
    );
    let (memory, model) = (api.reserve(TENANT, 0).await.unwrap(), api.model(TENANT, &id).await.unwrap());
    let predicted = api.predict(&memory, model, batch("b", 2).documents).await.unwrap();
    assert_eq!(predicted.labels, [0, 1]);

    assert!(matches!(api.results("another", &id).await, Err(Error::NotFound)));
    assert!(matches!(api.content("another", &id, &expected.results, &[0]).await, Err(Error::NotFound)));
    assert!(matches!(api.get(TENANT, "../\0").await, Err(Error::NotFound)));
}

#[tokio::test]
async fn requests_that_share_an_idempotency_key_make_one_job() {
    let back_end = BackEnd::new().await;
    let jobs = Breakpoints::default().start(&back_end.settings).await;
    let send = async |digest: &str| {
        let idempotency = Some(Idempotency { key: "k\0".into(), digest: digest.into() });
        jobs.submit(TENANT, Submission { idempotency, ..batch("a", 20).into() }).await
    };
    let answers = futures::future::try_join_all((0..6).map(|_| send("same"))).await.unwrap();
    assert!(answers.iter().all(|job| job.id == answers[0].id));
    assert!(matches!(send("other").await, Err(Error::IdempotencyMismatch)));
    assert_eq!(finished(&jobs, &answers[0].id).await.status, Status::Succeeded);
    assert_eq!(jobs.list(TENANT, None, None, 9).await.unwrap().jobs.len(), 1);
}

#[tokio::test]
async fn a_key_counts_from_its_creation_to_its_revocation_in_every_process() {
    let back_end = BackEnd::new().await;
    let service = Breakpoints::default().open(&back_end.settings).await;
    let (service, command) = (service.keys(), relabel::jobs::Keys::open(&back_end.settings).await.unwrap());
    assert!(!service.required().await.unwrap());
    let key = command.create(TENANT).await.unwrap();
    assert!(service.required().await.unwrap());
    assert_eq!(service.tenant_of(&key.secret).await.unwrap().unwrap(), TENANT);
    assert!(command.revoke(&key.id).await.unwrap());
    assert_eq!(service.tenant_of(&key.secret).await.unwrap(), None);
    assert!(service.required().await.unwrap());
    assert!(service.list().await.unwrap()[0].revoked_at.is_some());
    assert!(back_end.files_holding(&key.secret).is_empty());
}
