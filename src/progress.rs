//! How a long computation reports its progress and learns that it should stop.

/// The computation stopped because its [`Progress`] asked it to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("canceled")]
pub struct Canceled;

/// The one channel between the numerical code and whoever runs it.
pub trait Progress: Sync {
    /// The named step has begun, with `fraction` of the whole job behind it.
    fn step(&self, name: &'static str, fraction: f32);

    /// Called many times a second from every thread, so it must be cheap.
    fn is_canceled(&self) -> bool;

    fn checkpoint(&self) -> Result<(), Canceled> {
        if self.is_canceled() { Err(Canceled) } else { Ok(()) }
    }
}

/// For work that nobody watches and nobody cancels.
pub struct Unwatched;

impl Progress for Unwatched {
    fn step(&self, _name: &'static str, _fraction: f32) {}

    fn is_canceled(&self) -> bool {
        false
    }
}

/// Runs one step of a job inside its own `tracing` span.
pub fn phase<T>(progress: &dyn Progress, name: &'static str, fraction: f32, work: impl FnOnce() -> T) -> T {
    progress.step(name, fraction);
    tracing::info_span!("phase", name).in_scope(work)
}
