//! What a browser loads: the review page, the OpenAPI document and its viewer.

use axum::http::header::{CONTENT_SECURITY_POLICY, CONTENT_TYPE};
use axum::routing::get;
use axum::{Json, Router};

use crate::api::spec;
use crate::web;

pub fn routes<S: Clone + Send + Sync + 'static>() -> Router<S> {
    let spec = Router::new()
        .route("/openapi.yaml", get(async || ([(CONTENT_TYPE, "application/yaml")], spec::openapi_yaml())))
        .route("/openapi.json", get(async || Json(&*spec::DOCUMENT)));
    web::ASSETS.iter().fold(spec, |router, asset| {
        let headers = [(CONTENT_TYPE, asset.media_type()), (CONTENT_SECURITY_POLICY, web::CONTENT_SECURITY_POLICY)];
        router.route(asset.route, get(async move || (headers, asset.content)))
    })
}
