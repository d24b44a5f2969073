//! Sending the outbox's events, at least once each, as Standard Webhooks.

mod guard;
mod signature;

use std::error::Error as _;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use jiff::Timestamp;
use rand::seq::SliceRandom;
use reqwest::header::{CONTENT_TYPE, RETRY_AFTER};
use reqwest::redirect::Policy;
use reqwest::{Client, Response, StatusCode};
use tokio::sync::OnceCell;

use self::guard::Guard;
pub(super) use self::signature::new_secret;
use super::admission::Places;
use super::dispatch::AFTER_FAILURE;
use super::{Jobs, POLL};
use crate::settings;
use crate::store::{self, DueEvent, Lane, Verdict};

/// A tenant's slow receivers hold up only its own webhooks, and only once they have this many.
const IN_FLIGHT_PER_TENANT: usize = 64;
const IN_FLIGHT: usize = 4 * IN_FLIGHT_PER_TENANT;
/// The longest pause that a receiver can ask for.
const LONGEST_RETRY_AFTER: Duration = Duration::from_hours(24);
/// An event stays with its sender this much longer than the request may take.
const HOLD_MARGIN: Duration = Duration::from_secs(2);
/// Each pause is stretched by up to this share, so that a receiver that comes back is not hit by all at once.
const JITTER: f64 = 0.1;

pub(super) struct Sender {
    pub guard: Guard,
    timeout: Duration,
    retry_delays: Vec<Duration>,
    /// Built on first use: it loads the system's certificates.
    client: OnceCell<Client>,
}

impl Sender {
    pub fn new(settings: &settings::Webhooks) -> Self {
        Self {
            guard: Guard::new(&settings.allowed_networks),
            timeout: settings.timeout,
            retry_delays: settings.retry_delays.clone(),
            client: OnceCell::new(),
        }
    }

    async fn deliver(&self, event: &DueEvent, secrets: &[String]) -> Verdict {
        let (error, asked) = match self.post(event, secrets).await {
            Ok(answer) if answer.status().is_success() => return Verdict::Delivered,
            Ok(answer) if answer.status() == StatusCode::GONE => {
                return Verdict::Failed { error: "the receiver answered 410 Gone".into() };
            }
            Ok(answer) => (format!("the receiver answered {}", answer.status()), retry_after(&answer)),
            Err(error) => (error, None),
        };
        let Some(&delay) = self.retry_delays.get(event.attempts as usize - 1) else { return Verdict::Failed { error } };
        let delay = delay.max(asked.unwrap_or_default().min(LONGEST_RETRY_AFTER));
        Verdict::Retry { after: delay.mul_f64(1.0 + JITTER * rand::random::<f64>()), error }
    }

    async fn post(&self, event: &DueEvent, secrets: &[String]) -> Result<Response, String> {
        // An address in the URL never meets the resolver, and the settings may have changed since the submit.
        let url = self.guard.check_url(&event.url).map_err(|error| error.to_string())?;
        let timestamp = Timestamp::now().as_second();
        let sign = |secret: &String| signature::sign(secret, &event.id, timestamp, &event.payload);
        let request = (self.client.get_or_try_init(|| self.build_client()).await?.post(url))
            .header(CONTENT_TYPE, "application/json")
            .header("webhook-id", &event.id)
            .header("webhook-timestamp", timestamp)
            .header("webhook-signature", secrets.iter().map(sign).collect::<Vec<_>>().join(" "))
            .body(event.payload.clone());
        request.send().await.map_err(|error| root_cause(&error))
    }

    async fn build_client(&self) -> Result<Client, String> {
        // A redirect or a proxy would take the request past the guard.
        let builder = (Client::builder().redirect(Policy::none()).no_proxy().dns_resolver(self.guard.clone()))
            .user_agent(concat!("relabel/", env!("CARGO_PKG_VERSION")))
            .timeout(self.timeout)
            .pool_max_idle_per_host(0);
        let built = tokio::task::spawn_blocking(|| builder.build()).await.map_err(|error| error.to_string())?;
        built.map_err(|error| root_cause(&error))
    }
}

/// Seconds or a date (RFC 9110, section 10.2.3).
fn retry_after(answer: &Response) -> Option<Duration> {
    let value = answer.headers().get(RETRY_AFTER)?.to_str().ok()?.trim();
    let until_date = || httpdate::parse_http_date(value).ok()?.duration_since(SystemTime::now()).ok();
    value.parse().ok().map(Duration::from_secs).or_else(until_date)
}

/// The innermost error says what happened, and leaves out the URL, which may hold a token.
fn root_cause(error: &reqwest::Error) -> String {
    let causes = std::iter::successors(error.source(), |&cause| cause.source());
    causes.last().map_or_else(|| "the request failed".into(), ToString::to_string)
}

impl Jobs {
    pub(super) async fn send_webhooks(self) {
        let places = Places::new("webhook", Lane::Small, IN_FLIGHT, IN_FLIGHT_PER_TENANT);
        while !self.closing.is_cancelled() {
            let pause = match self.send_one_each(&places).await {
                Ok(true) => continue,
                Ok(false) => POLL,
                Err(error) => {
                    tracing::warn!(%error, "cannot read the outbox");
                    AFTER_FAILURE
                }
            };
            self.closing.run_until_cancelled(tokio::time::timeout(pause, self.webhook_due.notified())).await;
        }
    }

    /// Starts on one event of each tenant that has one due and a place for it. False if none has.
    async fn send_one_each(&self, places: &Arc<Places>) -> store::Result<bool> {
        let (mut tenants, mut any) = (self.database.tenants_with_events().await?, false);
        // If places are short, none is always first.
        tenants.shuffle(&mut rand::rng());
        for tenant in tenants {
            let Some(place) = places.try_take(&tenant.as_str().into()) else { continue };
            let Some(event) = self.database.take_event(&tenant, self.webhooks.timeout + HOLD_MARGIN).await? else {
                continue;
            };
            let jobs = self.clone();
            self.tasks.spawn(async move {
                if let Err(error) = jobs.send(&event).await {
                    tracing::warn!(%error, job = event.job, "cannot record a webhook; it will be sent again");
                }
                drop(place);
            });
            any = true;
        }
        Ok(any)
    }

    async fn send(&self, event: &DueEvent) -> store::Result<()> {
        let mut secrets = vec![self.database.webhook_secret(&event.tenant, &new_secret()).await?];
        secrets.extend(self.database.replaced_webhook_secrets(&event.tenant).await?);
        let verdict = self.webhooks.deliver(event, &secrets).await;
        let (result, error) = match &verdict {
            Verdict::Delivered => ("delivered", None),
            Verdict::Retry { error, .. } => ("retried", Some(error)),
            Verdict::Failed { error } => ("failed", Some(error)),
        };
        metrics::counter!("relabel_webhook_attempts_total", "result" => result).increment(1);
        tracing::info!(job = event.job, attempt = event.attempts, result, error, "webhook sent");
        self.database.settle_event(&event.id, &verdict).await
    }
}
