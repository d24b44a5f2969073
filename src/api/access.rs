//! Who may call the service: a key's tenant, or, until there is a key, programs on this machine.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{FromRequestParts, Request};
use axum::http::HeaderMap;
use axum::http::header::{AUTHORIZATION, HOST, ORIGIN};
use axum::http::request::Parts;
use axum::http::uri::{Authority, Uri};
use axum::middleware::Next;
use axum::response::Response;

use super::problem::{Code, Problem};
use super::{Service, State};
use crate::jobs::DEFAULT_TENANT;

/// The owner of the jobs that a request may see. Every call on a job needs one, so no handler can skip the check.
pub struct Tenant(pub String);

impl FromRequestParts<Arc<Service>> for Tenant {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, service: &Arc<Service>) -> Result<Self, Problem> {
        let keys = service.jobs.keys();
        let secret = bearer_token(&parts.headers);
        if let Some(secret) = secret
            && let Some(tenant) = keys.tenant_of(secret).await?
        {
            tracing::Span::current().record("tenant", tenant.as_str());
            return Ok(Self(tenant));
        }
        if !keys.required().await? {
            return Ok(Self(DEFAULT_TENANT.to_owned()));
        }
        Err(Code::Unauthorized.because(match secret {
            Some(_) => "this API key is unknown or revoked; `relabel keys create TENANT` makes a new one",
            None => "send an API key as `Authorization: Bearer KEY`",
        }))
    }
}

fn bearer_token(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

/// Without a key, nothing else stops a page in the user's browser from calling a service on loopback.
pub async fn refuse_other_sites(service: State, request: Request, next: Next) -> Result<Response, Problem> {
    if let Err(refusal) = check_site(request.headers(), &service.settings.server.allowed_hosts)
        && !service.jobs.keys().required().await?
    {
        return Err(refusal);
    }
    Ok(next.run(request).await)
}

/// `Host` gives away a foreign name that was pointed at loopback, and `Origin` a page that calls loopback outright.
fn check_site(headers: &HeaderMap, allowed_hosts: &[String]) -> Result<(), Problem> {
    let is_allowed = |authority: &Authority| {
        let mut names = allowed_hosts.iter();
        names.any(|name| name.eq_ignore_ascii_case(authority.host()) || name.eq_ignore_ascii_case(authority.as_str()))
    };
    let host = headers.get(HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
    let Some(host) = host.filter(|host| is_loopback(host.host()) || is_allowed(host)) else {
        return Err(Code::ForbiddenHost.because(
            "without an API key the service answers only to localhost; \
             run `relabel keys create TENANT`, or add this host to server.allowed_hosts",
        ));
    };
    // A proxy on this machine brings callers from anywhere, and may name loopback as their host.
    if allowed_hosts.is_empty()
        && ["forwarded", "x-forwarded-for", "x-real-ip"].iter().any(|name| headers.contains_key(*name))
    {
        return Err(Code::ForbiddenHost.because(
            "without an API key the service answers no request that came through a proxy; \
             run `relabel keys create TENANT`, or add the proxy's host to server.allowed_hosts",
        ));
    }
    let Some(origin) = headers.get(ORIGIN) else { return Ok(()) };
    let origin = Uri::try_from(origin.as_bytes()).ok().filter(|origin| origin.scheme().is_some());
    match origin.as_ref().and_then(Uri::authority) {
        Some(origin) if *origin == host || is_allowed(origin) => Ok(()),
        _ => Err(Code::ForbiddenOrigin.because("without an API key the service answers no page but its own")),
    }
}

fn is_loopback(host: &str) -> bool {
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    host.eq_ignore_ascii_case("localhost") || address.is_ok_and(|address| address.is_loopback())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(host: &str, origin: Option<&str>) -> Option<&'static str> {
        let mut headers = HeaderMap::from_iter([(HOST, host.parse().unwrap())]);
        headers.extend(origin.map(|origin| (ORIGIN, origin.parse().unwrap())));
        check_site(&headers, &["labels.test".to_owned()]).err().map(|problem| problem.code)
    }

    #[test]
    fn only_loopback_and_allowed_hosts_are_answered() {
        for host in ["localhost", "LocalHost:8080", "127.0.0.1:8080", "[::1]:8080", "labels.test:443"] {
            assert_eq!(refusal(host, None), None, "{host}");
        }
        for host in ["other.test", "localhost.other.test", "127.0.0.1.other.test", "0.0.0.0:8080", ""] {
            assert_eq!(refusal(host, None), Some("forbidden_host"), "{host}");
        }
    }

    #[test]
    fn a_proxy_is_answered_only_once_a_host_is_allowed() {
        let mut headers = HeaderMap::from_iter([(HOST, "127.0.0.1:8080".parse().unwrap())]);
        headers.insert("x-forwarded-for", "192.0.2.1".parse().unwrap());
        assert!(check_site(&headers, &[]).is_err() && check_site(&headers, &["labels.test".to_owned()]).is_ok());
    }

    #[test]
    fn only_the_services_own_page_is_answered() {
        assert_eq!(refusal("localhost:8080", Some("http://localhost:8080")), None);
        assert_eq!(refusal("localhost:8080", Some("https://labels.test")), None);
        for origin in ["null", "http://localhost:3000", "https://other.test", "localhost:8080"] {
            assert_eq!(refusal("localhost:8080", Some(origin)), Some("forbidden_origin"), "{origin}");
        }
    }
}
