//! The jobs' large parts, on a local disk or S3: `<installation>/<job>/<name>`. A blob is written once, whole.

use std::fs::{self, File};
use std::io;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures::{StreamExt, TryStreamExt, future, stream};
use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey};
use object_store::local::LocalFileSystem;
use object_store::path::Path;
use object_store::{ClientConfigKey, ObjectStore, ObjectStoreExt, PutPayload, RetryConfig, WriteMultipart};
use url::Url;

use super::disk::{SPARE_BYTES, check_space, create_private_folder, unless_missing};
use super::{Database, Error, Result};
use crate::settings::Settings;

/// A larger blob goes to S3 in parts of this size, a few at a time.
const PART_BYTES: usize = 16 << 20;
const PARTS_IN_FLIGHT: usize = 4;
/// A blob whose presence shows that the storage is the database's own.
const MARKER: &str = "installation";

#[derive(Clone)]
pub struct Blobs {
    objects: Arc<dyn ObjectStore>,
    root: Path,
    disk: Option<Disk>,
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
            Some(url) if url.scheme() == "s3" => Self::on_s3(&url, &installation)?,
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
            Err(error) if error.is_missing() => drop(blobs.objects.put(&blobs.marker(), "relabel".into()).await?),
            result => result?,
        }
        Ok(blobs)
    }

    fn on_disk(folder: &std::path::Path, installation: &str, reserved: u64) -> Result<Self> {
        let folder = create_private_folder(folder)?;
        Ok(Self {
            objects: Arc::new(LocalFileSystem::new_with_prefix(&folder)?.with_fsync(true)),
            root: installation.into(),
            disk: Some(Disk { folder: folder.join(installation), reserved }),
        })
    }

    fn on_s3(url: &Url, installation: &str) -> Result<Self> {
        // Requests must hear of an outage soon. Workers go on trying by themselves.
        let retry = RetryConfig { max_retries: 4, retry_timeout: Duration::from_secs(10), ..RetryConfig::default() };
        let objects = AmazonS3Builder::from_env()
            .with_url(url.as_str())
            .with_retry(retry)
            // A download of gigabytes may take long, but not stand still.
            .with_config(AmazonS3ConfigKey::Client(ClientConfigKey::Timeout), "1h")
            .with_config(AmazonS3ConfigKey::Client(ClientConfigKey::ReadTimeout), "60s")
            .build()?;
        let prefix = Path::from_url_path(url.path()).map_err(object_store::Error::from)?;
        Ok(Self { objects: Arc::new(objects), root: prefix.join(installation), disk: None })
    }

    pub async fn ping(&self) -> Result<()> {
        Ok(self.objects.head(&self.marker()).await.map(drop)?)
    }

    /// Fails as a full disk does if `bytes` more would eat into the reserve.
    pub fn check_space(&self, bytes: u64) -> Result<()> {
        self.disk.as_ref().map_or(Ok(()), |disk| check_space(&disk.folder, disk.reserved.saturating_add(bytes)))
    }

    /// Returns once the blob would survive a power cut. The pieces are not copied.
    pub async fn put(&self, job: &str, name: &str, pieces: &[Bytes]) -> Result<()> {
        let path = self.path(job, name);
        let payload: PutPayload = pieces.iter().cloned().collect();
        if let Some(disk) = &self.disk {
            // The last of the room is the database's.
            check_space(&disk.folder, payload.content_length() as u64 + 2 * SPARE_BYTES)?;
        }
        if self.disk.is_some() || payload.content_length() <= PART_BYTES {
            return Ok(self.objects.put(&path, payload).await.map(drop)?);
        }
        let mut upload = WriteMultipart::new_with_chunk_size(self.objects.put_multipart(&path).await?, PART_BYTES);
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

    pub async fn get(&self, job: &str, name: &str) -> Result<Bytes> {
        Ok(self.objects.get(&self.path(job, name)).await?.bytes().await?)
    }

    pub async fn get_range(&self, job: &str, name: &str, range: Range<u64>) -> Result<Bytes> {
        // S3 has no way to ask for no bytes.
        Ok(if range.is_empty() { Bytes::new() } else { self.objects.get_range(&self.path(job, name), range).await? })
    }

    /// Removes the job's blobs whose names are `doomed`, half-written ones included.
    pub async fn remove(&self, job: &str, doomed: impl Fn(&str) -> bool + Send + 'static) -> Result<()> {
        if let Some(disk) = &self.disk {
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
