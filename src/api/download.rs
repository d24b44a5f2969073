//! A file on its way to the socket, from a writer that runs on a thread of its own and waits for the client.

use std::io::{self, BufWriter, Write};
use std::sync::{Arc, Mutex};

use axum::body::Body;
use bytes::Bytes;
use futures::{StreamExt, TryStreamExt, stream};
use tokio::runtime::Handle;
use tokio::sync::{mpsc, oneshot};

use super::problem::{Code, Problem};
use crate::batch::DoesNotFit;
use crate::batch::stored::{self, StoredTable};
use crate::jobs::{self, Intake, Jobs};

const CHUNK_BYTES: usize = 128 << 10;
const CHUNKS_AHEAD: usize = 2;

/// What the writer can do. It holds a core only between one wait and the next.
#[derive(Clone)]
pub struct Download {
    jobs: Jobs,
    tenant: String,
    intake: Arc<Intake>,
    runtime: Handle,
    chunks: mpsc::Sender<Bytes>,
    /// Kept apart, since a library that meets it may pass on only its words.
    storage_failure: Arc<Mutex<Option<jobs::Error>>>,
}

/// A failure within the first chunk is a problem, and a later one cuts the body off.
pub async fn start(
    jobs: &Jobs,
    tenant: &str,
    write: impl FnOnce(&Download, &mut BufWriter<Download>) -> io::Result<()> + Send + 'static,
) -> Result<Body, Problem> {
    let intake = Arc::new(jobs.admit_upload(tenant, 0).await?);
    let ((chunks, mut written), (sender, outcome)) = (mpsc::channel(CHUNKS_AHEAD), oneshot::channel());
    let (jobs, tenant, span) = (jobs.clone(), tenant.to_owned(), tracing::info_span!("write"));
    let download =
        Download { jobs, tenant, intake, runtime: Handle::current(), chunks, storage_failure: Arc::default() };
    let thread = std::thread::Builder::new().name("write".into());
    thread.spawn(move || drop(sender.send(span.in_scope(|| download.run(write))))).map_err(|_| jobs::Error::Busy)?;

    let end = stream::once(async {
        outcome.await.unwrap_or_else(|_panicked| Err(Problem::internal())).map(|()| Bytes::new())
    });
    let mut body = stream::poll_fn(move |context| written.poll_recv(context)).map(Ok).chain(end).boxed();
    let first = body.try_next().await?;
    Ok(Body::from_stream(stream::iter(first.map(Ok)).chain(body)))
}

impl Download {
    /// Waits for a core, and for `bytes` more of memory.
    pub fn take(&self, bytes: u64) -> io::Result<()> {
        if !self.chunks.is_closed() && self.intake.take(bytes) { Ok(()) } else { Err(io::ErrorKind::BrokenPipe.into()) }
    }

    /// The table in the batch `file` of a job that is known to be the tenant's.
    pub fn table(&self, (job, file): (String, String)) -> io::Result<StoredTable> {
        let download = self.clone();
        StoredTable::open(move |range| {
            let Self { jobs, tenant, intake, runtime, storage_failure, .. } = &download;
            let bytes =
                intake.pausing(|| runtime.block_on(jobs.batch_range(tenant, &job, &file, range))).map_err(|error| {
                    *storage_failure.lock().expect("nothing panics with it") = Some(error);
                    io::ErrorKind::Other
                })?;
            download.take(0).map(|()| bytes)
        })
    }

    fn run(self, write: impl FnOnce(&Self, &mut BufWriter<Self>) -> io::Result<()>) -> Result<(), Problem> {
        let mut out = BufWriter::with_capacity(CHUNK_BYTES, self.clone());
        let written = self.take(0).and_then(|()| write(&self, &mut out)).and_then(|()| out.flush());
        // What a failure has left in the buffer is not sent.
        drop(out.into_parts());
        self.intake.finish()?;
        let Err(error) = written else { return Ok(()) };
        if let Some(failure) = self.storage_failure.lock().expect("nothing panics with it").take() {
            return Err(failure.into());
        }
        match error.get_ref() {
            _ if self.chunks.is_closed() => Ok(()),
            Some(cause) if cause.is::<DoesNotFit>() => Err(Code::NotAcceptable.because(cause.to_string())),
            Some(cause) if let Some(damage) = cause.downcast_ref::<stored::Error>() => {
                Err(jobs::Error::from(damage.clone()).in_batch().into())
            }
            // A library's words may quote a cell.
            _ => Err(jobs::Error::Internal(format!("cannot write a table: {}", error.kind())).into()),
        }
    }
}

impl Write for Download {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let chunk = Bytes::copy_from_slice(&bytes[..bytes.len().min(CHUNK_BYTES)]);
        let length = chunk.len();
        // If the client has gone, the next line says so.
        let _ = self.intake.pausing(|| self.chunks.blocking_send(chunk));
        self.take(0).map(|()| length)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
