//! How long the allocator keeps freed memory.
//!
//! Fetching it from the kernel again adds a tenth to a job's time. But under a load of mixed sizes, what is kept can
//! grow as large as what is in use, so a service keeps none once it nears its bound.

use std::ffi::c_long;
use std::io;
use std::time::{Duration, Instant};

use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

const KEEP_FREED: Duration = Duration::from_secs(15);
/// Freed memory is kept while the process has less than this part of its budget.
const PART_OF_BUDGET: u64 = 4;
const LOOK_EVERY: Duration = Duration::from_millis(50);

pub fn keep_freed_memory() {
    keep_for(KEEP_FREED);
}

/// Watches the process's resident memory from now on.
pub fn stay_within(budget: u64) -> io::Result<()> {
    let (Ok(process), Ok(mut system)) = (sysinfo::get_current_pid(), System::new()) else {
        keep_for(Duration::ZERO);
        return Ok(());
    };
    let mut tight_at: Option<Instant> = None;
    let watch = move || {
        loop {
            let memory = ProcessRefreshKind::nothing().without_tasks().with_memory();
            system.refresh_processes_specifics(ProcessesToUpdate::Some(&[process]), false, memory);
            if system.process(process).is_none_or(|process| process.memory() > budget / PART_OF_BUDGET) {
                if tight_at.replace(Instant::now()).is_none() {
                    keep_for(Duration::ZERO);
                }
            } else if tight_at.take_if(|at| at.elapsed() > KEEP_FREED).is_some() {
                keep_for(KEEP_FREED);
            }
            std::thread::sleep(LOOK_EVERY);
        }
    };
    std::thread::Builder::new().name("memory".into()).spawn(watch).map(drop)
}

#[expect(unsafe_code, reason = "the allocator's options have no safe interface")]
fn keep_for(time: Duration) {
    // SAFETY: the calls take no pointers, and mimalloc's options are atomic.
    unsafe {
        libmimalloc_sys::mi_option_set(libmimalloc_sys::mi_option_purge_delay, time.as_millis() as c_long);
        libmimalloc_sys::mi_collect(true);
    }
}
