//! Opened blobs, kept by bytes and dropped least recently used first.
//!
//! It decides nothing about who may see what: callers ask the database first. A value stays while it is in use, so
//! that its memory is counted.
//!
//! Admission shrinks it at once, around the values in use, which `moka` cannot do. `quick_cache` can, but never drops
//! what is idle, and keeps nothing larger than itself.

use std::any::Any;
use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tokio::sync::OnceCell;

use super::{Result, locked};

/// Memory stays flat under a stream of small jobs, and a search for the oldest entry stays trivial.
const MAX_ENTRIES: usize = 128;
const MAX_IDLE: Duration = Duration::from_mins(5);

/// A job and the name of one of its blobs.
type Key = (String, String);
/// A value and its size in bytes.
type Cell = OnceCell<(Arc<dyn Any + Send + Sync>, u64)>;

pub(super) struct Cache {
    capacity: u64,
    entries: Mutex<HashMap<Key, (Arc<Cell>, Instant)>>,
}

impl Cache {
    pub fn new(capacity: u64) -> Self {
        Self { capacity, entries: Mutex::default() }
    }

    /// Callers that miss together share one `load`. What was loaded last stays even if it is over the capacity,
    /// or every page of a huge job would read all of it again.
    pub async fn get_or_load<T: Any + Send + Sync>(
        &self,
        job: &str,
        name: &str,
        load: impl Future<Output = Result<(Arc<T>, u64)>>,
    ) -> Result<Arc<T>> {
        // Loads nest, and each level would otherwise hold several copies of the next one's future on the stack.
        let load = Box::pin(load);
        let cell = {
            let mut entries = locked(&self.entries);
            let (cell, used) = entries.entry((job.into(), name.into())).or_insert((Arc::default(), Instant::now()));
            *used = Instant::now();
            cell.clone()
        };
        let missed = !cell.initialized();
        let loaded = cell.get_or_try_init(async || load.await.map(|(value, bytes)| (value as _, bytes))).await;
        if missed {
            self.trim();
        }
        Ok(loaded?.0.clone().downcast().expect("a blob's name decides its type"))
    }

    /// Keeps a value only if it fits.
    pub fn offer(&self, job: &str, name: &str, value: Arc<dyn Any + Send + Sync>, bytes: u64) {
        if bytes <= self.capacity {
            let cell = Arc::new(OnceCell::from((value, bytes)));
            locked(&self.entries).insert((job.into(), name.into()), (cell, Instant::now()));
            self.trim();
        }
    }

    pub fn take<T: Any + Send + Sync>(&self, job: &str, name: &str) -> Option<Arc<T>> {
        let (cell, _) = locked(&self.entries).remove(&(job.into(), name.into()))?;
        cell.get()?.0.clone().downcast().ok()
    }

    pub fn forget(&self, job: &str) {
        locked(&self.entries).retain(|key, _| key.0 != job);
    }

    pub fn bytes_in_use(&self) -> u64 {
        locked(&self.entries).values().filter(|(cell, _)| is_in_use(cell)).map(|(cell, _)| size(cell)).sum()
    }

    pub fn trim(&self) {
        self.evict_while(|bytes, count, idle| {
            count > MAX_ENTRIES || (bytes > self.capacity && count > 1) || idle > MAX_IDLE
        });
    }

    /// Gives way to work that has reserved all the memory but `room`.
    pub fn fit_in(&self, room: u64) {
        self.evict_while(|bytes, _, _| bytes > room);
    }

    /// `is_over` is given the bytes and the number of all entries, and how long the oldest has been idle.
    fn evict_while(&self, is_over: impl Fn(u64, usize, Duration) -> bool) {
        let mut entries = locked(&self.entries);
        let mut bytes: u64 = entries.values().map(|(cell, _)| size(cell)).sum();
        loop {
            let oldest = entries.iter().filter(|(_, (cell, _))| !is_in_use(cell)).min_by_key(|(_, (_, used))| used);
            let Some((key, (cell, _))) = oldest.filter(|(_, (_, used))| is_over(bytes, entries.len(), used.elapsed()))
            else {
                return;
            };
            bytes = bytes.saturating_sub(size(cell));
            let key = key.clone();
            entries.remove(&key);
        }
    }
}

fn size(cell: &Cell) -> u64 {
    cell.get().map_or(0, |&(_, bytes)| bytes)
}

fn is_in_use(cell: &Arc<Cell>) -> bool {
    Arc::strong_count(cell) > 1 || cell.get().is_some_and(|(value, _)| Arc::strong_count(value) > 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn the_least_recently_used_entry_makes_room() {
        let cache = Cache::new(10);
        cache.offer("a", "x", Arc::new(1), 4);
        cache.offer("b", "x", Arc::new(2), 4);
        assert_eq!(*cache.get_or_load("a", "x", async { Ok((Arc::new(0), 4)) }).await.unwrap(), 1);
        cache.offer("c", "x", Arc::new(3), 4);
        cache.offer("too large", "x", Arc::new(4), 11);
        let kept = ["a", "b", "c", "too large"].map(|job| cache.take::<i32>(job, "x").map(|value| *value));
        assert_eq!(kept, [Some(1), None, Some(3), None]);
    }

    #[test]
    fn a_value_in_use_stays_and_is_counted() {
        let (cache, value) = (Cache::new(10), Arc::new(1));
        cache.offer("used", "x", value.clone(), 4);
        cache.offer("idle", "x", Arc::new(2), 3);
        cache.fit_in(0);
        assert_eq!((cache.bytes_in_use(), cache.take::<i32>("idle", "x")), (4, None));
        drop(value);
        assert_eq!(cache.bytes_in_use(), 0);
    }
}
