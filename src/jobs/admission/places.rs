//! A number of places to work in, which tenants take in turns. Each has threads of its own.
//!
//! A rayon pool finishes what it has begun before it looks at new work, so no two pieces of work share one. The
//! kernel shares the cores between them.

use std::collections::{HashMap, VecDeque};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};

use rayon::{ThreadPool, ThreadPoolBuilder};
use thread_priority::{ThreadPriority, set_current_thread_priority};
use tokio::sync::oneshot;
use tracing::Span;

use crate::jobs::{Error, Result, locked};
use crate::store::Lane;

/// From 0 to 99, where 50 is normal. On Linux it is a niceness of 9.
const LARGE_WORK_PRIORITY: u8 = 25;

pub(in crate::jobs) struct Places {
    name: &'static str,
    lane: Lane,
    per_tenant: usize,
    state: Mutex<State>,
}

struct State {
    free: usize,
    taken: HashMap<Arc<str>, usize>,
    /// The tenants that wait, in the order of their turns.
    turns: VecDeque<(Arc<str>, VecDeque<oneshot::Sender<Place>>)>,
    /// Pools of places that were used before. The last is the warmest.
    pools: Vec<Arc<ThreadPool>>,
}

/// Given back when it is dropped.
pub(in crate::jobs) struct Place {
    places: Arc<Places>,
    tenant: Arc<str>,
    pool: Option<Arc<ThreadPool>>,
}

impl Places {
    pub fn new(name: &'static str, lane: Lane, count: usize, per_tenant: usize) -> Arc<Self> {
        let state = State { free: count, taken: HashMap::new(), turns: VecDeque::new(), pools: Vec::new() };
        Arc::new(Self { name, lane, per_tenant, state: Mutex::new(state) })
    }

    pub fn try_take(self: &Arc<Self>, tenant: &Arc<str>) -> Option<Place> {
        self.give(&mut locked(&self.state), tenant)
    }

    pub async fn take(self: &Arc<Self>, tenant: &Arc<str>) -> Place {
        let turn = {
            let mut state = locked(&self.state);
            if let Some(place) = self.give(&mut state, tenant) {
                return place;
            }
            let (sender, turn) = oneshot::channel();
            match state.turns.iter_mut().find(|(other, _)| other == tenant) {
                Some((_, waiting)) => waiting.push_back(sender),
                None => state.turns.push_back((tenant.clone(), [sender].into())),
            }
            turn
        };
        turn.await.expect("a waiter is dropped only once it has left")
    }

    fn give(self: &Arc<Self>, state: &mut State, tenant: &Arc<str>) -> Option<Place> {
        if state.free == 0 || !self.may_take(state, tenant) {
            return None;
        }
        state.free -= 1;
        *state.taken.entry(tenant.clone()).or_default() += 1;
        Some(Place { places: self.clone(), tenant: tenant.clone(), pool: state.pools.pop() })
    }

    fn may_take(&self, state: &State, tenant: &str) -> bool {
        state.taken.get(tenant).is_none_or(|&taken| taken < self.per_tenant)
    }

    /// The waiter whose turn it is, and its place.
    fn next(self: &Arc<Self>, state: &mut State) -> Option<(oneshot::Sender<Place>, Place)> {
        loop {
            let turn = state.turns.iter().position(|(tenant, _)| self.may_take(state, tenant))?;
            let (tenant, mut waiting) = state.turns.remove(turn)?;
            let waiter = std::iter::from_fn(|| waiting.pop_front()).find(|waiter| !waiter.is_closed());
            if !waiting.is_empty() {
                state.turns.push_back((tenant.clone(), waiting));
            }
            if let Some(waiter) = waiter {
                return Some((waiter, self.give(state, &tenant)?));
            }
        }
    }

    /// As many threads as the global pool has.
    fn new_pool(&self) -> Arc<ThreadPool> {
        let Self { name, lane, .. } = *self;
        let builder = ThreadPoolBuilder::new().thread_name(move |index| format!("{name}-{index}")).stack_size(8 << 20);
        Arc::new(
            builder.start_handler(move |_| set_priority(lane)).build().expect("the system can start a few threads"),
        )
    }
}

impl Place {
    pub fn pool(&mut self) -> Arc<ThreadPool> {
        self.pool.get_or_insert_with(|| self.places.new_pool()).clone()
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        let mut state = locked(&self.places.state);
        state.free += 1;
        state.pools.extend(self.pool.take());
        state.taken.entry(self.tenant.clone()).and_modify(|taken| *taken -= 1);
        state.taken.retain(|_, taken| *taken > 0);
        let next = self.places.next(&mut state);
        // A waiter that has just left drops its place, which takes the lock again.
        drop(state);
        next.map(|(waiter, place)| waiter.send(place));
    }
}

/// A thread that does large work gives way, from then on, to those that answer requests.
pub(super) fn set_priority(lane: Lane) {
    if let (Lane::Large, Ok(priority)) = (lane, LARGE_WORK_PRIORITY.try_into()) {
        // Where the system refuses, requests are only slower under load.
        set_current_thread_priority(ThreadPriority::Crossplatform(priority)).ok();
    }
}

/// A panic in `work` is an error here, and harms nothing else.
pub(in crate::jobs) async fn run_in<T: Send + 'static>(
    pool: Arc<ThreadPool>,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T> {
    let (sender, receiver) = oneshot::channel();
    let span = Span::current();
    pool.spawn(move || {
        if let Ok(value) = catch_unwind(AssertUnwindSafe(|| span.in_scope(work))) {
            drop(sender.send(value));
        }
    });
    // The panic's own message may quote a document, so it is not passed on.
    receiver.await.map_err(|_| Error::internal("relabel met a bug of its own; the service's log says where"))
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    #[test]
    fn one_tenant_cannot_take_every_place() {
        let (places, [a, b]) = (Places::new("test", Lane::Small, 3, 2), ["a", "b"].map(Arc::from));
        let taken = [&a, &a, &a, &b, &b].map(|tenant| places.try_take(tenant));
        assert_eq!(taken.each_ref().map(Option::is_some), [true, true, false, true, false]);
    }

    #[test]
    fn tenants_take_turns_and_one_that_left_is_passed_over() {
        let (places, tenants) = (Places::new("test", Lane::Small, 1, 1), ["a", "a", "a", "c", "b", "b"].map(Arc::from));
        let mut place = places.try_take(&tenants[0]);
        let mut waiting: Vec<_> = tenants.iter().map(|tenant| Box::pin(places.take(tenant).fuse())).collect();
        assert!(waiting.iter_mut().all(|waiter| waiter.now_or_never().is_none()));
        drop(waiting.remove(3));
        let mut order = String::new();
        while place.take().is_some() {
            place = waiting.iter_mut().find_map(|waiter| waiter.now_or_never());
            order.extend(place.iter().map(|place| &*place.tenant));
        }
        assert_eq!(order, "ababa");
    }
}
