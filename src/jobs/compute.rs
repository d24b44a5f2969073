//! CPU work, kept off the async threads and apart by size.
//!
//! A rayon pool finishes what it has begun before it looks at new work, so nothing small shares one with
//! anything large: each running job has its slot's pool, quick requests have the one here, and large uploads
//! have the global one. The kernel shares the cores between them.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::LazyLock;

use rayon::{ThreadPool, ThreadPoolBuilder};
use tokio::sync::oneshot;
use tracing::Span;

use super::{Error, Jobs, Result};

/// Work on this many bytes takes some tens of milliseconds at most.
const QUICK_BYTES: u64 = 4 << 20;

static QUICK: LazyLock<ThreadPool> = LazyLock::new(|| new_pool("quick"));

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

/// As many threads as the global pool has.
pub(super) fn new_pool(name: &'static str) -> ThreadPool {
    let builder = ThreadPoolBuilder::new().thread_name(move |index| format!("{name}-{index}")).stack_size(8 << 20);
    builder.build().expect("the system can start a few threads")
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
