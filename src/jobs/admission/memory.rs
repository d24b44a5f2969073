//! The process's memory, reserved before it is used. The cache has only what nobody has reserved.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use sysinfo::{MemoryRefreshKind, ProcessRefreshKind, ProcessesToUpdate, RefreshKind, System};
use tokio::time::timeout;

use super::ledger::{Holder, Ledger};
use crate::jobs::cache::Cache;
use crate::jobs::{Error, Result, locked};
use crate::settings::{self, Settings};

/// The rest is for the program itself, and for estimates that are too low.
const SHARE_OF_MACHINE: f64 = 0.8;
/// Nothing announces that a cached value is no longer in use, so a waiter looks again this often.
const LOOK_AGAIN: Duration = Duration::from_millis(100);

pub(in crate::jobs) struct Memory {
    pub budget: u64,
    patience: Duration,
    cache: Arc<Cache>,
    ledger: Mutex<Ledger>,
}

/// Some bytes, given back when it is dropped.
pub(in crate::jobs) struct Holding {
    memory: Arc<Memory>,
    number: u64,
}

impl settings::Jobs {
    /// The setting `memory`, or what it is by default on this machine.
    pub fn memory_budget(&self) -> u64 {
        let by_default = || {
            let usable = (machine_memory() as f64 * SHARE_OF_MACHINE) as u64;
            usable.saturating_sub(2 * self.small_memory.as_u64()).max(usable / 3)
        };
        self.memory.map_or_else(by_default, |size| size.as_u64())
    }
}

impl Memory {
    pub(super) fn new(settings: &Settings, cache: Arc<Cache>) -> Arc<Self> {
        let small = settings.jobs.small_memory.as_u64();
        let budget = settings.jobs.memory_budget();
        let ledger = Mutex::new(Ledger::new(budget, small.min(budget)));
        Arc::new(Self { budget, patience: settings.jobs.admission_timeout, cache, ledger })
    }

    /// Refuses what can never fit.
    pub fn check(&self, needed: u64) -> Result<()> {
        if needed > self.budget { Err(Error::TooLarge { needed, available: self.budget }) } else { Ok(()) }
    }

    pub fn held(&self) -> u64 {
        locked(&self.ledger).held()
    }

    /// No bytes yet, for the task that calls.
    pub(super) fn open(self: &Arc<Self>, tenant: Arc<str>) -> Holding {
        self.open_for(tenant, Holder::Task(tokio::task::try_id()))
    }

    fn open_for(self: &Arc<Self>, tenant: Arc<str>, holder: Holder) -> Holding {
        Holding { memory: self.clone(), number: locked(&self.ledger).open(tenant, holder) }
    }

    /// A job waits in the queue instead of here.
    pub fn try_for_job(self: &Arc<Self>, tenant: Arc<str>, bytes: u64) -> Option<Holding> {
        let holding = self.open_for(tenant, Holder::Job);
        let granted = self.change(|ledger| ledger.ask(holding.number, bytes)).try_recv().is_ok();
        granted.then_some(holding)
    }

    /// Says what the next large job lacks, so that requests do not overtake it for ever.
    pub fn expect_job(&self, bytes: Option<u64>) {
        self.change(|ledger| ledger.next_job = bytes);
    }

    fn change<T>(&self, change: impl FnOnce(&mut Ledger) -> T) -> T {
        let mut ledger = locked(&self.ledger);
        let value = change(&mut ledger);
        ledger.settle(self.cache.bytes_in_use());
        let room = ledger.unheld();
        drop(ledger);
        self.cache.fit_in(room);
        value
    }
}

impl Holding {
    pub fn bytes(&self) -> u64 {
        locked(&self.memory.ledger).bytes(self.number)
    }

    pub async fn grow(&self, more: u64) -> Result<()> {
        let memory = &self.memory;
        memory.check(self.bytes().saturating_add(more))?;
        let (mut granted, asked) = (memory.change(|ledger| ledger.ask(self.number, more)), Instant::now());
        loop {
            match timeout(LOOK_AGAIN.min(memory.patience), &mut granted).await {
                Ok(Ok(())) => return Ok(()),
                Err(_) if asked.elapsed() < memory.patience => memory.change(|_| ()),
                _ => return Err(Error::Busy),
            }
        }
    }

    pub fn shrink(&self, less: u64) {
        self.memory.change(|ledger| ledger.shrink(self.number, less));
    }
}

impl Drop for Holding {
    fn drop(&mut self) {
        self.memory.change(|ledger| ledger.close(self.number));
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
