//! A job's life: admit it, run it off the async threads, publish its outcome, tell its webhook, and erase it.
//!
//! [`Jobs`] is the one way in. The database is the only truth: what a process keeps in memory (wake-ups, the cache,
//! the attempts that it runs) only makes things happen sooner.

mod adapters;
mod admission;
mod answers;
mod attempt;
mod browsing;
mod cache;
mod choice;
mod control;
mod dispatch;
mod erasure;
mod error;
mod files;
mod janitor;
mod keys;
mod kind;
mod listing;
mod outputs;
mod rebuild;
mod receipt;
mod recent;
mod repeat;
mod rounds;
mod slots;
mod strangers;
mod submit;
mod upkeep;
mod uploads;
mod vectors;
mod view;
mod webhooks;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

use tokio::sync::{Notify, broadcast};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tracing::Instrument;

pub use self::adapters::{Adapter, AdapterPage, AdapterVersion, Precedent};
use self::admission::Admission;
pub use self::admission::{Intake, Reservation};
use self::attempt::Attempt;
pub use self::browsing::EXPLAINING_COST;
use self::cache::Cache;
pub use self::error::Error;
pub use self::keys::{DEFAULT_TENANT, Keys, NewKey, check_tenant};
use self::recent::Recent;
use self::rounds::Rounds;
use self::slots::Slots;
pub use self::strangers::Stranger;
pub use self::submit::{Idempotency, Submission};
pub use self::uploads::KeptUpload;
pub use self::view::{Event, EventType, Failure, Job, JobAnswers, JobErasure, JobPage, JobProgress, Webhook};
use crate::adapt::{Batch, Outcome};
use crate::encoders::{self, Assignment, Encoders, Home};
use crate::progress::Progress;
use crate::settings::{self, Role, Settings};
use crate::store::{Blobs, Database, FileKey, ModelRecord, Presence};
pub use crate::store::{DeliveryStatus, KeyRecord as KeyInfo, Status};

/// How often a process looks for what other processes did. What it does itself wakes it at once.
const POLL: Duration = Duration::from_millis(100);
/// How long a shutdown waits for work that it has told to stop.
const WIND_DOWN: Duration = Duration::from_secs(3);
/// A probe wants its answer sooner than a connection gives up.
const READY_WITHIN: Duration = Duration::from_secs(2);

type Result<T, E = Error> = std::result::Result<T, E>;

/// What a worker does with a batch.
pub type Solver = dyn Fn(&Assignment, &Batch, &dyn Progress) -> Result<Outcome, encoders::Error> + Send + Sync;

#[derive(Clone)]
pub struct Jobs(Arc<Shared>);

/// The state behind [`Jobs`].
pub struct Shared {
    settings: settings::Jobs,
    role: Role,
    storage: settings::Storage,
    database: Database,
    blobs: Blobs,
    presence: Presence,
    keys: Keys,
    webhooks: webhooks::Sender,
    encoders: Encoders,
    solver: Box<Solver>,
    admission: Arc<Admission>,
    slots: Slots,
    cache: Arc<Cache>,
    /// By tenant and id.
    published: Recent<(String, String), Arc<outputs::Succeeded>>,
    /// By tenant and adapter's name.
    models_in_use: Recent<(String, String), ModelRecord>,
    /// The jobs whose answers this process is learning.
    learning: Rounds,
    /// The adapters that it is refitting, and the jobs that it is erasing from.
    upkeep: Rounds,
    /// What this process runs, by lease token.
    attempts: Mutex<HashMap<String, Arc<Attempt>>>,
    /// The files that this process is writing, or has yet to keep.
    drafts: Mutex<Vec<Weak<FileKey>>>,
    /// The ids of jobs that this process has ended, revised or deleted.
    ended: broadcast::Sender<Arc<str>>,
    webhook_due: Notify,
    closing: CancellationToken,
    tasks: TaskTracker,
}

impl std::ops::Deref for Jobs {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.0
    }
}

impl Jobs {
    /// Opens the store. Nothing runs until [`Self::start`].
    pub async fn open(settings: &Settings) -> Result<Self> {
        Self::open_with(settings, Box::new(|assignment, batch, progress| assignment.run(batch, progress))).await
    }

    pub async fn open_with(settings: &Settings, solver: Box<Solver>) -> Result<Self> {
        let database = Database::open(settings).await.map_err(Error::Open)?;
        let cache = Arc::new(Cache::new(settings.jobs.cache.as_u64()));
        let admission = Admission::new(settings, cache.clone());
        Ok(Self(Arc::new(Shared {
            settings: settings.jobs.clone(),
            role: settings.server.role,
            storage: settings.storage.clone(),
            blobs: Blobs::open(settings, &database).await.map_err(Error::Open)?,
            presence: Presence::announce(&settings.server.data_dir).map_err(Error::Open)?,
            keys: Keys::new(database.clone()),
            webhooks: webhooks::Sender::new(&settings.webhooks),
            encoders: Encoders::new(settings, Home::DataFolder),
            solver,
            slots: Slots::new(&settings.jobs, admission.memory.clone()),
            admission,
            cache,
            published: Recent::new(outputs::TRUSTED_FOR),
            models_in_use: Recent::new(outputs::TRUSTED_FOR),
            learning: Rounds::default(),
            upkeep: Rounds::default(),
            attempts: Mutex::default(),
            drafts: Mutex::default(),
            ended: broadcast::Sender::new(256),
            webhook_due: Notify::new(),
            closing: CancellationToken::new(),
            tasks: TaskTracker::new(),
            database,
        })))
    }

    /// Starts the background work of this process's role.
    pub fn start(&self) {
        self.start_without_webhooks();
        if self.role != Role::Api {
            self.tasks.spawn(self.clone().send_webhooks());
        }
    }

    /// For a command, whose settings may not allow the addresses that a service's do.
    pub fn start_without_webhooks(&self) {
        self.until_closing(self.clone().watch_leases());
        self.until_closing(self.clone().erase_leftovers());
        self.until_closing(self.clone().keep_drafts_alive());
        self.until_closing(self.clone().take_stock());
        if self.role != Role::Api {
            self.until_closing(self.clone().keep_telling_encoders());
            self.tasks.spawn(self.clone().dispatch());
        }
    }

    fn until_closing(&self, chore: impl Future<Output = ()> + Send + 'static) {
        self.tasks.spawn(self.closing.clone().run_until_cancelled_owned(chore));
    }

    /// Takes no more work, lets running jobs go on for a moment, and puts the rest back in the queue with their
    /// attempts. Every [`Self::wait`] returns at once; all other calls still work.
    pub async fn shutdown(&self) {
        self.closing.cancel();
        self.tasks.close();
        if tokio::time::timeout(self.settings.shutdown_grace, self.tasks.wait()).await.is_ok() {
            return;
        }
        let attempts: Vec<_> = locked(&self.attempts).values().cloned().collect();
        let wind_down = async {
            futures::future::join_all(attempts.iter().map(|attempt| self.give_back(attempt))).await;
            self.tasks.wait().await;
        };
        if tokio::time::timeout(WIND_DOWN, wind_down).await.is_err() {
            tracing::warn!("stopping with work in flight; the next worker takes it up");
        }
    }

    /// Whether the database and the storage answer, and can be written.
    pub async fn ready(&self) -> Result<()> {
        let pings = futures::future::try_join(self.database.check_writable(), self.blobs.check_writable());
        let timed_out = |_| Err(std::io::Error::from(std::io::ErrorKind::TimedOut).into());
        tokio::time::timeout(READY_WITHIN, pings).await.unwrap_or_else(timed_out).map(drop).map_err(Error::Unavailable)
    }

    pub fn keys(&self) -> &Keys {
        &self.keys
    }

    /// Waits for memory when it is the tenant's turn. It fails if there can never be enough, or is not in time.
    pub async fn reserve(&self, tenant: &str, bytes: u64) -> Result<Reservation> {
        self.admission.reserve(tenant, bytes).await
    }

    /// Runs `work`, which needs `bytes` of memory and waits for no I/O, when it is the tenant's turn.
    pub async fn compute<T: Send + 'static>(
        &self,
        tenant: &str,
        bytes: u64,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T> {
        self.reserve(tenant, bytes).await?.compute(bytes, work).await
    }

    /// Admits an upload that needs `bytes` to begin with.
    pub async fn admit_upload(&self, tenant: &str, bytes: u64) -> Result<Intake> {
        self.admission.admit_upload(tenant, bytes).await
    }

    /// Runs a change of several steps to its end, even if the caller goes away.
    async fn to_completion<T: Send + 'static>(
        &self,
        work: impl Future<Output = Result<T>> + Send + 'static,
    ) -> Result<T> {
        self.tasks.spawn(work.in_current_span()).await.map_err(Error::internal)?
    }
}

/// No lock here guards anything that a panic could leave half changed.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
