//! The configured sentence encoders: fetched when first asked for, kept in memory, and put in front of `adapt`.
//!
//! Everything here but [`Encoders::check`] and [`Encoders::estimated_memory`] blocks, and only a batch that names an
//! encoder touches the disk or the network.

mod download;
mod shelf;

use std::collections::BTreeMap;
use std::path::Path;

use ndarray::Array2;

use self::shelf::Shelf;
use crate::adapt::{self, Batch, Documents, Embeddings, EncoderStamp, Model, Outcome, Results};
use crate::features::encoder::{EncodeError, Encoder};
use crate::progress::{Canceled, Progress, Unwatched, phase};
use crate::settings;

/// How much of a job is behind it when its model has arrived, and when its texts are encoded.
const FETCHED: f32 = 0.1;
const ENCODED: f32 = 0.95;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("no `encoder` is configured under the name {name:?}; use one of: {known}")]
    Unknown { name: String, known: String },
    #[error("the encoder `{name}` is not available: {reason}")]
    Unavailable { name: String, reason: String },
    #[error("the encoder `{0}` is no longer the model that this job learned from; restore it, or run the job again")]
    Replaced(String),
    #[error(transparent)]
    Adapt(#[from] adapt::Error),
}

impl From<Canceled> for Error {
    fn from(canceled: Canceled) -> Self {
        Self::Adapt(canceled.into())
    }
}

pub struct Encoders(BTreeMap<String, Shelf>);

impl Encoders {
    /// Downloads go to `default_cache_dir`, unless the settings name a folder for them.
    pub fn new(settings: &settings::Encoders, default_cache_dir: &Path) -> Self {
        let cache_dir = settings.cache_dir.as_deref().unwrap_or(default_cache_dir);
        let shelf = |(name, model): (&String, _)| (name.clone(), Shelf::new(name, model, &settings.hub_url, cache_dir));
        Self(settings.models.iter().map(shelf).collect())
    }

    /// Refuses a batch that names an encoder which is not configured.
    pub fn check(&self, batch: &Batch) -> Result<(), Error> {
        batch.options.encoder.iter().try_for_each(|name| self.shelf(name).map(drop))
    }

    /// Bytes at the peak of [`Self::run`], the model included.
    pub fn estimated_memory(&self, batch: &Batch) -> Result<u64, Error> {
        let Some(name) = &batch.options.encoder else { return Ok(adapt::estimated_memory(batch)) };
        let shelf = self.shelf(name)?;
        Ok(adapt::estimated_memory(batch) + adapt::memory_for_vectors(batch, shelf.width()) + shelf.memory())
    }

    /// Adapts a batch, with the vectors of its encoder if it names one.
    pub fn run(&self, batch: &Batch, progress: &dyn Progress) -> Result<Outcome, Error> {
        let Some(name) = &batch.options.encoder else { return Ok(adapt::run(batch, progress)?) };
        let encoder = self.shelf(name)?.load(&Part { whole: progress, from: 0.0, to: FETCHED })?;
        let encoding = Part { whole: progress, from: FETCHED, to: ENCODED };
        let vectors = encode(name, encoder, &texts(&batch.documents), &encoding)?;
        let embeddings = Embeddings { encoder: EncoderStamp { name: name.clone(), digest: encoder.digest() }, vectors };
        Ok(adapt::run_with(batch, Some(embeddings), &Part { whole: progress, from: ENCODED, to: 1.0 })?)
    }

    /// A row for each text.
    pub fn encode(&self, name: &str, texts: &[&str], progress: &dyn Progress) -> Result<Array2<f32>, Error> {
        encode(name, self.shelf(name)?.load(progress)?, texts, progress)
    }

    /// Makes sure that [`Self::predict`] will not have to wait for a download or a file.
    pub fn prepare(&self, model: &Model) -> Result<(), Error> {
        model.encoder().into_iter().try_for_each(|stamp| self.stamped(stamp).map(drop))
    }

    /// Labels documents, with the very encoder that the model learned from if there was one.
    pub fn predict(&self, model: &Model, mut documents: Documents) -> Result<Results, Error> {
        if let Some(stamp) = model.encoder() {
            documents.content.vectors =
                Some(encode(&stamp.name, self.stamped(stamp)?, &texts(&documents), &Unwatched)?);
        }
        Ok(model.predict(&documents)?)
    }

    fn stamped(&self, stamp: &EncoderStamp) -> Result<&Encoder, Error> {
        let replaced = || Error::Replaced(stamp.name.clone());
        let encoder = self.0.get(&stamp.name).ok_or_else(replaced)?.load(&Unwatched)?;
        if encoder.digest() == stamp.digest { Ok(encoder) } else { Err(replaced()) }
    }

    fn shelf(&self, name: &str) -> Result<&Shelf, Error> {
        self.0.get(name).ok_or_else(|| Error::Unknown {
            name: name.chars().take(80).collect(),
            known: self.0.keys().map(String::as_str).collect::<Vec<_>>().join(", "),
        })
    }
}

fn texts(documents: &Documents) -> Vec<&str> {
    documents.content.texts().expect("only texts may name an encoder").iter().collect()
}

fn encode(name: &str, encoder: &Encoder, texts: &[&str], progress: &dyn Progress) -> Result<Array2<f32>, Error> {
    const STEP: &str = "encoding";
    let encoded = phase(progress, STEP, 0.0, || encoder.encode(texts, progress, |done| progress.step(STEP, done)));
    encoded.map_err(|error| match error {
        EncodeError::Canceled(canceled) => canceled.into(),
        error => Error::Unavailable { name: name.to_owned(), reason: error.to_string() },
    })
}

/// A stretch of a job, which reports its own fractions from 0 to 1.
struct Part<'a> {
    whole: &'a dyn Progress,
    from: f32,
    to: f32,
}

impl Progress for Part<'_> {
    fn step(&self, name: &'static str, fraction: f32) {
        self.whole.step(name, self.from + fraction * (self.to - self.from));
    }

    fn is_canceled(&self) -> bool {
        self.whole.is_canceled()
    }
}
