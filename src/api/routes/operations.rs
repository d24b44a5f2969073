//! What an orchestrator and a monitor ask.

use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;

use crate::api::State;
use crate::api::problem::Problem;
use crate::api::series::METRICS;

/// Check that the process is alive
#[utoipa::path(get, path = "/healthz", tag = "Operations", responses(
    (status = 200, description = "It is.", body = String, example = "ok"),
))]
pub async fn health() -> &'static str {
    "ok"
}

/// Check that the service can take work
#[utoipa::path(get, path = "/readyz", tag = "Operations", responses(
    (status = 200, description = "Its store answers, and can be written.", body = String, example = "ok"),
    (status = 503, description = "Its store does not answer, or cannot be written."),
))]
pub async fn readiness(service: State) -> Result<&'static str, Problem> {
    service.jobs.ready().await?;
    Ok("ok")
}

/// Read the metrics
#[utoipa::path(get, path = "/metrics", tag = "Operations", responses(
    (status = 200, description = "This process's metrics, in Prometheus's text format.", body = String),
))]
pub async fn metrics() -> impl IntoResponse {
    ([(CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], METRICS.render())
}
