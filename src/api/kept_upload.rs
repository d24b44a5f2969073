//! A file that is sent once and read later, as often as its choice of columns is changed.

use std::pin::pin;

use axum::body::Body;
use axum::http::HeaderMap;
use axum::http::header::{CONTENT_ENCODING, CONTENT_TYPE};
use bytes::{Bytes, BytesMut};
use futures::TryStreamExt;

use super::extract::header;
use super::intake::{Upload, parse, refusal, with_fields};
use super::problem::{Code, Problem};
use super::{Service, body, multipart};
use crate::batch::stored::{self, UploadKind};
use crate::batch::{self, Compression, Format, Submission};
use crate::jobs::{KeptUpload, Reservation};

/// The stored file's chunks that are on their way to the reader, and parsed.
const IN_TRANSIT_BYTES: u64 = 12 << 20;

/// Stores the body, or the file in it if it is a form. `name` is that of a file that is the body.
pub async fn keep(
    service: &Service,
    tenant: &str,
    headers: &HeaderMap,
    name: &str,
    body: Body,
) -> Result<KeptUpload, Problem> {
    let content_type = header(headers, CONTENT_TYPE);
    // The first bytes tell which it is, of those that can be read.
    Compression::from_content_encoding(header(headers, CONTENT_ENCODING))?;
    let chunks = body::of_batch(service, body)?;
    service.jobs.check_quota(tenant).await?;
    let upload = Upload::admit(service, tenant).await?;
    let (file, named) = if multipart::is_form(content_type) {
        multipart::only_file(upload.metered(chunks), content_type, &upload).await?
    } else {
        (upload.hold(chunks).await?, Format::from_file_name(name).or(Format::from_media_type(content_type).ok()))
    };
    if file.iter().all(Bytes::is_empty) {
        return Err(Code::UnreadableBody.because("the file is empty; send it as the body, or as a form's `file` part"));
    }
    let (format, length, pieces) = upload
        .run(move |limits| {
            let file = joined(file);
            let (format, compression) = batch::identify(&file[..file.len().min(batch::HEAD_BYTES)], named, limits)?;
            let (content_type, content_encoding) = (format.media_type().into(), compression.content_encoding().into());
            Ok((format, file.len(), stored::encode_upload(&UploadKind { content_type, content_encoding }, file)))
        })
        .await?;
    Ok(service.jobs.keep_upload(tenant, length as u64, format, &pieces).await?)
}

/// Each chunk is freed as it is copied, so the file is never in memory twice.
fn joined(chunks: Vec<Bytes>) -> Bytes {
    let mut whole = BytesMut::with_capacity(chunks.iter().map(Bytes::len).sum());
    chunks.into_iter().for_each(|chunk| whole.extend_from_slice(&chunk));
    whole.freeze()
}

/// Reads and checks the upload `id`, with `fields` from the query and any others in a JSON `body`, and gives the
/// memory that it takes.
pub async fn read(
    service: &Service,
    tenant: &str,
    id: &str,
    fields: &[(String, String)],
    body: Body,
) -> Result<(Submission, Reservation), Problem> {
    let (kind, length, file) = service.jobs.upload(tenant, id).await?;
    let (json, upload) = (body::of_batch(service, body)?, Upload::admit(service, tenant).await?);
    let mut request = with_fields(upload.request(json).await?, fields)?;
    request.body_length = Some(length);
    upload.intake.memory.grow(IN_TRANSIT_BYTES.min(3 * length)).await.map_err(refusal)?;
    let format = Format::from_media_type(&kind.content_type)?;
    let compression = Compression::from_content_encoding(&kind.content_encoding)?;
    let submission = parse(pin!(file.err_into()), format, compression, request, &upload).await?;
    Ok((submission, upload.intake.memory.clone()))
}
