//! Where a command writes: standard output, or a file that appears whole or not at all.

use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, CWD};

use super::Failure;
use crate::batch::Compression;

const BUFFER_BYTES: usize = 256 << 10;

pub struct Output {
    path: PathBuf,
    stream: Box<dyn Write + Send>,
    /// The file that `stream` writes, until it takes the place of `path`. It has no name, so however the process
    /// ends, it leaves nothing behind.
    draft: Option<File>,
}

impl Output {
    /// Call it before the work, so that a path that cannot be written wastes none. `-` is standard output.
    pub fn create(path: &Path) -> Result<Self, Failure> {
        let open = || -> io::Result<(Box<dyn Write + Send>, _, _)> {
            if path == Path::new("-") {
                return Ok((Box::new(io::stdout()), None, path.to_owned()));
            }
            let existing = path.metadata().ok();
            // A device or a pipe cannot be replaced.
            if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
                return Ok((Box::new(File::create(path)?), None, path.to_owned()));
            }
            let target = path.canonicalize().or_else(|_| std::path::absolute(path))?;
            let draft = tempfile::tempfile_in(target.parent().unwrap_or(&target))?;
            Ok((Box::new(draft.try_clone()?), Some(draft), target))
        };
        let (stream, draft, path) = open().map_err(|cause| unwritable(path, cause))?;
        Ok(Self { path, stream, draft })
    }

    /// Compresses what `content` writes if the file's name says so.
    pub fn write(self, content: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>) -> Result<(), Failure> {
        let Self { path, stream, draft } = self;
        let mut stream = BufWriter::with_capacity(BUFFER_BYTES, stream);
        let written = || {
            match Compression::from_file_name(&path.to_string_lossy()) {
                Compression::None => content(&mut stream)?,
                Compression::Gzip => {
                    let mut encoder = flate2::write::GzEncoder::new(&mut stream, flate2::Compression::fast());
                    content(&mut encoder).and_then(|()| encoder.try_finish())?;
                }
                Compression::Zstd => {
                    let mut encoder = zstd::Encoder::new(&mut stream, 0)?;
                    content(&mut encoder).and_then(|()| encoder.do_finish())?;
                }
            }
            stream.flush()?;
            draft.map_or(Ok(()), |draft| publish(draft, &path))
        };
        written().map_err(|cause| unwritable(&path, cause))
    }

    pub fn write_json(self, value: &impl serde::Serialize) -> Result<(), Failure> {
        self.write(|mut stream| {
            serde_json::to_writer_pretty(&mut stream, value)?;
            stream.write_all(b"\n")
        })
    }
}

/// Names the draft beside `path`, and renames it, which alone replaces a file in one step.
fn publish(mut draft: File, path: &Path) -> io::Result<()> {
    let (mut names, folder) = (tempfile::Builder::new(), path.parent().unwrap_or(path));
    let named = names.prefix(".relabel-").make_in(folder, |name| {
        let descriptor = format!("/proc/self/fd/{}", draft.as_raw_fd());
        if rustix::fs::linkat(CWD, descriptor, CWD, name, AtFlags::SYMLINK_FOLLOW).is_ok() {
            return Ok(None);
        }
        // Only Linux can name such a file, and not on every file system.
        File::create_new(name).map(Some)
    })?;
    let (copy, name) = named.into_parts();
    path.metadata().ok().map(|existing| std::fs::set_permissions(&name, existing.permissions())).transpose()?;
    if let Some(mut copy) = copy {
        draft.rewind()?;
        io::copy(&mut draft, &mut copy)?;
    }
    Ok(name.persist(path)?)
}

fn unwritable(path: &Path, cause: io::Error) -> Failure {
    match cause.kind() {
        io::ErrorKind::BrokenPipe => cause.into(),
        _ => Failure::runtime(format!("cannot write {}: {cause}", path.display())),
    }
}
