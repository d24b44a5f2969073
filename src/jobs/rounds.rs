//! Work on a subject that runs once at a time in this process, and once more if it was asked for meanwhile.

use std::sync::Mutex;

use foldhash::HashMap;

use super::locked;

/// The subjects that are being worked on, and whether each was asked for since its round began.
#[derive(Default)]
pub(super) struct Rounds(Mutex<HashMap<String, bool>>);

impl Rounds {
    /// True if nobody is working on it, so that the caller must.
    pub fn ask(&self, subject: &str) -> bool {
        locked(&self.0).insert(subject.to_owned(), true).is_none()
    }

    /// Whether the worker owes another round. After false, it is no longer the worker.
    pub fn take(&self, subject: &str) -> bool {
        let mut subjects = locked(&self.0);
        let is_asked = subjects.get_mut(subject).is_some_and(std::mem::take);
        if !is_asked {
            subjects.remove(subject);
        }
        is_asked
    }
}
