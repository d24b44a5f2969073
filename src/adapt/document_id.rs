//! A document's id inside a reply.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

/// It is written as it was sent, even a number that no machine type holds.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub struct DocumentId(Box<RawValue>);

impl DocumentId {
    /// `json` is an entry of [`super::Documents::ids`].
    pub fn new(json: &str) -> Self {
        Self(RawValue::from_string(json.to_owned()).expect("ids are kept as JSON"))
    }

    pub fn json(&self) -> &str {
        self.0.get()
    }
}

impl PartialEq for DocumentId {
    fn eq(&self, other: &Self) -> bool {
        self.json() == other.json()
    }
}
