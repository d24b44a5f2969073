//! Refuses a query parameter that a route does not take. Ignoring it would let the caller believe that it was obeyed.

use axum::extract::{MatchedPath, Request};
use axum::middleware::Next;
use axum::response::Response;

use super::problem::{Code, Problem};
use super::spec::DOCUMENT;

/// Holds each request to its route's entry in the OpenAPI document.
pub async fn refuse_unknown(request: Request, next: Next) -> Result<Response, Problem> {
    if let (Some(query), Some(route)) = (request.uri().query(), request.extensions().get::<MatchedPath>()) {
        check(&request.method().as_str().to_lowercase(), route.as_str(), query)?;
    }
    Ok(next.run(request).await)
}

fn check(method: &str, route: &str, query: &str) -> Result<(), Problem> {
    let operation = &DOCUMENT["paths"][route][method];
    let in_query = operation["parameters"].as_array().into_iter().flatten().filter(|one| one["in"] == "query");
    let known: Vec<&str> = in_query.filter_map(|one| one["name"].as_str()).collect();
    // A route that takes `options` also takes each by its name, and refuses the rest itself.
    if operation.is_null() || !route.starts_with("/v1/") || known.contains(&"options") {
        return Ok(());
    }
    let mut names = url::form_urlencoded::parse(query.as_bytes()).map(|(name, _)| name);
    let Some(unknown) = names.find(|name| !known.contains(&&**name)) else { return Ok(()) };
    let advice = match (&known[..], operation.get("requestBody")) {
        ([], Some(_)) => "its fields go in the body".to_owned(),
        ([], None) => "it takes none".to_owned(),
        _ => format!("it takes `{}`", known.join("`, `")),
    };
    let unknown: String = unknown.chars().take(80).collect();
    Err(Code::InvalidParameter.because(format!("this route has no query parameter `{unknown}`; {advice}")))
}
