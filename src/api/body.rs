//! A request's body as chunks, within limits on its size and its pace.

use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::header::{CONTENT_ENCODING, CONTENT_TYPE};
use bytes::Bytes;
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};
use tokio::time::{Instant, timeout_at};

use super::Service;
use super::access::Tenant;
use super::extract::header;
use super::problem::{Code, Problem};
use crate::batch::{Compression, Format};

/// In bytes a second, on average. A client that trickles would otherwise keep its share of memory for ever.
const SLOWEST_PACE: u64 = 1024;
/// The limit on a body that is answered at once instead of becoming a job.
const JSON_BODY_BYTES: u64 = 32 << 20;
/// Such a body's buffer as it grows, and what is parsed from it.
const JSON_COPIES: u64 = 4;

pub type Chunks = BoxStream<'static, Result<Bytes, Problem>>;

/// Refuses a declared length over `limit` at once. The stream fails if it passes `limit`, stalls or is cut off.
pub fn chunks(body: Body, limit: u64, limit_name: &'static str, patience: Duration) -> Result<Chunks, Problem> {
    let too_large = move || {
        Code::BodyTooLarge.because(format!("the body is over {limit} bytes ({limit_name}); send it in several parts"))
    };
    if body.size_hint().lower() > limit {
        return Err(too_large());
    }
    let start = (body.into_data_stream(), 0, patience);
    let chunks = stream::try_unfold(start, move |(mut data, received, allowance)| async move {
        // Only the time spent waiting for the client counts against it.
        let asked = Instant::now();
        let Ok(next) = timeout_at(asked + patience.min(allowance), data.next()).await else {
            return Err(Code::BodyTimeout.because("the body arrived too slowly (server.body_timeout); send it again"));
        };
        let cut_off = |_| Code::UnreadableBody.because("the body was cut off; send it again");
        let Some(chunk) = next.transpose().map_err(cut_off)? else { return Ok(None) };
        let received = received + chunk.len() as u64;
        if received > limit {
            return Err(too_large());
        }
        let earned = Duration::from_secs_f64(chunk.len() as f64 / SLOWEST_PACE as f64);
        Ok(Some((chunk, (data, received, allowance.saturating_sub(asked.elapsed()) + earned))))
    });
    Ok(chunks.boxed())
}

/// The chunks of a body that may be a whole batch.
pub fn of_batch(service: &Service, body: Body) -> Result<Chunks, Problem> {
    chunks(body, service.settings.limits.body_bytes, "limits.body_bytes", service.settings.server.body_timeout)
}

/// The whole of a JSON body, not yet parsed. The memory to parse it is reserved for as long as the bytes live.
pub struct JsonBytes(pub Bytes);

impl FromRequest<Arc<Service>> for JsonBytes {
    type Rejection = Problem;

    async fn from_request(request: Request, service: &Arc<Service>) -> Result<Self, Problem> {
        let (mut parts, body) = request.into_parts();
        let Tenant(tenant) = Tenant::from_request_parts(&mut parts, service).await?;
        let format = Format::from_media_type(header(&parts.headers, CONTENT_TYPE));
        let compression = Compression::from_content_encoding(header(&parts.headers, CONTENT_ENCODING));
        if !matches!((format, compression), (Ok(Format::Json), Ok(Compression::None))) {
            return Err(Code::UnsupportedMediaType.because("send `Content-Type: application/json`, uncompressed"));
        }
        let limit = JSON_BODY_BYTES.min(service.settings.limits.body_bytes);
        let mut chunks = chunks(body, limit, "this route's limit", service.settings.server.body_timeout)?;
        let (mut whole, memory) = (Vec::new(), service.jobs.reserve(&tenant, 0).await?);
        while let Some(chunk) = chunks.try_next().await? {
            memory.grow(JSON_COPIES * chunk.len() as u64).await?;
            whole.extend_from_slice(&chunk);
        }
        Ok(Self(memory.carry(whole)))
    }
}
