//! How many jobs this process may run at once: a few in each lane, each with its memory.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rayon::ThreadPool;
use tokio::sync::Notify;

use super::admission::{Holding, Memory, Place, Places};
use crate::settings;
use crate::store::Lane;

pub(super) struct Slots {
    /// Wakes the dispatcher when an attempt ends or a job is queued.
    pub changed: Notify,
    memory: Arc<Memory>,
    places: [Arc<Places>; 2],
    /// For each lane, the dispatcher's last look found no job waiting.
    drained: [AtomicBool; 2],
}

/// The right to run one job, given back when it is dropped.
pub(super) struct Slot {
    place: Place,
    _memory: Holding,
}

impl Slots {
    pub fn new(settings: &settings::Jobs, memory: Arc<Memory>) -> Self {
        // The queue decides whose turn it is.
        let lane = |lane, count: NonZeroUsize| Places::new("job", lane, count.get(), count.get());
        let places = [lane(Lane::Small, settings.small_concurrency), lane(Lane::Large, settings.concurrency)];
        Self { changed: Notify::new(), memory, places, drained: Default::default() }
    }

    /// A slot for a job that has just arrived, unless it would overtake one that waits.
    pub fn take_if_drained(&self, lane: Lane, tenant: &str, bytes: u64) -> Option<Slot> {
        if !self.drained[lane as usize].load(Ordering::Relaxed) {
            return None;
        }
        let place = self.places[lane as usize].try_take(&tenant.into())?;
        Some(Slot { place, _memory: self.memory.try_for_job(tenant.into(), bytes)? })
    }

    /// A slot for the lane's next job, given as its tenant and its memory, if there is such a job.
    pub fn take_for_next(&self, lane: Lane, next: Option<&(String, u64)>) -> Option<Slot> {
        self.drained[lane as usize].store(next.is_none(), Ordering::Relaxed);
        let mut lacking = None;
        let slot = next.and_then(|(tenant, bytes)| {
            let place = self.places[lane as usize].try_take(&tenant.as_str().into())?;
            // A job that can never fit is claimed too, and fails with a reason instead of blocking its lane.
            let bytes = self.memory.budget.min(*bytes);
            let memory = self.memory.try_for_job(tenant.as_str().into(), bytes);
            lacking = memory.is_none().then_some(bytes);
            Some(Slot { place, _memory: memory? })
        });
        if lane == Lane::Large {
            self.memory.expect_job(lacking);
        }
        slot
    }

    /// An attempt has ended, which matters only if a job waits.
    pub fn freed(&self) {
        if self.drained.iter().any(|drained| !drained.load(Ordering::Relaxed)) {
            self.changed.notify_one();
        }
    }

    /// A job has joined the queue.
    pub fn queued(&self) {
        self.drained.iter().for_each(|drained| drained.store(false, Ordering::Relaxed));
        self.changed.notify_one();
    }
}

impl Slot {
    pub fn pool(&mut self) -> Arc<ThreadPool> {
        self.place.pool()
    }
}
