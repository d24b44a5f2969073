//! Fetching a model's files from a Hugging Face hub. A file appears under its own name only when it is whole.

use std::error::Error as _;
use std::fmt;
use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use reqwest::Client;
use url::Url;

use crate::features::encoder::ModelFile;
use crate::progress::{Canceled, Progress};

/// How often a wait looks for a cancel.
pub(super) const POLL: Duration = Duration::from_millis(50);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
/// A mirror may be silent for long, while it fetches a file for itself.
const READ_TIMEOUT: Duration = Duration::from_secs(300);
const STEP: &str = "downloading the encoder";

pub(super) enum Error {
    Canceled(Canceled),
    Disk(io::Error),
    Hub(String),
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::Disk(error)
    }
}

impl From<reqwest::Error> for Error {
    /// The innermost cause says what happened, and leaves out the URL, which may hold a password.
    fn from(error: reqwest::Error) -> Self {
        let error = error.without_url();
        let cause = std::iter::successors(error.source(), |&cause| cause.source()).last();
        Self::Hub(cause.map_or_else(|| error.to_string(), ToString::to_string))
    }
}

pub(super) struct Repository {
    pub(super) hub: Url,
    pub(super) id: String,
    pub(super) revision: String,
}

impl fmt::Display for Repository {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} at {}", self.id, self.hub.host_str().unwrap_or_default())
    }
}

impl Repository {
    /// Fetches the files that `folder` lacks. If it has them all, the hub is not asked.
    pub(super) fn complete(&self, folder: &Path, progress: &dyn Progress) -> Result<(), Error> {
        if missing(folder).next().is_none() {
            return Ok(());
        }
        tracing::info!(model = %self, folder = %folder.display(), "downloading an encoder");
        progress.step(STEP, 0.0);
        let canceled = async {
            while !progress.is_canceled() {
                tokio::time::sleep(POLL).await;
            }
        };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let fetched = runtime.block_on(async {
            tokio::select! {
                fetched = self.fetch_missing(folder, progress) => fetched,
                () = canceled => Err(Error::Canceled(Canceled)),
            }
        });
        // A name lookup that hangs must not hold up a cancel.
        runtime.shutdown_background();
        fetched
    }

    async fn fetch_missing(&self, folder: &Path, progress: &dyn Progress) -> Result<(), Error> {
        fs::create_dir_all(folder)?;
        // Processes that share the folder take turns, so the second finds the files there.
        let lock = File::create(folder.join(".lock"))?;
        while matches!(lock.try_lock(), Err(TryLockError::WouldBlock)) {
            tokio::time::sleep(POLL).await;
        }
        let client = Client::builder().connect_timeout(CONNECT_TIMEOUT).read_timeout(READ_TIMEOUT);
        let client = client.user_agent(concat!("relabel/", env!("CARGO_PKG_VERSION"))).build()?;
        for file in missing(folder) {
            let partial = folder.join(".partial");
            let fetched = self.fetch(&client, file, File::create(&partial)?, progress).await;
            fetched.inspect_err(|_| drop(fs::remove_file(&partial)))?;
            let path = folder.join(file.path());
            fs::create_dir_all(path.parent().expect("it is inside the folder"))?;
            fs::rename(partial, path)?;
        }
        Ok(())
    }

    async fn fetch(
        &self,
        client: &Client,
        file: ModelFile,
        mut to: File,
        progress: &dyn Progress,
    ) -> Result<(), Error> {
        let (hub, path) = (self.hub.as_str().trim_end_matches('/'), file.path());
        let mut response = client.get(format!("{hub}/{}/resolve/{}/{path}", self.id, self.revision)).send().await?;
        if !response.status().is_success() {
            return Err(Error::Hub(format!("the answer for {path} was {}", response.status())));
        }
        // The weights come last, and are nearly all of the download.
        let (length, mut received) = (response.content_length().filter(|_| file == ModelFile::Weights), 0);
        while let Some(chunk) = response.chunk().await? {
            to.write_all(&chunk)?;
            received += chunk.len();
            progress.step(STEP, length.map_or(0.0, |length| received as f32 / length as f32));
        }
        Ok(to.sync_all()?)
    }
}

fn missing(folder: &Path) -> impl Iterator<Item = ModelFile> {
    ModelFile::ALL.into_iter().filter(|file| !folder.join(file.path()).is_file())
}
