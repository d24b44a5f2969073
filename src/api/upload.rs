//! An upload on its way from the socket to the batch reader, which parses it on a blocking thread as it arrives.

use std::io::{self, Read};
use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::http::HeaderMap;
use axum::http::header::{CONTENT_ENCODING, CONTENT_TYPE};
use bytes::{Buf, Bytes};
use futures::{Stream, TryStreamExt};
use tokio::sync::{Semaphore, SemaphorePermit, mpsc};

use super::extract::header;
use super::problem::{Code, Problem};
use super::{Service, body, multipart};
use crate::batch::{self, Compression, Format, Limits, Request, Submission};

/// How far the socket may run ahead of the reader, so that neither thread waits for the other at every chunk.
const CHUNKS_AHEAD: usize = 16;
const MEBIBYTE: u64 = 1 << 20;
/// Uploads up to this size have a lane of their own, and never wait behind large ones.
const SMALL_UPLOAD_BYTES: u64 = 8 * MEBIBYTE;
const SMALL_UPLOADS_AT_ONCE: usize = 128;
/// Large uploads may together be this many times `limits.body_bytes`.
const LARGEST_UPLOADS_AT_ONCE: u64 = 2;
/// What an upload of undeclared length counts as.
const UNDECLARED_BYTES: u64 = 128 * MEBIBYTE;
/// What a compressed byte counts as; text shrinks about this much.
const EXPANSION: u64 = 4;

/// Bounds the memory and the threads that uploads take before they are jobs.
pub struct Admission {
    small: Semaphore,
    large_mebibytes: Semaphore,
    body_limit: u64,
}

impl Admission {
    pub fn new(limits: &Limits) -> Self {
        Self {
            small: Semaphore::new(SMALL_UPLOADS_AT_ONCE),
            large_mebibytes: Semaphore::new(mebibytes(limits.body_bytes) as usize * LARGEST_UPLOADS_AT_ONCE as usize),
            body_limit: limits.body_bytes,
        }
    }

    async fn admit(&self, bytes: u64, patience: Duration) -> Result<SemaphorePermit<'_>, Problem> {
        let permit = match bytes.min(self.body_limit) {
            ..=SMALL_UPLOAD_BYTES => self.small.acquire_many(1),
            large => self.large_mebibytes.acquire_many(mebibytes(large)),
        };
        let busy = |_| Code::TooManyUploads.because("too many uploads are under way; send this one again later");
        Ok(tokio::time::timeout(patience, permit).await.map_err(busy)?.expect("the semaphores are never closed"))
    }
}

fn mebibytes(bytes: u64) -> u32 {
    u32::try_from(bytes.div_ceil(MEBIBYTE)).unwrap_or(u32::MAX)
}

/// Reads and checks a whole submission, with `fields` from the query. The permit stands for its memory.
pub async fn read<'a>(
    service: &'a Service,
    headers: &HeaderMap,
    fields: &[(String, String)],
    body: Body,
) -> Result<(Submission, SemaphorePermit<'a>), Problem> {
    let (limits, patience) = (&service.settings.limits, service.settings.server.body_timeout);
    let content_type = header(headers, CONTENT_TYPE);
    let compression = Compression::from_content_encoding(header(headers, CONTENT_ENCODING))?;
    let mut request = with_fields(Request::default(), fields)?;

    let expansion = if compression == Compression::None { 1 } else { EXPANSION };
    let declared = body.size_hint().exact();
    request.body_length = declared;
    let bytes = declared.map_or(UNDECLARED_BYTES, |length| length.saturating_mul(expansion));
    let chunks = body::chunks(body, limits.body_bytes, "limits.body_bytes", patience)?;
    let permit = service.uploads.admit(bytes, patience).await?;
    let submission = if multipart::is_form(content_type) {
        multipart::read(chunks, content_type, compression, fields, limits).await?
    } else {
        parse(chunks, Format::from_media_type(content_type)?, compression, request, limits).await?
    };
    Ok((submission, permit))
}

pub fn with_fields(mut request: Request, fields: &[(String, String)]) -> Result<Request, Problem> {
    fields.iter().try_for_each(|(name, value)| request.set(name, value))?;
    Ok(request)
}

/// Feeds `chunks` to the batch reader, and stops at the first fault that either of them finds.
pub async fn parse(
    mut chunks: impl Stream<Item = Result<Bytes, Problem>> + Unpin,
    format: Format,
    compression: Compression,
    request: Request,
    limits: &Limits,
) -> Result<Submission, Problem> {
    let (sender, receiver) = mpsc::channel(CHUNKS_AHEAD);
    let (limits, span) = (limits.clone(), tracing::info_span!("read"));
    let mut reading = tokio::task::spawn_blocking(move || {
        let reader = ChunkReader { receiver, chunk: Some(Bytes::new()) };
        span.in_scope(|| batch::read(reader, format, compression, request, &limits))
    });
    let feeding = async move {
        loop {
            let chunk = chunks.try_next().await?;
            let is_end = chunk.is_none();
            if sender.send(chunk).await.is_err() || is_end {
                return Ok::<_, Problem>(());
            }
        }
    };
    tokio::select! {
        fed = feeding => fed?,
        read = &mut reading => return Ok(read??),
    }
    Ok(reading.await??)
}

/// `None` marks the body's end. A channel that closes without it was cut off, and must not pass for a whole file.
struct ChunkReader {
    receiver: mpsc::Receiver<Option<Bytes>>,
    chunk: Option<Bytes>,
}

impl Read for ChunkReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.chunk.as_ref().is_some_and(Bytes::is_empty) {
            self.chunk = self.receiver.blocking_recv().ok_or(io::ErrorKind::ConnectionAborted)?;
        }
        self.chunk.as_mut().map_or(Ok(0), |chunk| chunk.reader().read(buffer))
    }
}
