//! One configured encoder: where its files are, and the model once it has been read from them.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, TryLockError};

use super::error::Error;
use super::hub::{self, POLL, Repository, is_complete, read_if_present};
use crate::features::encoder::{Encoder, ModelFile, ModelFiles, Recipe};
use crate::progress::{Progress, Unwatched, phase};
use crate::settings::{self, EncoderModel, ModelSource};

/// Of a model that has not been read yet.
const USUAL_WIDTH: usize = 384;

/// What to do about a model that is not installed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum IfMissing {
    Download,
    Fail,
}

pub(super) struct Shelf {
    name: String,
    /// Where its files may be. A download goes to the first.
    folders: Vec<PathBuf>,
    /// Where the files come from, unless the folder is the operator's own.
    repository: Option<Repository>,
    recipe: Recipe,
    stated_memory: u64,
    loading: Mutex<()>,
    loaded: OnceLock<Encoder>,
    /// The same files as release 0.1.0 used them, for its jobs.
    first_release: OnceLock<Encoder>,
}

impl Shelf {
    pub(super) fn new(name: &str, model: &EncoderModel, settings: &settings::Encoders, caches: &[PathBuf]) -> Self {
        let (folders, repository) = match &model.source {
            ModelSource::Folder(folder) => (vec![folder.clone()], None),
            ModelSource::Hub { id, revision } => {
                let repository = Repository::new(settings, id, revision.clone());
                (caches.iter().map(|cache| cache.join(repository.folder_name())).collect(), Some(repository))
            }
        };
        let (name, recipe, stated_memory) = (name.to_owned(), model.recipe.clone(), model.memory.as_u64());
        let (loading, loaded, first_release) = Default::default();
        Self { name, folders, repository, recipe, stated_memory, loading, loaded, first_release }
    }

    /// Where it is installed, if it is.
    pub(super) fn folder(&self) -> Option<&Path> {
        self.folders.iter().map(PathBuf::as_path).find(|folder| is_complete(folder))
    }

    pub(super) fn is_loaded(&self) -> bool {
        self.loaded.get().is_some()
    }

    pub(super) fn width(&self) -> usize {
        self.loaded.get().map_or(USUAL_WIDTH, Encoder::width)
    }

    pub(super) fn memory(&self) -> u64 {
        // While it loads, the file is in memory beside a rearranged copy.
        let on_disk = || Some(2 * self.folder()?.join(ModelFile::Weights.path()).metadata().ok()?.len());
        self.loaded.get().map(|encoder| encoder.bytes() as u64).or_else(on_disk).unwrap_or(self.stated_memory)
    }

    pub(super) fn load(&self, if_missing: IfMissing, progress: &dyn Progress) -> Result<&Encoder, Error> {
        self.load_into(&self.loaded, &self.recipe, if_missing, progress)
    }

    /// The encoder whose vectors have this digest.
    pub(super) fn load_as(&self, digest: u64) -> Result<&Encoder, Error> {
        let encoder = self.load(IfMissing::Download, &Unwatched)?;
        if encoder.digest() == digest {
            return Ok(encoder);
        }
        let replaced = || Error::Replaced(self.name.clone());
        let recipe = encoder.first_release_recipe(digest).ok_or_else(replaced)?;
        // The files are read again, and may have changed meanwhile.
        let encoder = self.load_into(&self.first_release, recipe, IfMissing::Fail, &Unwatched)?;
        encoder.first_release_recipe(digest).map(|_| encoder).ok_or_else(replaced)
    }

    /// Makes sure that the model is there and works. An earlier download that does not is replaced.
    pub(super) fn install(&self, progress: &dyn Progress) -> Result<&Path, Error> {
        if self.repository.is_some() {
            while let Some(folder) = self.folder().filter(|_| self.load(IfMissing::Fail, progress).is_err()) {
                let stuck = |error| self.unavailable(format!("{} cannot be replaced: {error}", folder.display()));
                std::fs::remove_dir_all(folder).map_err(stuck)?;
            }
            // Nor is what an earlier attempt left to be trusted.
            std::fs::remove_dir_all(self.folders[0].with_added_extension("partial")).ok();
        }
        self.load(IfMissing::Download, progress)?;
        Ok(self.folder().unwrap_or(&self.folders[0]))
    }

    /// One caller reads the model while the others wait, and can be cancelled meanwhile. A failure is not remembered.
    fn load_into<'a>(
        &self,
        place: &'a OnceLock<Encoder>,
        recipe: &Recipe,
        if_missing: IfMissing,
        progress: &dyn Progress,
    ) -> Result<&'a Encoder, Error> {
        loop {
            let turn = self.loading.try_lock();
            if let Some(encoder) = place.get() {
                return Ok(encoder);
            }
            if !matches!(turn, Err(TryLockError::WouldBlock)) {
                let folder = self.find(if_missing, progress)?;
                let encoder = phase(progress, "loading the encoder", 0.0, || self.read(folder, recipe))?;
                return Ok(place.get_or_init(|| encoder));
            }
            progress.step("waiting for the encoder", 0.0);
            progress.checkpoint()?;
            std::thread::sleep(POLL);
        }
    }

    fn find(&self, if_missing: IfMissing, progress: &dyn Progress) -> Result<&Path, Error> {
        let (name, folder) = (&self.name, self.folder());
        let (None, Some(repository)) = (folder, &self.repository) else {
            return Ok(folder.unwrap_or(&self.folders[0]));
        };
        if if_missing == IfMissing::Fail {
            return Err(self.unavailable(format!("it is not installed here; run `relabel encoders install {name}`")));
        }
        repository.download(&self.folders[0], progress).map_err(|error| match error {
            hub::Error::Canceled(canceled) => canceled.into(),
            hub::Error::Disk(error) => self
                .unavailable(format!("its download cannot be saved ({error}); check the setting encoders.cache_dir")),
            hub::Error::Hub(reason) => self.unavailable(format!(
                "{repository} cannot be downloaded ({reason}); try again when the hub can be reached, or copy the \
                 model to a folder and set encoders.models.{name}.folder"
            )),
            hub::Error::Unsupported(invalid) => self.misconfigured(invalid),
        })?;
        Ok(&self.folders[0])
    }

    fn read(&self, folder: &Path, recipe: &Recipe) -> Result<Encoder, Error> {
        let files = ModelFiles::read(|file| {
            let path = folder.join(file.path());
            let bytes = if file.is_optional() { read_if_present(&path) } else { std::fs::read(path) };
            bytes.map_err(|error| self.misconfigured(format!("{} cannot be read: {error}", file.path())))
        })?;
        // A thread that waits for its pool's work takes up other work, which might wait for this very model.
        let pool = rayon::ThreadPoolBuilder::new().build().map_err(|error| self.unavailable(error.to_string()))?;
        let is_intact = || self.repository.as_ref().is_none_or(|repository| repository.matches(&files));
        let (is_intact, encoder) = std::thread::scope(|scope| {
            let encoder = scope.spawn(|| pool.install(|| Encoder::new(&files, recipe)));
            (is_intact(), encoder.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        });
        if !is_intact {
            let mend = format!("run `relabel encoders install {}`", self.name);
            return Err(self.unavailable(format!("its files are damaged, as their hash shows; {mend}")));
        }
        encoder.map_err(|invalid| self.misconfigured(invalid))
    }

    fn misconfigured(&self, reason: impl std::fmt::Display) -> Error {
        let name = &self.name;
        let or =
            self.repository.as_ref().map(|_| format!(", or fetch it again with `relabel encoders install {name}`"));
        self.unavailable(format!("{reason}; check the settings under encoders.models.{name}{}", or.unwrap_or_default()))
    }

    fn unavailable(&self, reason: String) -> Error {
        Error::Unavailable { name: self.name.clone(), reason }
    }
}
