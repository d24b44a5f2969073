//! Which processes of this machine are alive, so that a restart need not wait for a lease to run out.
//!
//! Each process locks a file in the data folder. The kernel drops the lock when the process ends, however it ends.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use uuid::Uuid;

use super::Result;
use super::disk::{create_private_folder, unless_missing};

pub struct Presence {
    id: String,
    folder: PathBuf,
    _lock: File,
}

impl Presence {
    pub fn announce(data_dir: &Path) -> Result<Self> {
        let folder = create_private_folder(&data_dir.join("processes"))?;
        let id = Uuid::new_v4().to_string();
        // It gets its name only once it is locked, or another process could take it for dead.
        let file = tempfile::NamedTempFile::new_in(&folder)?;
        file.as_file().lock()?;
        let lock = file.persist(folder.join(&id)).map_err(io::Error::from)?;
        Ok(Self { id, folder, _lock: lock })
    }

    /// This process's name as a worker.
    pub fn id(&self) -> &str {
        &self.id
    }

    pub fn is_alone(&self) -> Result<bool> {
        Ok(self.others()?.iter().all(|&(_, alive)| !alive))
    }

    /// The processes that have ended, until each is forgotten.
    pub fn departed(&self) -> Result<Vec<String>> {
        Ok(self.others()?.into_iter().filter(|&(_, alive)| !alive).map(|(id, _)| id).collect())
    }

    pub fn forget(&self, id: &str) -> Result<()> {
        unless_missing(fs::remove_file(self.folder.join(id))).map(drop)
    }

    fn others(&self) -> Result<Vec<(String, bool)>> {
        let mut others = Vec::new();
        for entry in fs::read_dir(&self.folder)? {
            let id = entry?.file_name().to_string_lossy().into_owned();
            if id == self.id || Uuid::try_parse(&id).is_err() {
                continue;
            }
            match unless_missing(File::open(self.folder.join(&id)))?.map(|file| file.try_lock_shared()) {
                Some(Ok(())) => others.push((id, false)),
                Some(Err(TryLockError::WouldBlock)) => others.push((id, true)),
                Some(Err(TryLockError::Error(error))) => return Err(error.into()),
                None => {}
            }
        }
        Ok(others)
    }
}
