//! The configured sentence encoders: installed, chosen for a batch, kept in memory, and put in front of `adapt`.
//!
//! Everything here that takes a [`Progress`] or a [`Model`] blocks. Only what names an encoder touches the network.

mod assignment;
mod budget;
mod choice;
mod error;
mod hub;
mod language;
mod shelf;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use ndarray::Array2;

pub use self::assignment::{Assignment, Recall, to_store};
use self::assignment::{encode, texts};
pub use self::budget::Key;
pub use self::choice::Choice;
use self::choice::Defaults;
pub use self::error::Error;
use self::shelf::{IfMissing, Shelf};
use crate::adapt::{self, Batch, Documents, Embeddings, EncoderStamp, Model, Outcome, Results};
use crate::features::encoder::Encoder;
use crate::progress::{Progress, Unwatched};
use crate::settings::{NO_ENCODER, Settings};

pub struct Encoders {
    shelves: BTreeMap<String, Shelf>,
    defaults: Defaults,
    token_budget: usize,
}

/// Where downloads go, unless the settings name a folder. Models are found in both places.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Home {
    UserCache,
    DataFolder,
}

impl Encoders {
    pub fn new(settings: &Settings, home: Home) -> Self {
        let (encoders, in_data_folder) = (&settings.encoders, settings.server.data_dir.join("models"));
        let mut caches: Vec<PathBuf> = encoders.user_cache.iter().cloned().chain([in_data_folder]).collect();
        if home == Home::DataFolder {
            caches.reverse();
        }
        let caches = encoders.cache_dir.clone().map_or(caches, |cache| vec![cache]);
        let shelf = |(name, model): (&String, _)| (name.clone(), Shelf::new(name, model, encoders, &caches));
        let shelves = encoders.models.iter().map(shelf).collect();
        Self { shelves, defaults: Defaults::new(encoders), token_budget: encoders.token_budget.get() }
    }

    /// Downloads a model unless it is there and works, and says where it is.
    pub fn install(&self, name: &str, progress: &dyn Progress) -> Result<&Path, Error> {
        self.shelf(name)?.install(progress)
    }

    /// Where a model is installed, if it is.
    pub fn folder(&self, name: &str) -> Option<&Path> {
        self.shelves.get(name)?.folder()
    }

    /// The names of the models that need no download.
    pub fn installed(&self) -> Vec<String> {
        let installed = self.shelves.iter().filter(|(_, shelf)| shelf.is_loaded() || shelf.folder().is_some());
        installed.map(|(name, _)| name.clone()).collect()
    }

    /// How many numbers its vectors have, or are likely to.
    pub fn width(&self, name: &str) -> usize {
        self.shelves.get(name).map_or(0, Shelf::width)
    }

    /// Refuses a batch that names an encoder which is not configured.
    pub fn check(&self, batch: &Batch) -> Result<(), Error> {
        self.shelf_of(&Choice::requested(batch).unwrap_or_default()).map(drop)
    }

    /// Whether [`Self::choose`] depends on what is installed.
    pub fn is_open(&self, batch: &Batch) -> bool {
        self.defaults.apply_to(batch)
    }

    pub fn choose(&self, batch: &Batch, installed: &[String]) -> Choice {
        self.defaults.choose(batch, |name| installed.iter().any(|installed| installed == name))
    }

    /// Bytes at the peak of a job: its own, and its model's, which all jobs share.
    pub fn estimated_memory(&self, batch: &Batch, choice: &Choice) -> Result<(u64, u64), Error> {
        let words = adapt::estimated_memory(batch);
        let with = |shelf: &Shelf| (words + adapt::memory_for_vectors(batch, shelf.width()), shelf.memory());
        Ok(self.shelf_of(choice)?.map_or((words, 0), with))
    }

    pub fn assign<'a>(&'a self, choice: &'a Choice, recall: &'a Recall<'a>) -> Result<Assignment<'a>, Error> {
        Ok(Assignment { choice, shelf: self.shelf_of(choice)?, token_budget: self.token_budget, recall })
    }

    /// Adapts a batch with the encoder that it gets on this machine, and without stored vectors.
    pub fn run(&self, batch: &Batch, progress: &dyn Progress) -> Result<Outcome, Error> {
        self.assign(&self.choose(batch, &self.installed()), &|_, _, _| ())?.run(batch, progress)
    }

    /// A row for each text.
    pub fn encode(&self, name: &str, texts: &[&str], progress: &dyn Progress) -> Result<Array2<f32>, Error> {
        encode(name, self.shelf(name)?.load(IfMissing::Download, progress)?, texts, progress)
    }

    /// Makes sure that [`Self::predict`] will not have to wait for a download or a file.
    pub fn prepare(&self, model: &Model) -> Result<(), Error> {
        model.encoder().into_iter().try_for_each(|stamp| self.stamped(stamp).map(drop))
    }

    /// The documents' vectors, from the very encoder that a model learned from.
    pub fn embed(&self, stamp: &EncoderStamp, documents: &Documents) -> Result<Embeddings, Error> {
        let vectors = encode(&stamp.name, self.stamped(stamp)?, &texts(documents), &Unwatched)?;
        Ok(Embeddings { encoder: stamp.clone(), vectors })
    }

    pub fn predict(&self, model: &Model, mut documents: Documents) -> Result<Results, Error> {
        if let Some(stamp) = model.encoder() {
            documents.content.vectors = Some(self.embed(stamp, &documents)?.vectors);
        }
        Ok(model.predict(&documents)?)
    }

    fn stamped(&self, stamp: &EncoderStamp) -> Result<&Encoder, Error> {
        self.shelves.get(&stamp.name).ok_or_else(|| Error::Replaced(stamp.name.clone()))?.load_as(stamp.digest)
    }

    fn shelf_of(&self, choice: &Choice) -> Result<Option<&Shelf>, Error> {
        choice.encoder.as_deref().map(|name| self.shelf(name)).transpose()
    }

    fn shelf(&self, name: &str) -> Result<&Shelf, Error> {
        self.shelves.get(name).ok_or_else(|| Error::Unknown {
            name: name.chars().take(80).collect(),
            known: self.shelves.keys().map(String::as_str).chain([NO_ENCODER]).collect::<Vec<_>>().join(", "),
        })
    }
}
