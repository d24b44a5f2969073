//! The one admission for all work that needs memory or a core: jobs, uploads and requests. Tenants take turns in it.
//!
//! Work first reserves its memory, and then takes a place to run in. Small and large work have places apart, and a
//! tenant can take only some of each, so what is quick never waits for what is slow or for one tenant's flood.

mod ledger;
mod memory;
mod places;

use std::sync::{Arc, Mutex};
use std::time::Duration;

use bytes::Bytes;
use futures::FutureExt;
use tokio::runtime::Handle;

pub(super) use self::memory::{Holding, Memory};
pub(super) use self::places::{Place, Places, run_in};
use super::cache::Cache;
use super::{Error, Result, locked};
use crate::settings::Settings;
use crate::store::Lane;

/// Work on this many bytes takes some tens of milliseconds at most.
const QUICK_BYTES: u64 = 4 << 20;
/// Work on this many takes less time than handing it to another thread.
const BRIEF_BYTES: u64 = 16 << 10;
/// A place can use every core, so a few keep any machine busy.
const MOST_PLACES_PER_TENANT: usize = 4;
/// Each upload that is being read has two threads, which mostly wait.
const UPLOADS_PER_TENANT: usize = 128;
/// There are places for this many tenants to take all that they may. More wait their turn.
const BUSY_TENANTS: usize = 2;

pub(super) struct Admission {
    pub memory: Arc<Memory>,
    cores: [Arc<Places>; 2],
    uploads: Arc<Places>,
    patience: Duration,
}

/// Memory for one piece of a tenant's work, given back when the last clone is dropped.
#[derive(Clone)]
pub struct Reservation {
    admission: Arc<Admission>,
    tenant: Arc<str>,
    holding: Arc<Holding>,
}

impl Admission {
    pub fn new(settings: &Settings, cache: Arc<Cache>) -> Arc<Self> {
        let places = |name, lane, per_tenant| Places::new(name, lane, BUSY_TENANTS * per_tenant, per_tenant);
        let cores = std::thread::available_parallelism().map_or(1, usize::from).clamp(2, MOST_PLACES_PER_TENANT);
        Arc::new(Self {
            memory: Memory::new(settings, cache),
            cores: [places("quick", Lane::Small, cores), places("slow", Lane::Large, cores)],
            uploads: places("upload", Lane::Small, UPLOADS_PER_TENANT),
            patience: settings.jobs.admission_timeout,
        })
    }

    pub async fn reserve(self: &Arc<Self>, tenant: &str, bytes: u64) -> Result<Reservation> {
        let tenant: Arc<str> = tenant.into();
        let holding = Arc::new(self.memory.open(tenant.clone()));
        holding.grow(bytes).await?;
        Ok(Reservation { admission: self.clone(), tenant, holding })
    }

    pub async fn admit_upload(self: &Arc<Self>, tenant: &str, bytes: u64) -> Result<Intake> {
        let place = tokio::time::timeout(self.patience, self.uploads.take(&tenant.into())).await;
        let place = place.map_err(|_| Error::Busy)?;
        let memory = self.reserve(tenant, bytes).await?;
        Ok(Intake { memory, runtime: Handle::current(), turn: Mutex::default(), _place: place })
    }
}

fn lane_of(work: u64) -> Lane {
    if work <= QUICK_BYTES { Lane::Small } else { Lane::Large }
}

impl Reservation {
    /// Waits for `more` bytes. It fails if they can never fit, or do not within `jobs.admission_timeout`.
    pub async fn grow(&self, more: u64) -> Result<()> {
        self.holding.grow(more).await
    }

    pub fn shrink(&self, less: u64) {
        self.holding.shrink(less);
    }

    /// Runs `work`, which waits for no I/O and takes about as long as reading `bytes`, when it is the tenant's turn.
    pub async fn compute<T: Send + 'static>(&self, bytes: u64, work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
        let (mut place, memory) = (self.core(lane_of(bytes)).await, self.clone());
        // The work goes on if its caller leaves, and so must keep what it was given.
        run_in(place.pool(), move || {
            let _given = (place, memory);
            work()
        })
        .await
    }

    /// As [`Self::compute`], for work that uses no other thread and so need not leave this one if it is brief.
    pub async fn compute_alone<T: Send + 'static>(
        &self,
        bytes: u64,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T> {
        if bytes <= BRIEF_BYTES { Ok(work()) } else { self.compute(bytes, work).await }
    }

    /// Keeps the memory for as long as `bytes` live, such as until an answer has been sent.
    pub fn carry(self, bytes: Vec<u8>) -> Bytes {
        struct Carried {
            bytes: Vec<u8>,
            _memory: Reservation,
        }
        impl AsRef<[u8]> for Carried {
            fn as_ref(&self) -> &[u8] {
                &self.bytes
            }
        }
        Bytes::from_owner(Carried { bytes, _memory: self })
    }

    async fn core(&self, lane: Lane) -> Place {
        self.admission.cores[lane as usize].take(&self.tenant).await
    }
}

/// An upload's admission, for the threads that read it. They hold a core only while they have something to read, and
/// must end with the upload, since a large one lowers their priority.
pub struct Intake {
    pub memory: Reservation,
    runtime: Handle,
    turn: Mutex<Turn>,
    _place: Place,
}

#[derive(Default)]
struct Turn {
    /// The bytes that reading has taken so far, which tell how long it may go on.
    taken: u64,
    core: Option<(Lane, Place)>,
    is_paused: bool,
    refusal: Option<Error>,
}

impl Intake {
    /// Blocks until there is a core, and room for `more` bytes. After false, [`Self::finish`] says why.
    pub fn take(&self, more: u64) -> bool {
        let mut turn = locked(&self.turn);
        if turn.refusal.is_some() {
            return false;
        }
        turn.taken = turn.taken.saturating_add(more);
        self.runtime.block_on(async {
            let mut growing = std::pin::pin!(self.memory.grow(more));
            let grown = match (&mut growing).now_or_never() {
                Some(grown) => grown,
                None => {
                    // Whoever must give the memory back may need the core.
                    turn.core = None;
                    growing.await
                }
            };
            let lane = lane_of(turn.taken);
            places::set_priority(lane);
            turn.core.take_if(|(held, _)| *held != lane);
            turn.refusal = grown.err();
            if turn.core.is_none() && !turn.is_paused && turn.refusal.is_none() {
                turn.core = Some((lane, self.memory.core(lane).await));
            }
        });
        turn.refusal.is_none()
    }

    /// Gives the core back while it waits for the client.
    pub fn pausing<T>(&self, wait: impl FnOnce() -> T) -> T {
        let set = |is_paused| {
            let mut turn = locked(&self.turn);
            (turn.is_paused, turn.core) = (is_paused, None);
        };
        set(true);
        let value = wait();
        set(false);
        value
    }

    /// Gives the core back once reading has stopped, and says why if it was refused.
    pub fn finish(&self) -> Result<()> {
        let mut turn = locked(&self.turn);
        turn.core = None;
        turn.refusal.take().map_or(Ok(()), Err)
    }
}
