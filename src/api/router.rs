//! The routes of a process's role, under the layers that every request passes.

use std::sync::Arc;

use axum::Router;
use axum::http::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS};
use axum::http::{HeaderName, HeaderValue};
use axum::middleware::{from_fn, from_fn_with_state, map_response};
use axum::response::{IntoResponse, Response};
use tower::ServiceBuilder;
use tower_http::catch_panic::CatchPanicLayer;

use super::problem::{Code, Problem};
use super::routes::{documented, probes};
use super::{Service, access, connection, observe, page, parameters};
use crate::settings::Role;

pub fn router(service: Arc<Service>) -> Router {
    let (routes, advice) = match service.settings.server.role {
        Role::Worker => (Router::from(probes()), "this process is a worker; call one with the role `api`"),
        Role::All | Role::Api => (Router::from(documented()).merge(page::routes()), "/docs lists the routes"),
    };
    let layers = ServiceBuilder::new()
        .layer(from_fn(observe::observe))
        .layer(map_response(restrain_browsers))
        .layer(from_fn(connection::close_after_refusal))
        .layer(CatchPanicLayer::custom(|_| Problem::internal().into_response()))
        .layer(from_fn_with_state(service.clone(), access::refuse_other_sites))
        .layer(from_fn(parameters::refuse_unknown));
    routes
        .fallback(async move || Code::RouteNotFound.because(format!("there is no such route; {advice}")))
        .method_not_allowed_fallback(async || {
            Code::MethodNotAllowed.because("the Allow header lists this route's methods")
        })
        .layer(layers)
        .with_state(service)
}

/// Answers hold users' text, which a browser must neither run, keep, nor lend to another site.
async fn restrain_browsers(mut response: Response) -> Response {
    for (name, value) in [
        (CONTENT_SECURITY_POLICY, "default-src 'none'; frame-ancestors 'none'"),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (CACHE_CONTROL, "no-store"),
        (REFERRER_POLICY, "no-referrer"),
        (HeaderName::from_static("cross-origin-resource-policy"), "same-origin"),
    ] {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}
