//! The local disk: folders, free space, and a little room held back for when it is full.

use std::fs::{self, DirBuilder};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use super::{Error, Result};

/// Room for some dozens of SQLite's commits.
pub(super) const SPARE_BYTES: u64 = 1 << 20;

/// A file that only takes up room. Deleting jobs is how a full disk is emptied, but SQLite must write to delete.
#[derive(Clone)]
pub(super) struct Spare {
    folder: PathBuf,
}

impl Spare {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn release_if_needed(&self) -> Result<()> {
        if check_space(&self.folder, SPARE_BYTES).is_err() {
            unless_missing(fs::remove_file(self.file()))?;
        }
        Ok(())
    }

    pub fn restore(&self) -> Result<()> {
        if !self.file().exists() && check_space(&self.folder, 4 * SPARE_BYTES).is_ok() {
            fs::write(self.file(), vec![0; SPARE_BYTES as usize])?;
        }
        Ok(())
    }

    fn file(&self) -> PathBuf {
        self.folder.join("spare-room")
    }
}

/// Fails as a full disk does unless `bytes` are free.
pub(super) fn check_space(folder: &Path, bytes: u64) -> Result<()> {
    let space = rustix::fs::statvfs(folder).map_err(io::Error::from)?;
    // Some network file systems report no size at all.
    if space.f_blocks > 0 && space.f_bavail.saturating_mul(space.f_frsize) < bytes {
        return Err(io::Error::from(ErrorKind::StorageFull).into());
    }
    Ok(())
}

/// Writes a file that has no name, and so leaves nothing.
pub(super) async fn check_writable(folder: &Path) -> Result<()> {
    let folder = folder.to_owned();
    let writing = tokio::task::spawn_blocking(|| tempfile::tempfile_in(folder)?.write_all(&[0; 4096]));
    Ok(writing.await.map_err(io::Error::from)??)
}

/// Creates a folder that only its owner can read, and gives its absolute path.
pub(super) fn create_private_folder(path: &Path) -> Result<PathBuf> {
    let created = DirBuilder::new().recursive(true).mode(0o700).create(path).and_then(|()| path.canonicalize());
    created.map_err(|error| Error::Unusable(format!("cannot create the folder {}: {error}", path.display())))
}

/// Creates an empty file that only its owner can read, unless there is one.
pub(super) fn create_private_file(path: &Path) -> Result<()> {
    match fs::File::options().write(true).create_new(true).mode(0o600).open(path) {
        Err(error) if error.kind() != ErrorKind::AlreadyExists => {
            Err(Error::Unusable(format!("cannot create {}: {error}", path.display())))
        }
        _ => Ok(()),
    }
}

/// For a file that another process may have removed first.
pub(super) fn unless_missing<T>(result: io::Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        result => Ok(Some(result?)),
    }
}
