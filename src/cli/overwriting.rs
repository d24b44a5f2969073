//! Keeps a command from writing over its own input. Results do not hold everything that an input does.

use std::fs::{File, Metadata};
use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::Failure;

/// The same for every name of a file: a link, `/dev/stdin`, or `-` when the shell has opened it.
#[derive(PartialEq)]
enum Identity {
    Existing { device: u64, inode: u64 },
    New(PathBuf),
}

/// Refuses an output that is an input or another output. `-` is standard input, or standard output.
pub fn check<'a>(
    inputs: impl IntoIterator<Item = impl AsRef<Path>>,
    outputs: impl IntoIterator<Item = &'a Path>,
) -> Result<(), Failure> {
    let mut taken: Vec<_> =
        inputs.into_iter().filter_map(|path| identity(path.as_ref(), io::stdin().as_fd())).collect();
    for path in outputs {
        let Some(output) = identity(path, io::stdout().as_fd()) else { continue };
        if taken.contains(&output) {
            let name =
                if path == Path::new("-") { "the file on standard output".into() } else { path.to_string_lossy() };
            return Err(Failure::usage(format!("{name} would be overwritten; write to another file")));
        }
        // Two things written to one stream follow each other.
        taken.extend(Some(output).filter(|_| path != Path::new("-")));
    }
    Ok(())
}

/// `None` for a pipe or a device, which keeps nothing to lose.
fn identity(path: &Path, standard: BorrowedFd) -> Option<Identity> {
    let existing =
        |file: Metadata| file.is_file().then(|| Identity::Existing { device: file.dev(), inode: file.ino() });
    if path == Path::new("-") {
        return existing(File::from(standard.try_clone_to_owned().ok()?).metadata().ok()?);
    }
    path.metadata().map(existing).unwrap_or_else(|_| {
        let path = std::path::absolute(path).ok()?;
        Some(Identity::New(path.parent()?.canonicalize().ok()?.join(path.file_name()?)))
    })
}
