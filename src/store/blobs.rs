//! The jobs' large parts, on a local disk or S3: `<installation>/<job>/<name>`. A blob is written once, whole.

use std::fs::{self, File};
use std::io;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use bytes::Bytes;
use futures::{StreamExt, TryStreamExt, future, stream};
use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey};
use object_store::local::LocalFileSystem;
use object_store::path::Path;
use object_store::{ClientConfigKey, ObjectStore, ObjectStoreExt, PutPayload, RetryConfig, WriteMultipart};
use url::Url;

use super::disk::{SPARE_BYTES, check_space, check_writable, create_private_folder, unless_missing};
use super::{Database, Error, Result};
use crate::settings::Settings;

/// A larger blob goes to S3 in parts of this size, a few at a time.
const PART_BYTES: usize = 16 << 20;
const PARTS_IN_FLIGHT: usize = 4;
/// In bytes a second. A write to S3 is given the time that it takes at this pace, beside `storage.timeout`.
const SLOWEST_PACE: u64 = 16 << 10;
/// A blob whose presence shows that the storage is the database's own.
const MARKER: &str = "installation";
const MARKER_CONTENT: &str = "relabel";

#[derive(Clone)]
pub struct Blobs {
    objects: Arc<dyn ObjectStore>,
    root: Path,
    medium: Medium,
}

#[derive(Clone)]
enum Medium {
    Disk(Disk),
    S3(S3),
}

#[derive(Clone)]
struct S3 {
    /// A client's limit on silence runs from the start of a request, so the one that writes has none.
    writer: Arc<dyn ObjectStore>,
    timeout: Duration,
    /// The last write succeeded.
    is_writable: Arc<AtomicBool>,
}

#[derive(Clone)]
struct Disk {
    /// Where `root` is.
    folder: PathBuf,
    reserved: u64,
}

impl Blobs {
    pub async fn open(settings: &Settings, database: &Database) -> Result<Self> {
        let installation = database.installation().await?;
        let on_disk = |folder: PathBuf| Self::on_disk(&folder, &installation, settings.storage.reserved_space.as_u64());
        let unusable = || Error::Unusable("storage.url must be s3://bucket/prefix or file:///folder, or unset".into());
        let blobs = match settings.storage.url.as_deref().map(Url::parse).transpose().map_err(|_| unusable())? {
            None => on_disk(settings.server.data_dir.join("blobs"))?,
            Some(url) if url.scheme() == "file" => on_disk(url.to_file_path().map_err(|()| unusable())?)?,
            Some(url) if url.scheme() == "s3" => Self::on_s3(&url, &installation, settings.storage.timeout)?,
            Some(_) => return Err(unusable()),
        };
        let has_jobs = !database.ids_after("", 1).await?.is_empty();
        match blobs.ping().await {
            Err(error) if error.is_missing() && has_jobs => {
                return Err(Error::Unusable(format!(
                    "the storage does not hold this database's jobs (it has no {}): give every process the same \
                     storage.url, and copy the old storage's contents when you move it",
                    blobs.marker()
                )));
            }
            // Each machine would take its own folder for the storage, and find the others' jobs without files.
            Err(error) if error.is_missing() && settings.database.url.is_some() && settings.storage.url.is_none() => {
                return Err(Error::Unusable(
                    "with database.url, also set storage.url to a place that all processes share: s3://bucket/prefix, \
                     or file:///folder"
                        .into(),
                ));
            }
            Err(error) if error.is_missing() => drop(blobs.objects.put(&blobs.marker(), MARKER_CONTENT.into()).await?),
            result => result?,
        }
        Ok(blobs)
    }

    fn on_disk(folder: &std::path::Path, installation: &str, reserved: u64) -> Result<Self> {
        let folder = create_private_folder(folder)?;
        Ok(Self {
            objects: Arc::new(LocalFileSystem::new_with_prefix(&folder)?.with_fsync(true)),
            root: installation.into(),
            medium: Medium::Disk(Disk { folder: folder.join(installation), reserved }),
        })
    }

    fn on_s3(url: &Url, installation: &str, timeout: Duration) -> Result<Self> {
        // Requests must hear of an outage soon. Workers go on trying by themselves.
        let retry = RetryConfig { max_retries: 4, retry_timeout: Duration::from_secs(10), ..RetryConfig::default() };
        let client = AmazonS3Builder::from_env()
            .with_url(url.as_str())
            .with_retry(retry)
            // Some compatible stores lack it, and a job has few files.
            .with_disable_bulk_delete(true)
            // A transfer of gigabytes may take long, but a download must not stand still.
            .with_config(AmazonS3ConfigKey::Client(ClientConfigKey::Timeout), "24h");
        let silence = format!("{}ms", timeout.as_millis());
        let reader = client.clone().with_config(AmazonS3ConfigKey::Client(ClientConfigKey::ReadTimeout), silence);
        let medium = Medium::S3(S3 { writer: Arc::new(client.build()?), timeout, is_writable: Arc::default() });
        let prefix = Path::from_url_path(url.path()).map_err(object_store::Error::from)?;
        Ok(Self { objects: Arc::new(reader.build()?), root: prefix.join(installation), medium })
    }

    /// Fails unless the storage answers and can be written.
    pub async fn check_writable(&self) -> Result<()> {
        self.ping().await?;
        match &self.medium {
            Medium::Disk(disk) => check_writable(&disk.folder).await,
            // A bucket may keep every version, so it is not written to more than is needed.
            Medium::S3(s3) if s3.is_writable.load(Ordering::Relaxed) => Ok(()),
            Medium::S3(s3) => s3.put(&self.marker(), MARKER_CONTENT.into()).await,
        }
    }

    pub async fn ping(&self) -> Result<()> {
        Ok(self.objects.head(&self.marker()).await.map(drop)?)
    }

    /// Fails as a full disk does if `bytes` more would eat into the reserve.
    pub fn check_space(&self, bytes: u64) -> Result<()> {
        let Medium::Disk(disk) = &self.medium else { return Ok(()) };
        check_space(&disk.folder, disk.reserved.saturating_add(bytes))
    }

    /// Returns once the blob would survive a power cut. The pieces are not copied.
    pub async fn put(&self, job: &str, name: &str, pieces: &[Bytes]) -> Result<()> {
        let path = self.path(job, name);
        let payload: PutPayload = pieces.iter().cloned().collect();
        match &self.medium {
            Medium::Disk(disk) => {
                // The last of the room is the database's.
                check_space(&disk.folder, payload.content_length() as u64 + 2 * SPARE_BYTES)?;
                Ok(self.objects.put(&path, payload).await.map(drop)?)
            }
            Medium::S3(s3) => s3.put(&path, payload).await,
        }
    }

    pub async fn get(&self, job: &str, name: &str) -> Result<Bytes> {
        Ok(self.objects.get(&self.path(job, name)).await?.bytes().await?)
    }

    /// As much of `range` as the blob has.
    pub async fn get_range(&self, job: &str, name: &str, range: Range<u64>) -> Result<Bytes> {
        // S3 has no way to ask for no bytes.
        if range.is_empty() {
            return Ok(Bytes::new());
        }
        match self.objects.get_range(&self.path(job, name), range.clone()).await.map_err(Error::from) {
            // A range that starts past the end is refused with an error of no kind of its own.
            Err(error) if !error.is_missing() && self.size(job, name).await? <= range.start => Ok(Bytes::new()),
            read => read,
        }
    }

    /// Removes the job's blobs whose names are `doomed`, half-written ones included.
    pub async fn remove(&self, job: &str, doomed: impl Fn(&str) -> bool + Send + 'static) -> Result<()> {
        if let Medium::Disk(disk) = &self.medium {
            let folder = disk.folder.join(job);
            return tokio::task::spawn_blocking(move || remove_files(&folder, doomed))
                .await
                .map_err(io::Error::from)?;
        }
        let files = self.files(job).await?;
        let paths: Vec<_> =
            files.iter().filter(|(name, _)| doomed(name)).map(|(name, _)| self.path(job, name)).collect();
        let paths = stream::iter(paths).map(Ok).boxed();
        Ok(self.objects.delete_stream(paths).try_for_each(|_| future::ok(())).await?)
    }

    pub async fn size(&self, job: &str, name: &str) -> Result<u64> {
        Ok(self.objects.head(&self.path(job, name)).await?.size)
    }

    /// The name and size of each of a job's blobs.
    pub async fn files(&self, job: &str) -> Result<Vec<(String, u64)>> {
        let blobs: Vec<_> = self.objects.list(Some(&self.root.clone().join(job))).try_collect().await?;
        Ok(blobs.iter().filter_map(|blob| Some((blob.location.filename()?.to_owned(), blob.size))).collect())
    }

    /// Every job that has blobs.
    pub async fn jobs(&self) -> Result<Vec<String>> {
        let listing = self.objects.list_with_delimiter(Some(&self.root)).await?;
        Ok(listing.common_prefixes.iter().filter_map(|prefix| Some(prefix.filename()?.to_owned())).collect())
    }

    fn path(&self, job: &str, name: &str) -> Path {
        self.root.clone().join(job).join(name)
    }

    fn marker(&self) -> Path {
        self.root.clone().join(MARKER)
    }
}

impl S3 {
    async fn put(&self, path: &Path, payload: PutPayload) -> Result<()> {
        let limit = self.timeout + Duration::from_secs(payload.content_length() as u64 / SLOWEST_PACE);
        let timed_out = |_| Err(io::Error::from(io::ErrorKind::TimedOut).into());
        let written = tokio::time::timeout(limit, self.send(path, payload)).await.unwrap_or_else(timed_out);
        self.is_writable.store(written.is_ok(), Ordering::Relaxed);
        written
    }

    async fn send(&self, path: &Path, payload: PutPayload) -> Result<()> {
        if payload.content_length() <= PART_BYTES {
            return Ok(self.writer.put(path, payload).await.map(drop)?);
        }
        let mut upload = WriteMultipart::new_with_chunk_size(self.writer.put_multipart(path).await?, PART_BYTES);
        for mut piece in payload {
            while !piece.is_empty() {
                if let Err(error) = upload.wait_for_capacity(PARTS_IN_FLIGHT).await {
                    upload.abort().await?;
                    return Err(error.into());
                }
                upload.put(piece.split_to(piece.len().min(PART_BYTES)));
            }
        }
        Ok(upload.finish().await.map(drop)?)
    }
}

/// `object_store` neither lists the files that a crash left half written, nor syncs a removal.
fn remove_files(folder: &std::path::Path, doomed: impl Fn(&str) -> bool) -> Result<()> {
    let Some(entries) = unless_missing(fs::read_dir(folder))? else { return Ok(()) };
    let mut removed = false;
    for entry in entries {
        let entry = entry?;
        // A half-written blob has its name, then `#` and a number.
        if entry.file_name().to_string_lossy().split('#').next().is_some_and(&doomed) {
            removed |= unless_missing(fs::remove_file(entry.path()))?.is_some();
        }
    }
    // The folder goes only if it is empty.
    let changed = if fs::remove_dir(folder).is_ok() { folder.parent() } else { removed.then_some(folder) };
    changed.map_or(Ok(()), |folder| unless_missing(File::open(folder).and_then(|folder| folder.sync_all())).map(drop))
}
