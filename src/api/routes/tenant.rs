//! Whose jobs a caller sees.

use axum::Json;
use serde::Serialize;
use utoipa::ToSchema;

use crate::api::access::Tenant;

#[derive(Serialize, ToSchema)]
pub struct Caller {
    /// The key's tenant, or `default` until a key is made.
    tenant: String,
}

/// Name the caller's tenant
#[utoipa::path(get, path = "/v1/tenant", tag = "Jobs", responses(
    (status = 200, description = "The tenant whose jobs and adapters the caller sees.", body = Caller),
))]
pub async fn get_tenant(Tenant(tenant): Tenant) -> Json<Caller> {
    Json(Caller { tenant })
}
