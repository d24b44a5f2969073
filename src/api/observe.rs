//! A request id, a span, a log line and metrics for each request. None of them holds what a document says.

use std::sync::LazyLock;
use std::time::Instant;

use axum::extract::{MatchedPath, Request};
use axum::http::{HeaderName, HeaderValue};
use axum::middleware::Next;
use axum::response::Response;
use metrics_exporter_prometheus::{Matcher, PrometheusBuilder, PrometheusHandle};
use tracing::Instrument;
use tracing::field::Empty;

use super::problem::LoggedCode;

const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");
const SECONDS_BUCKETS: &[f64] = &[0.001, 0.0025, 0.01, 0.025, 0.1, 0.25, 1.0, 2.5, 10.0, 30.0, 120.0, 600.0, 3600.0];

/// The process's one recorder, installed on first use.
pub static METRICS: LazyLock<PrometheusHandle> = LazyLock::new(|| {
    let builder = PrometheusBuilder::new().set_buckets_for_metric(Matcher::Suffix("_seconds".into()), SECONDS_BUCKETS);
    builder.and_then(PrometheusBuilder::install_recorder).expect("there are buckets, and no other recorder")
});

pub async fn observe(request: Request, next: Next) -> Response {
    let started = Instant::now();
    let given_id = request.headers().get(REQUEST_ID).and_then(|id| id.to_str().ok()).filter(|id| is_token(id));
    let request_id = given_id.map_or_else(|| uuid::Uuid::now_v7().to_string(), str::to_owned);
    // Clients can make up methods and paths without end, and a path can hold a document's id.
    let method = ["GET", "POST", "DELETE", "HEAD"].into_iter().find(|known| request.method() == *known);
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
    metrics::histogram!("relabel_http_request_seconds", "method" => method, "route" => route.clone()).record(seconds);
    let status = status.to_string();
    metrics::counter!("relabel_http_requests_total", "method" => method, "route" => route, "status" => status)
        .increment(1);
    response.headers_mut().insert(REQUEST_ID, HeaderValue::try_from(request_id).expect("a token is a header value"));
    response
}

fn is_token(text: &str) -> bool {
    (1..=128).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.:".contains(&byte))
}
