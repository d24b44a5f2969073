//! An upload on its way from the socket to the batch reader, which parses it on a thread of its own as it arrives.

use std::io::{self, Read};
use std::pin::pin;
use std::sync::Arc;

use bytes::{Buf, Bytes};
use futures::{Stream, StreamExt, TryStreamExt};
use tokio::sync::{mpsc, oneshot};

use super::problem::{Code, Problem};
use super::{Service, body};
use crate::batch::{self, Compression, Format, Limits, Meter, Request, Submission};
use crate::jobs::{self, Intake};

/// How far the socket may run ahead of the reader, so that neither thread waits for the other at every chunk.
const CHUNKS_AHEAD: usize = 4;
/// The memory of the reader's threads and buffers, before any of the body has come.
const LEAST_BYTES: u64 = 512 << 10;
/// The most that is on its way from the socket to the batch's columns, in chunks and parsed. The reader counts the rest.
const IN_TRANSIT_BYTES: u64 = 10 << 20;

/// An admitted upload: its share of memory and cores, and the limits that hold the reader to it.
pub struct Upload {
    pub intake: Arc<Intake>,
    pub limits: Limits,
}

impl Upload {
    /// Waits for the tenant's turn.
    pub async fn admit(service: &Service, tenant: &str) -> Result<Self, Problem> {
        let intake = Arc::new(service.jobs.admit_upload(tenant, LEAST_BYTES).await.map_err(refusal)?);
        let metered = intake.clone();
        let limits = Limits { memory: Meter::new(move |more| metered.take(more)), ..service.settings.limits.clone() };
        Ok(Self { intake, limits })
    }

    /// Reserves memory for the chunks that are on their way, as they come.
    pub fn metered(&self, chunks: body::Chunks) -> body::Chunks {
        let (memory, mut uncounted) = (self.intake.memory.clone(), IN_TRANSIT_BYTES);
        let chunks = chunks.and_then(move |chunk| {
            let (memory, more) = (memory.clone(), uncounted.min(3 * chunk.len() as u64));
            uncounted -= more;
            async move { if more == 0 { Ok(chunk) } else { memory.grow(more).await.map(|()| chunk).map_err(refusal) } }
        });
        chunks.boxed()
    }

    /// All the chunks, in memory that is reserved as they come.
    pub async fn hold(
        &self,
        mut chunks: impl Stream<Item = Result<Bytes, Problem>> + Unpin,
    ) -> Result<Vec<Bytes>, Problem> {
        let mut held = Vec::new();
        while let Some(chunk) = chunks.try_next().await? {
            self.intake.memory.grow(chunk.len() as u64).await.map_err(refusal)?;
            // The chunk itself would keep all of the buffer that it was cut from.
            held.push(Bytes::copy_from_slice(&chunk));
        }
        Ok(held)
    }

    /// A JSON request without its documents. No bytes at all ask for nothing.
    pub async fn request(&self, json: impl Stream<Item = Result<Bytes, Problem>> + Unpin) -> Result<Request, Problem> {
        let json = self.hold(json).await?;
        if json.iter().all(Bytes::is_empty) {
            return Ok(Request::default());
        }
        self.run(move |limits| Request::from_json(&{ json }.concat(), limits)).await
    }

    /// Runs a step of reading on a new thread, once there is a core for it.
    pub fn run<T: Send + 'static, F: FnOnce(&Limits) -> Result<T, batch::Error> + Send + 'static>(
        &self,
        read: F,
    ) -> impl Future<Output = Result<T, Problem>> + use<T, F> {
        let (intake, limits, span) = (self.intake.clone(), self.limits.clone(), tracing::info_span!("read"));
        let (sender, outcome) = oneshot::channel();
        let started = std::thread::Builder::new().name("read".into()).spawn(move || {
            let read = intake.take(0).then(|| span.in_scope(|| read(&limits)));
            drop(sender.send(intake.finish().map(|()| read)));
        });
        async {
            started.map_err(|_| refusal(jobs::Error::Busy))?;
            let read = outcome.await.map_err(|_panicked| Problem::internal())?.map_err(refusal)?;
            Ok(read.ok_or_else(Problem::internal)??)
        }
    }
}

pub fn refusal(error: jobs::Error) -> Problem {
    match error {
        jobs::Error::Busy => {
            Code::TooManyUploads.because("the service has no room for this upload now; send it again later")
        }
        error => error.into(),
    }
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
    upload: &Upload,
) -> Result<Submission, Problem> {
    let (sender, receiver) = mpsc::channel(CHUNKS_AHEAD);
    let reader = ChunkReader { receiver, chunk: Some(Bytes::new()), intake: upload.intake.clone() };
    let mut reading =
        pin!(upload.run(move |limits| batch::read(reader, format, compression, request.keeping_table(true), limits)));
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
        read = &mut reading => return read,
    }
    reading.await
}

/// `None` marks the body's end. A channel that closes without it was cut off, and must not pass for a whole file.
struct ChunkReader {
    receiver: mpsc::Receiver<Option<Bytes>>,
    chunk: Option<Bytes>,
    intake: Arc<Intake>,
}

impl Read for ChunkReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.chunk.as_ref().is_some_and(Bytes::is_empty) {
            let next = self
                .receiver
                .try_recv()
                .ok()
                .or_else(|| self.intake.pausing(|| self.receiver.blocking_recv()).filter(|_| self.intake.take(0)));
            self.chunk = next.ok_or(io::ErrorKind::ConnectionAborted)?;
        }
        self.chunk.as_mut().map_or(Ok(0), |chunk| chunk.reader().read(buffer))
    }
}
