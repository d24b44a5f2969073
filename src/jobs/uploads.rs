//! Files that are kept for a while, so that a job can be tried on one without sending it again.

use std::time::Duration;

use bytes::Bytes;
use futures::Stream;
use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use super::{Error, Jobs, Result};
use crate::batch::Format;
use crate::batch::stored::{self, UploadKind};
use crate::store::{self, FileKey, NewFile};

const NAME: &str = "upload";
const KEPT_FOR: Duration = Duration::from_hours(1);

/// A file that is kept, and not yet read.
#[derive(Debug, Serialize, ToSchema)]
pub struct KeptUpload {
    /// The value for `upload` in `POST /v1/jobs`.
    pub id: String,
    /// The file's length as it was sent.
    pub bytes: u64,
    pub format: Format,
    /// When it is erased.
    pub expires_at: Timestamp,
}

impl Jobs {
    pub async fn keep_upload(&self, tenant: &str, bytes: u64, format: Format, pieces: &[Bytes]) -> Result<KeptUpload> {
        let (id, expires_at) = (Uuid::now_v7().to_string(), Timestamp::now() + KEPT_FOR);
        let draft = self.write_file(NewFile::without_job(tenant, &id, NAME), pieces).await?;
        if let Err(error) = self.database.keep_file_for(&draft, KEPT_FOR).await {
            self.discard(&draft).await;
            return Err(error.into());
        }
        Ok(KeptUpload { id, bytes, format, expires_at })
    }

    /// The file's kind, its length and its bytes.
    pub async fn upload(&self, tenant: &str, id: &str) -> Result<(UploadKind, u64, impl Stream<Item = Result<Bytes>>)> {
        self.check_upload(tenant, id).await?;
        stored::read_upload(move |range| async move {
            match self.blobs.get_range(id, NAME, range).await {
                Err(error) if error.is_missing() => Err(Error::UploadNotFound),
                read => Ok(read?),
            }
        })
        .await
    }

    pub async fn delete_upload(&self, tenant: &str, id: &str) -> Result<()> {
        self.check_upload(tenant, id).await?;
        Ok(self.erase_upload(id).await?)
    }

    /// Has the upload erased with the job, since it holds the same documents.
    pub async fn tie_upload(&self, job: &str, upload: &str) -> Result<()> {
        if !self.database.add_upload(job, upload).await? {
            self.erase_upload(upload).await?;
        }
        Ok(())
    }

    pub(super) async fn erase_uploads_of(&self, job: &str) -> store::Result<()> {
        for upload in self.database.uploads_of(job).await? {
            self.erase_upload(&upload).await?;
        }
        Ok(())
    }

    async fn erase_upload(&self, id: &str) -> store::Result<()> {
        let file = FileKey { owner: id.to_owned(), name: NAME.to_owned() };
        if self.database.end_file(&file).await? { self.erase_file(&file).await } else { Ok(()) }
    }

    async fn check_upload(&self, tenant: &str, id: &str) -> Result<()> {
        Uuid::try_parse(id).map_err(|_| Error::UploadNotFound)?;
        self.database.kept_file(tenant, id, NAME).await?.map(drop).ok_or(Error::UploadNotFound)
    }
}
