//! A stored batch, to be run again with another method or other options.

use serde_json::{Map, Value};

use super::classes::Classes;
use super::error::unknown_name;
use super::{Error, Request, options};
use crate::adapt::Batch;

/// What a rerun changes.
#[derive(Debug, Default)]
pub struct Rerun(Request);

impl Rerun {
    pub const FIELDS: [&str; 4] = ["method", "options", "metadata", "webhook_url"];

    /// Takes a field of the body or a parameter of the query, where each option also goes by its own name.
    pub fn set(&mut self, name: &str, value: &str) -> Result<(), Error> {
        let known = [Self::FIELDS.as_slice(), &options::OPTION_NAMES].concat();
        if !known.contains(&name.strip_prefix("options.").unwrap_or(name)) {
            return Err(unknown_name("parameter", name, &known));
        }
        self.0.set(name, value).and_then(|()| self.0.check())
    }

    pub fn metadata(&self) -> Result<Option<Map<String, Value>>, Error> {
        self.0.metadata()
    }

    pub fn webhook_url(&self) -> Result<Option<String>, Error> {
        self.0.webhook_url()
    }

    /// Options are changed one by one, and null restores a default. Those that a new method does not take are dropped.
    pub fn apply(&self, batch: &mut Batch) -> Result<(), Error> {
        let stated_kind = batch.options.score_kind;
        let Ok(Value::Object(inherited)) = serde_json::to_value(&batch.options) else {
            unreachable!("options are named")
        };
        if self.0.fields.contains_key("method") {
            batch.method = self.0.method()?;
        }
        let mut merged = Map::new();
        for (name, value) in inherited.into_iter().filter(|(_, value)| !value.is_null()) {
            batch.options = options::parse(Map::from_iter([(name.clone(), value.clone())]))?;
            merged.extend(options::check_against(batch).is_ok().then_some((name, value)));
        }
        merged.extend(self.0.fields.get("options").and_then(Value::as_object).cloned().unwrap_or_default());
        batch.options = options::parse(merged)?;
        if ![stated_kind, batch.score_kind].contains(&batch.options.score_kind) {
            return Err(Error::invalid_option(
                "the option `score_kind` decides how the scores are read, so a rerun cannot change it; submit the batch again",
            ));
        }
        options::resolve_classes(&mut batch.options, &Classes::new(batch.classes.clone()))?;
        options::check_against(batch)
    }
}
