//! How much this process may run at once: a few slots for each lane, and a memory budget for the large one.

use std::sync::{Arc, Mutex};

use rayon::ThreadPool;
use sysinfo::{MemoryRefreshKind, ProcessRefreshKind, ProcessesToUpdate, RefreshKind, System};
use tokio::sync::Notify;

use super::compute::new_pool;
use super::locked;
use crate::settings;
use crate::store::Lane;

/// The rest is for uploads, small jobs and the cache.
const MEMORY_SHARE: f64 = 0.8;

pub(super) struct Slots {
    pub budget: u64,
    /// Wakes the dispatcher when an attempt ends or a job is queued.
    pub changed: Notify,
    lanes: [Mutex<LaneState>; 2],
}

struct LaneState {
    free_slots: usize,
    free_memory: u64,
    /// Pools of slots that were used before. The last is the warmest.
    pools: Vec<ThreadPool>,
    /// The dispatcher's last look found no job waiting.
    drained: bool,
}

/// The right to run one job, given back when it is dropped.
pub(super) struct Slot {
    slots: Arc<Slots>,
    lane: Lane,
    memory: u64,
    pool: Option<ThreadPool>,
}

impl Slots {
    pub fn new(settings: &settings::Jobs) -> Arc<Self> {
        let budget = settings.memory.map_or_else(|| (machine_memory() as f64 * MEMORY_SHARE) as u64, |size| size.0);
        let lane = |free_slots, free_memory| {
            Mutex::new(LaneState { free_slots, free_memory, pools: Vec::new(), drained: false })
        };
        let lanes = [lane(settings.small_concurrency.get(), u64::MAX), lane(settings.concurrency.get(), budget)];
        Arc::new(Self { budget, changed: Notify::new(), lanes })
    }

    /// A slot for a job that has just arrived, unless it would overtake one that waits.
    pub fn take_if_drained(self: &Arc<Self>, lane: Lane, memory: u64) -> Option<Slot> {
        self.take(lane, |state| (state.drained && memory <= state.free_memory).then_some(memory))
    }

    /// A slot with all the memory that is free, if that is at least `memory` or the whole budget.
    pub fn take_all(self: &Arc<Self>, lane: Lane, memory: u64) -> Option<Slot> {
        self.take(lane, |state| (memory.min(self.budget) <= state.free_memory).then_some(state.free_memory))
    }

    fn take(self: &Arc<Self>, lane: Lane, grant: impl FnOnce(&LaneState) -> Option<u64>) -> Option<Slot> {
        let mut state = locked(&self.lanes[lane as usize]);
        let memory = grant(&state).filter(|_| state.free_slots > 0)?;
        state.free_slots -= 1;
        state.free_memory -= memory;
        Some(Slot { slots: self.clone(), lane, memory, pool: state.pools.pop() })
    }

    pub fn set_drained(&self, lane: Lane, drained: bool) {
        locked(&self.lanes[lane as usize]).drained = drained;
    }

    /// An attempt has ended, which matters only if a job waits.
    pub fn freed(&self) {
        if self.lanes.iter().any(|lane| !locked(lane).drained) {
            self.changed.notify_one();
        }
    }

    /// A job has joined the queue.
    pub fn queued(&self) {
        Lane::ALL.into_iter().for_each(|lane| self.set_drained(lane, false));
        self.changed.notify_one();
    }
}

impl Slot {
    pub fn pool(&mut self) -> &ThreadPool {
        self.pool.get_or_insert_with(|| new_pool("job", self.lane))
    }

    /// The largest job that it may take. A slot with the whole budget takes any, so that a job which fits no
    /// worker fails with a reason instead of blocking its lane.
    pub fn reach(&self) -> u64 {
        if self.memory >= self.slots.budget { u64::MAX } else { self.memory }
    }

    pub fn shrink_to(&mut self, memory: u64) {
        let spare = self.memory.saturating_sub(memory);
        self.memory -= spare;
        locked(&self.slots.lanes[self.lane as usize]).free_memory += spare;
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        let mut state = locked(&self.slots.lanes[self.lane as usize]);
        state.free_slots += 1;
        state.free_memory += self.memory;
        state.pools.extend(self.pool.take());
    }
}

/// The container's limit, or else all of the machine's.
fn machine_memory() -> u64 {
    let memory = RefreshKind::nothing().with_memory(MemoryRefreshKind::everything());
    let Ok(mut system) = System::new_with_specifics(memory) else { return u64::MAX };
    let own_limit = sysinfo::get_current_pid().ok().and_then(|pid| {
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, ProcessRefreshKind::nothing());
        system.process(pid)?.cgroup_limits()
    });
    own_limit.or_else(|| system.cgroup_limits()).map_or(system.total_memory(), |limits| limits.total_memory)
}
