//! A request id, a span, a log line and metrics for each request. None of them holds what a document says.

use std::time::Instant;

use axum::extract::{MatchedPath, Request};
use axum::http::{HeaderName, HeaderValue};
use axum::middleware::Next;
use axum::response::Response;
use tracing::Instrument;
use tracing::field::Empty;

use super::problem::LoggedCode;
use super::series;

const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");

pub async fn observe(request: Request, next: Next) -> Response {
    let started = Instant::now();
    let given_id = request.headers().get(REQUEST_ID).and_then(|id| id.to_str().ok()).filter(|id| is_token(id));
    let request_id = given_id.map_or_else(|| uuid::Uuid::now_v7().to_string(), str::to_owned);
    // Clients can make up methods and paths without end, and a path can hold a document's id.
    let method = ["GET", "POST", "PATCH", "DELETE", "HEAD"].into_iter().find(|known| request.method() == *known);
    let method = method.unwrap_or("other");
    let route = request.extensions().get::<MatchedPath>().map_or("unknown", MatchedPath::as_str).to_owned();
    let job = request.uri().path().strip_prefix("/v1/jobs/").and_then(|rest| rest.split('/').next());
    let job = job.filter(|id| is_token(id));

    let span = tracing::info_span!("request", request_id, method, route, job, tenant = Empty);
    let mut response = next.run(request).instrument(span.clone()).await;

    let (status, seconds) = (response.status().as_u16(), started.elapsed().as_secs_f64());
    let code = response.extensions().get::<LoggedCode>().map(|code| code.0);
    let _entered = span.enter();
    if code.is_none() && !route.starts_with("/v1/") {
        tracing::debug!(status, seconds, "answered");
    } else {
        tracing::info!(status, code, seconds, "answered");
    }
    series::request_seconds(method, &route).record(seconds);
    series::requests(method, &route, &status.to_string()).increment(1);
    response.headers_mut().insert(REQUEST_ID, HeaderValue::try_from(request_id).expect("a token is a header value"));
    response
}

fn is_token(text: &str) -> bool {
    (1..=128).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.:".contains(&byte))
}
