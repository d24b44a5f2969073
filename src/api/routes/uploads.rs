//! Sending a file before it is known how to read it.

use axum::Json;
use axum::body::Body;
use axum::http::{HeaderMap, StatusCode};
use serde::Deserialize;
use utoipa::IntoParams;

use crate::api::access::Tenant;
use crate::api::extract::{Path, Query};
use crate::api::problem::Problem;
use crate::api::request_schema::{File, UploadForm};
use crate::api::{State, kept_upload};
use crate::jobs::KeptUpload;

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct UploadQuery {
    /// The name of a file that is the body, such as `tickets.csv`.
    name: Option<String>,
}

/// Upload a file
///
/// Keeps a file for an hour, within the tenant's quota. `POST /v1/jobs?upload=ID` reads it, as often as is needed to
/// choose its columns. Its first bytes, its name and its `Content-Type` give its format, in that order.
#[utoipa::path(post, path = "/v1/uploads", tag = "Jobs", params(UploadQuery),
    request_body(content((File = "application/octet-stream"), (UploadForm = "multipart/form-data"))),
    responses(
        (status = 201, description = "The file is stored.", body = KeptUpload),
        (status = 422, description = "The file is empty."),
        (status = 507, description = "The store is full, or the tenant's quota."),
    ),
)]
pub async fn upload_file(
    service: State,
    Tenant(tenant): Tenant,
    Query(UploadQuery { name }): Query<UploadQuery>,
    headers: HeaderMap,
    body: Body,
) -> Result<(StatusCode, Json<KeptUpload>), Problem> {
    let upload = kept_upload::keep(&service, &tenant, &headers, &name.unwrap_or_default(), body).await?;
    Ok((StatusCode::CREATED, Json(upload)))
}

#[derive(Deserialize, IntoParams)]
pub struct UploadPath {
    /// The upload's id.
    upload: String,
}

/// Erase an upload
///
/// The jobs that were made from it stay.
#[utoipa::path(delete, path = "/v1/uploads/{upload}", tag = "Jobs", params(UploadPath), responses(
    (status = 204, description = "It is erased."),
    (status = 404, description = "There is no such upload, or it is another tenant's."),
))]
pub async fn delete_upload(
    service: State,
    Tenant(tenant): Tenant,
    Path(UploadPath { upload }): Path<UploadPath>,
) -> Result<StatusCode, Problem> {
    service.jobs.delete_upload(&tenant, &upload).await?;
    Ok(StatusCode::NO_CONTENT)
}
