//! Answers from the database that may be reused for a moment.
//!
//! Whoever changes such an answer waits out the moment before saying that it is done, so no caller, in any
//! process, is ever given the old answer after that.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::{Result, locked};

pub(super) struct Recent<K, V> {
    moment: Duration,
    answers: Mutex<HashMap<K, (V, Instant)>>,
}

impl<K: Eq + Hash, V: Clone> Recent<K, V> {
    pub fn new(moment: Duration) -> Self {
        Self { moment, answers: Mutex::default() }
    }

    pub async fn get_or_ask(&self, key: K, ask: impl Future<Output = Result<V>>) -> Result<V> {
        let is_fresh = |asked: &Instant| asked.elapsed() < self.moment;
        if let Some((answer, _)) = locked(&self.answers).get(&key).filter(|(_, asked)| is_fresh(asked)) {
            return Ok(answer.clone());
        }
        let asked = Instant::now();
        let answer = ask.await?;
        let mut answers = locked(&self.answers);
        answers.retain(|_, (_, asked)| is_fresh(asked));
        answers.insert(key, (answer.clone(), asked));
        Ok(answer)
    }
}
