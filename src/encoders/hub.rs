//! Fetching a model from a Hugging Face hub. Its folder appears only when every file is whole and checked.
//!
//! The `hf-hub` crate checks no plain download against its hash, ignores `HF_HUB_OFFLINE`, and brings in Xet's client.

use std::error::Error as _;
use std::fmt;
use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use reqwest::header::{ETAG, LOCATION};
use reqwest::{Client, Response, StatusCode, redirect};
use sha1::Sha1;
use sha2::{Digest, Sha256};
use url::Url;

use crate::features::encoder::{InvalidModel, ModelFile, ModelFiles};
use crate::progress::{Canceled, Progress};
use crate::settings;

/// How often a wait looks for a cancel.
pub(super) const POLL: Duration = Duration::from_millis(50);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
/// A mirror may be silent for long, while it fetches a file for itself.
const READ_TIMEOUT: Duration = Duration::from_secs(300);
const MOST_REDIRECTS: usize = 10;
const STEP: &str = "downloading the encoder";

/// What a model must be, whatever a hub or a mirror says, unless the settings ask for another revision.
struct Recorded {
    id: &'static str,
    commit: &'static str,
    /// Of [`ModelFiles::defining`], end to end.
    sha256: &'static str,
}

const DEFAULT_MODEL: Recorded = Recorded {
    id: "intfloat/e5-small-v2",
    commit: "ffb93f3bd4047442299a41ebb6fa998a38507c52",
    sha256: "0b913ca0733cf7d2231730f221bc02c34e23dfd8243ad53c0389b7f61629fa68",
};

pub(super) enum Error {
    Canceled(Canceled),
    Disk(io::Error),
    Hub(String),
    Unsupported(InvalidModel),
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
    hub: Url,
    token: Option<String>,
    offline: bool,
    id: String,
    revision: Option<String>,
}

impl fmt::Display for Repository {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} at {}", self.id, self.hub.host_str().unwrap_or_default())
    }
}

impl Repository {
    pub(super) fn new(settings: &settings::Encoders, id: &str, revision: Option<String>) -> Self {
        let (hub, token) = (settings.hub_url.clone(), settings.hub_token.clone());
        Self { hub, token, offline: settings.offline, id: id.to_owned(), revision }
    }

    pub(super) fn folder_name(&self) -> String {
        format!("{}@{}", self.id, self.revision.as_deref().unwrap_or("main")).replace('/', "--")
    }

    fn recorded(&self) -> Option<&Recorded> {
        (self.id == DEFAULT_MODEL.id && self.revision.is_none()).then_some(&DEFAULT_MODEL)
    }

    /// Whether these can be its files. Only a recorded hash can show that they are not.
    pub(super) fn matches(&self, files: &ModelFiles) -> bool {
        self.recorded().is_none_or(|recorded| {
            hexadecimal(files.defining().fold(Sha256::new(), Sha256::chain_update)) == recorded.sha256
        })
    }

    /// Makes `folder` hold the model, unless another process does so first.
    pub(super) fn download(&self, folder: &Path, progress: &dyn Progress) -> Result<(), Error> {
        if self.offline {
            return Err(Error::Hub("HF_HUB_OFFLINE or the setting encoders.offline forbids it".into()));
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
                fetched = self.fetch_all(folder, progress) => fetched,
                () = canceled => Err(Error::Canceled(Canceled)),
            }
        });
        // A name lookup that hangs must not hold up a cancel.
        runtime.shutdown_background();
        fetched
    }

    async fn fetch_all(&self, folder: &Path, progress: &dyn Progress) -> Result<(), Error> {
        fs::create_dir_all(folder.parent().expect("a model's folder is inside a cache"))?;
        // Processes that share the cache take turns, so the second finds the model there.
        let lock = File::create(folder.with_added_extension("lock"))?;
        while matches!(lock.try_lock(), Err(TryLockError::WouldBlock)) {
            tokio::time::sleep(POLL).await;
        }
        if is_complete(folder) {
            return Ok(());
        }
        let client = Client::builder().connect_timeout(CONNECT_TIMEOUT).read_timeout(READ_TIMEOUT);
        let client = client.redirect(redirect::Policy::none());
        let client = client.user_agent(concat!("relabel/", env!("CARGO_PKG_VERSION"))).build()?;
        // Its files outlast a failure, so the next attempt goes on from them, or refuses the model without a request.
        let staging = folder.with_added_extension("partial");
        let read = || ModelFiles::read(|file| read_if_present(&staging.join(file.path())));
        for file in ModelFile::ALL {
            if file == ModelFile::Tokenizer {
                read()?.check_architecture().map_err(Error::Unsupported)?;
            }
            if !staging.join(file.path()).exists() {
                self.fetch(&client, file, staging.join(file.path()), progress).await?;
            }
        }
        if !self.matches(&read()?) {
            fs::remove_dir_all(staging)?;
            return Err(Error::Hub("its files do not have the SHA-256 hash that relabel has recorded for them".into()));
        }
        if folder.exists() {
            fs::remove_dir_all(folder)?;
        }
        Ok(fs::rename(staging, folder)?)
    }

    /// An optional file that the model lacks is written empty.
    async fn fetch(&self, client: &Client, file: ModelFile, to: PathBuf, progress: &dyn Progress) -> Result<(), Error> {
        let (path, (mut response, stated_hash)) = (file.path(), self.request(client, file).await?);
        fs::create_dir_all(to.parent().expect("it is inside a folder"))?;
        match response.status() {
            StatusCode::NOT_FOUND if file.is_optional() => return Ok(File::create(to).map(drop)?),
            status @ (StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) => {
                return Err(Error::Hub(format!("the answer for {path} was {status}; a private model needs HF_TOKEN")));
            }
            status if !status.is_success() => return Err(Error::Hub(format!("the answer for {path} was {status}"))),
            _ => {}
        }
        let draft_path = to.with_added_extension("partial");
        let mut draft = File::create(&draft_path)?;
        // The weights come last, and are nearly all of the download.
        let (length, mut received) = (response.content_length().filter(|_| file == ModelFile::Weights), 0);
        while let Some(chunk) = response.chunk().await? {
            draft.write_all(&chunk)?;
            received += chunk.len();
            progress.step(STEP, length.map_or(0.0, |length| received as f32 / length as f32));
        }
        let bytes = fs::read(&draft_path)?;
        if stated_hash.is_some_and(|stated| !has_hash(&bytes, &stated)) {
            return Err(Error::Hub(format!("{path} does not have the hash that the hub states for it")));
        }
        if !file.is_well_formed(&bytes) {
            return Err(Error::Hub(format!("the answer for {path} is no such file; it may be a proxy's page")));
        }
        draft.sync_all()?;
        Ok(fs::rename(draft_path, to)?)
    }

    /// The last answer, and the file's hash if the hub stated one.
    ///
    /// The hub states a large file's hash as it redirects to its storage, whose own ETag means something else.
    async fn request(&self, client: &Client, file: ModelFile) -> Result<(Response, Option<String>), Error> {
        let revision = self.recorded().map(|recorded| recorded.commit).or(self.revision.as_deref()).unwrap_or("main");
        let mut url = self.hub.clone();
        (url.path_segments_mut().map_err(|()| Error::Hub("the hub's URL is not one of HTTP".into()))?)
            .pop_if_empty()
            .extend(self.id.split('/').chain(["resolve", revision]).chain(file.path().split('/')));
        let mut stated_hash = None;
        for _ in 0..MOST_REDIRECTS {
            let (is_hub, mut request) = (url.origin() == self.hub.origin(), client.get(url.clone()));
            if let Some(token) = self.token.as_ref().filter(|_| is_hub) {
                request = request.bearer_auth(token);
            }
            let response = request.send().await?;
            let header = |name: &str| response.headers().get(name)?.to_str().ok();
            let is_redirect = response.status().is_redirection();
            let tag = header("x-linked-etag").or_else(|| header(ETAG.as_str()).filter(|_| is_hub && !is_redirect));
            stated_hash = stated_hash.or_else(|| tag.and_then(hash_in));
            match header(LOCATION.as_str()).filter(|_| is_redirect).and_then(|location| url.join(location).ok()) {
                Some(next) => url = next,
                None => return Ok((response, stated_hash)),
            }
        }
        Err(Error::Hub(format!("{} is redirected without end", file.path())))
    }
}

/// Whether a folder has every file that a model needs.
pub(super) fn is_complete(folder: &Path) -> bool {
    ModelFile::ALL.into_iter().all(|file| file.is_optional() || folder.join(file.path()).is_file())
}

pub(super) fn read_if_present(path: &Path) -> io::Result<Vec<u8>> {
    if path.try_exists()? { fs::read(path) } else { Ok(Vec::new()) }
}

const SHA1_DIGITS: usize = 40;
const SHA256_DIGITS: usize = 64;

fn hash_in(tag: &str) -> Option<String> {
    let hash = tag.trim_start_matches("W/").trim_matches('"');
    let is_hash =
        [SHA1_DIGITS, SHA256_DIGITS].contains(&hash.len()) && hash.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_hash.then(|| hash.to_ascii_lowercase())
}

/// The hub states a large file's SHA-256 and a small one's Git hash. A mirror may state a plain SHA-1.
fn has_hash(bytes: &[u8], stated: &str) -> bool {
    if stated.len() == SHA256_DIGITS {
        return hexadecimal(Sha256::new_with_prefix(bytes)) == stated;
    }
    let prefixes = [&format!("blob {}\0", bytes.len()), ""];
    prefixes.iter().any(|prefix| hexadecimal(Sha1::new_with_prefix(prefix).chain_update(bytes)) == stated)
}

fn hexadecimal(hash: impl Digest) -> String {
    hash.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
}
