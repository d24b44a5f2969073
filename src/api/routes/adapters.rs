//! Adapters: one address that keeps learning from each day's batch.

use std::time::Duration;

use axum::Json;
use axum::http::StatusCode;
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};

use crate::api::State;
use crate::api::access::Tenant;
use crate::api::body::JsonBytes;
use crate::api::extract::{AdapterPath, Path, Query, Wait, count};
use crate::api::problem::{Code, Problem};
use crate::jobs::{Adapter, AdapterPage};

/// A pin to a model that is stored takes a few milliseconds, which is worth waiting for unasked.
const USUAL_PATIENCE: Duration = Duration::from_millis(500);

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct AdaptersQuery {
    /// The `next` of the page before.
    cursor: Option<String>,
    /// The most adapters on a page.
    #[param(minimum = 1, maximum = 200, default = 50)]
    limit: Option<usize>,
}

/// List adapters
///
/// A job that is submitted with `adapter` makes one.
#[utoipa::path(get, path = "/v1/adapters", tag = "Adapters", params(AdaptersQuery), responses(
    (status = 200, description = "A page of adapters, by name.", body = AdapterPage),
))]
pub async fn list_adapters(
    service: State,
    Tenant(tenant): Tenant,
    Query(query): Query<AdaptersQuery>,
) -> Result<Json<AdapterPage>, Problem> {
    let limit = count("limit", query.limit, 50, 200)? as u32;
    Ok(Json(service.jobs.adapters(&tenant, query.cursor.as_deref(), limit).await?))
}

/// Look at an adapter
///
/// `Prefer: wait` holds the answer while it is `learning`.
#[utoipa::path(get, path = "/v1/adapters/{name}", tag = "Adapters", params(AdapterPath, Wait), responses(
    (status = 200, description = "The adapter, with its versions.", body = Adapter),
))]
pub async fn get_adapter(
    service: State,
    Tenant(tenant): Tenant,
    Path(AdapterPath { name }): Path<AdapterPath>,
    Wait(patience): Wait,
) -> Result<Json<Adapter>, Problem> {
    Ok(Json(service.jobs.adapter(&tenant, &name, patience.unwrap_or_default()).await?))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct AdapterChange {
    /// The `job` of a version, or null to follow the newest.
    #[serde(deserialize_with = "Option::deserialize")]
    #[schema(required)]
    pinned: Option<String>,
}

/// Pin an adapter, or roll it back
///
/// It then predicts with that version and the answers of this moment, whatever jobs and answers follow. Only taking
/// documents out changes it. A model that is no longer stored is refitted, while the one before goes on serving.
#[utoipa::path(patch, path = "/v1/adapters/{name}", tag = "Adapters", params(AdapterPath, Wait),
    request_body = AdapterChange,
    responses(
        (status = 200, description = "`predict` uses that version.", body = Adapter),
        (status = 202, description = "The pin is stored, and the adapter is `learning`.", body = Adapter),
        (status = 422, description = "The job is not one of the adapter's versions."),
    ),
)]
pub async fn pin_adapter(
    service: State,
    Tenant(tenant): Tenant,
    Path(AdapterPath { name }): Path<AdapterPath>,
    Wait(patience): Wait,
    JsonBytes(body): JsonBytes,
) -> Result<(StatusCode, Json<Adapter>), Problem> {
    let change = Some(&body).filter(|body| body.trim_ascii_start().starts_with(b"{"));
    let AdapterChange { pinned } = change
        .and_then(|body| serde_json::from_slice(body).ok())
        .ok_or_else(|| Code::MalformedJson.because(r#"send {"pinned": JOB_ID}, or {"pinned": null}"#))?;
    service.jobs.pin(&tenant, &name, pinned.as_deref()).await?;
    let adapter = service.jobs.adapter(&tenant, &name, patience.unwrap_or(USUAL_PATIENCE)).await?;
    Ok((if adapter.learning { StatusCode::ACCEPTED } else { StatusCode::OK }, Json(adapter)))
}

/// Forget an adapter
///
/// Frees its name. Its jobs stay, with their documents.
#[utoipa::path(delete, path = "/v1/adapters/{name}", tag = "Adapters", params(AdapterPath), responses(
    (status = 204, description = "The adapter is gone."),
))]
pub async fn forget_adapter(
    service: State,
    Tenant(tenant): Tenant,
    Path(AdapterPath { name }): Path<AdapterPath>,
) -> Result<StatusCode, Problem> {
    service.jobs.forget_adapter(&tenant, &name).await?;
    Ok(StatusCode::NO_CONTENT)
}
