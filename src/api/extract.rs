//! Path, query and header values as types. One that does not parse becomes a problem.

use std::time::Duration;

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderName};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use utoipa::IntoParams;

use super::problem::{Code, Problem};

const LONGEST_WAIT: Duration = Duration::from_secs(60);

pub struct Path<T>(pub T);

impl<T: DeserializeOwned + Send, S: Send + Sync> FromRequestParts<S> for Path<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Problem> {
        let path = axum::extract::Path::from_request_parts(parts, state).await;
        path.map(|path| Self(path.0)).map_err(|rejection| Code::InvalidParameter.because(rejection.body_text()))
    }
}

pub struct Query<T>(pub T);

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Query<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _state: &S) -> Result<Self, Problem> {
        let query = axum::extract::Query::try_from_uri(&parts.uri);
        query.map(|query| Self(query.0)).map_err(|rejection| Code::InvalidParameter.because(rejection.body_text()))
    }
}

#[derive(Deserialize, IntoParams)]
pub struct JobPath {
    /// The job's id.
    pub id: String,
}

#[derive(Deserialize, IntoParams)]
pub struct AdapterPath {
    /// The adapter's name.
    pub name: String,
}

/// How long the client would rather wait for the job's end than poll (RFC 7240).
#[derive(IntoParams)]
#[into_params(names("Prefer"), parameter_in = Header)]
pub struct Wait(
    /// `wait=N` holds the answer until the job ends, for at most N seconds, up to 60.
    #[param(value_type = Option<String>, nullable = false, example = "wait=30")]
    pub Option<Duration>,
);

impl<S: Sync> FromRequestParts<S> for Wait {
    type Rejection = Problem;

    /// A preference that is not understood is ignored, as the RFC asks.
    async fn from_request_parts(parts: &mut Parts, _state: &S) -> Result<Self, Problem> {
        let seconds = list_items(&parts.headers, HeaderName::from_static("prefer")).find_map(|preference| {
            let (name, value) = preference.split(';').next()?.split_once('=')?;
            name.trim().eq_ignore_ascii_case("wait").then(|| value.trim().trim_matches('"').parse().ok())?
        });
        Ok(Self(seconds.map(|seconds| Duration::from_secs(seconds).min(LONGEST_WAIT))))
    }
}

#[derive(IntoParams)]
#[into_params(names("Idempotency-Key"), parameter_in = Header)]
pub struct IdempotencyKey(
    /// Makes the request safe to send again: the same key and batch return the same job.
    #[param(nullable = false, min_length = 1, max_length = 255, pattern = "^[ -~]+$")]
    pub Option<String>,
);

impl<S: Sync> FromRequestParts<S> for IdempotencyKey {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _state: &S) -> Result<Self, Problem> {
        let Some(key) = parts.headers.get("idempotency-key") else { return Ok(Self(None)) };
        match key.to_str() {
            Ok(key) if (1..=255).contains(&key.len()) && !key.contains('\t') => Ok(Self(Some(key.to_owned()))),
            _ => Err(Code::InvalidParameter.because("Idempotency-Key must be 1 to 255 printable ASCII characters")),
        }
    }
}

/// A header's text; empty if it is absent or not ASCII.
pub fn header(headers: &HeaderMap, name: HeaderName) -> &str {
    headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
}

/// The items of a header that is a list, whether sent on one line or several.
pub fn list_items(headers: &HeaderMap, name: HeaderName) -> impl Iterator<Item = &str> {
    let lines = headers.get_all(name).into_iter().filter_map(|line| line.to_str().ok());
    lines.flat_map(|line| line.split(',')).map(str::trim).filter(|item| !item.is_empty())
}

/// A count from the query, or `default`.
pub fn count(name: &str, given: Option<usize>, default: usize, most: usize) -> Result<usize, Problem> {
    let count = Some(given.unwrap_or(default)).filter(|count| (1..=most).contains(count));
    count.ok_or_else(|| Code::InvalidParameter.because(format!("`{name}` must be from 1 to {most}")))
}

/// The phrase `q` of a search, unless it is blank.
pub fn phrase(given: Option<String>) -> Result<Option<String>, Problem> {
    const LONGEST: usize = 200;
    if given.as_ref().is_some_and(|phrase| phrase.chars().count() > LONGEST) {
        return Err(Code::InvalidParameter.because(format!("`q` may have {LONGEST} characters at most")));
    }
    Ok(given.filter(|phrase| !phrase.trim().is_empty()))
}
