//! One configured encoder: where its files are, and the model once it has been read from them.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, TryLockError};

use url::Url;

use super::Error;
use super::download::{self, POLL, Repository};
use crate::features::encoder::{Encoder, ModelFile, ModelFiles};
use crate::progress::{Progress, phase};
use crate::settings::{EncoderModel, ModelSource};

/// Of a model that has not been read yet.
const USUAL_WIDTH: usize = 384;

pub(super) struct Shelf {
    name: String,
    folder: PathBuf,
    /// Where the folder's files come from, unless it is the operator's own.
    repository: Option<Repository>,
    stated_memory: u64,
    loading: Mutex<()>,
    loaded: OnceLock<Encoder>,
}

impl Shelf {
    pub(super) fn new(name: &str, model: &EncoderModel, hub_url: &Url, cache_dir: &Path) -> Self {
        let (folder, repository) = match &model.source {
            ModelSource::Folder(folder) => (folder.clone(), None),
            ModelSource::Hub { id, revision } => (
                cache_dir.join(format!("{id}@{revision}").replace('/', "--")),
                Some(Repository { hub: hub_url.clone(), id: id.clone(), revision: revision.clone() }),
            ),
        };
        let (loading, loaded) = Default::default();
        Self { name: name.to_owned(), folder, repository, stated_memory: model.memory.as_u64(), loading, loaded }
    }

    pub(super) fn width(&self) -> usize {
        self.loaded.get().map_or(USUAL_WIDTH, Encoder::width)
    }

    pub(super) fn memory(&self) -> u64 {
        // The file is held in memory, beside a rearranged copy of all but its table of tokens.
        let on_disk = || Some(2 * self.folder.join(ModelFile::Weights.path()).metadata().ok()?.len());
        self.loaded.get().map(|encoder| encoder.bytes() as u64).or_else(on_disk).unwrap_or(self.stated_memory)
    }

    /// One caller reads the model while the others wait, and can be cancelled meanwhile. A failure is not remembered.
    pub(super) fn load(&self, progress: &dyn Progress) -> Result<&Encoder, Error> {
        loop {
            let turn = self.loading.try_lock();
            if let Some(encoder) = self.loaded.get() {
                return Ok(encoder);
            }
            if !matches!(turn, Err(TryLockError::WouldBlock)) {
                let encoder = self.read(progress)?;
                return Ok(self.loaded.get_or_init(|| encoder));
            }
            progress.step("waiting for the encoder", 0.0);
            progress.checkpoint()?;
            std::thread::sleep(POLL);
        }
    }

    fn read(&self, progress: &dyn Progress) -> Result<Encoder, Error> {
        let name = &self.name;
        let unavailable = |reason| Error::Unavailable { name: name.clone(), reason };
        if let Some(repository) = &self.repository {
            repository.complete(&self.folder, progress).map_err(|error| match error {
                download::Error::Canceled(canceled) => canceled.into(),
                download::Error::Disk(error) => {
                    unavailable(format!("its download cannot be saved ({error}); check the setting encoders.cache_dir"))
                }
                download::Error::Hub(reason) => unavailable(format!(
                    "{repository} cannot be downloaded ({reason}); try again when the hub can be reached, or copy the \
                     model to a folder and set encoders.models.{name}.folder"
                )),
            })?;
        }
        let read = |file: ModelFile| {
            let unreadable = |error| format!("{} cannot be read: {error}", file.path());
            std::fs::read(self.folder.join(file.path())).map_err(unreadable)
        };
        let encoder = phase(progress, "loading the encoder", 1.0, || {
            Encoder::new(ModelFiles::read(read)?).map_err(|invalid| {
                if self.repository.is_some() {
                    // They may be damaged, or a proxy's pages, so the next attempt fetches them afresh.
                    for file in ModelFile::ALL {
                        std::fs::remove_file(self.folder.join(file.path())).ok();
                    }
                }
                invalid.to_string()
            })
        });
        encoder.map_err(|reason| unavailable(format!("{reason}; check the settings under encoders.models.{name}")))
    }
}
