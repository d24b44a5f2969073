//! CPU work, kept off the async threads and apart by size.
//!
//! A rayon pool finishes what it has begun before it looks at new work, so nothing small shares one with
//! anything large: each running job has its slot's pool, quick requests have the one here, and large uploads
//! have the global one. The kernel shares the cores between them.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::LazyLock;

use rayon::{ThreadPool, ThreadPoolBuilder};
use thread_priority::{ThreadPriority, set_current_thread_priority};
use tokio::sync::oneshot;
use tracing::Span;

use super::{Error, Jobs, Result};
use crate::store::Lane;

/// Work on this many bytes takes some tens of milliseconds at most.
const QUICK_BYTES: u64 = 4 << 20;
/// From 0 to 99, where 50 is normal. On Linux it is a niceness of 9.
const LARGE_JOB_PRIORITY: u8 = 25;

static QUICK: LazyLock<ThreadPool> = LazyLock::new(|| new_pool("quick", Lane::Small));

impl Jobs {
    /// Runs `work`, which reads or writes about `bytes` and does not wait for I/O.
    pub(super) async fn compute<T: Send + 'static>(
        &self,
        bytes: u64,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T> {
        if bytes <= QUICK_BYTES {
            return run_in(&QUICK, work).await;
        }
        let span = Span::current();
        tokio::task::spawn_blocking(move || span.in_scope(work)).await.map_err(|_| panicked())
    }
}

/// As many threads as the global pool has. A large job's give way to the threads that answer requests.
pub(super) fn new_pool(name: &'static str, lane: Lane) -> ThreadPool {
    let builder = ThreadPoolBuilder::new().thread_name(move |index| format!("{name}-{index}")).stack_size(8 << 20);
    let give_way = move |_| {
        if let (Lane::Large, Ok(priority)) = (lane, LARGE_JOB_PRIORITY.try_into()) {
            // Where the system refuses, requests are only slower under load.
            set_current_thread_priority(ThreadPriority::Crossplatform(priority)).ok();
        }
    };
    builder.start_handler(give_way).build().expect("the system can start a few threads")
}

/// A panic in `work` is an error here, and harms nothing else.
pub(super) async fn run_in<T: Send + 'static>(
    pool: &ThreadPool,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T> {
    let (sender, receiver) = oneshot::channel();
    let span = Span::current();
    pool.spawn(move || {
        if let Ok(value) = catch_unwind(AssertUnwindSafe(|| span.in_scope(work))) {
            drop(sender.send(value));
        }
    });
    receiver.await.map_err(|_| panicked())
}

/// The panic's own message may quote a document, so it is not passed on.
fn panicked() -> Error {
    Error::internal("relabel met a bug of its own; the service's log says where")
}
