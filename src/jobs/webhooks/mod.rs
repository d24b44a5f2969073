//! Sending the outbox's events, at least once each, as Standard Webhooks.

mod guard;
mod signature;

use std::error::Error as _;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use reqwest::header::CONTENT_TYPE;
use reqwest::redirect::Policy;
use reqwest::{Client, StatusCode};
use tokio::sync::{OnceCell, Semaphore};

use self::guard::Guard;
pub(super) use self::signature::new_secret;
use super::dispatch::AFTER_FAILURE;
use super::{Jobs, POLL};
use crate::settings;
use crate::store::{self, DueEvent, Verdict};

/// Enough that some slow receivers do not hold up the others.
const IN_FLIGHT: usize = 64;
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

    async fn deliver(&self, event: &DueEvent, secret: &str) -> Verdict {
        let error = match self.post(event, secret).await {
            Ok(status) if status.is_success() => return Verdict::Delivered,
            Ok(StatusCode::GONE) => return Verdict::Failed { error: "the receiver answered 410 Gone".into() },
            Ok(status) => format!("the receiver answered {status}"),
            Err(error) => error,
        };
        match self.retry_delays.get(event.attempts as usize - 1) {
            Some(delay) => Verdict::Retry { after: delay.mul_f64(1.0 + JITTER * rand::random::<f64>()), error },
            None => Verdict::Failed { error },
        }
    }

    async fn post(&self, event: &DueEvent, secret: &str) -> Result<StatusCode, String> {
        // An address in the URL never meets the resolver, and the settings may have changed since the submit.
        let url = self.guard.check_url(&event.url).map_err(|error| error.to_string())?;
        let timestamp = Timestamp::now().as_second();
        let request = (self.client.get_or_try_init(|| self.build_client()).await?.post(url))
            .header(CONTENT_TYPE, "application/json")
            .header("webhook-id", &event.id)
            .header("webhook-timestamp", timestamp)
            .header("webhook-signature", signature::sign(secret, &event.id, timestamp, &event.payload))
            .body(event.payload.clone());
        Ok(request.send().await.map_err(|error| root_cause(&error))?.status())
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

/// The innermost error says what happened, and leaves out the URL, which may hold a token.
fn root_cause(error: &reqwest::Error) -> String {
    let causes = std::iter::successors(error.source(), |&cause| cause.source());
    causes.last().map_or_else(|| "the request failed".into(), ToString::to_string)
}

impl Jobs {
    pub(super) async fn send_webhooks(self) {
        let permits = Arc::new(Semaphore::new(IN_FLIGHT));
        while let Some(permit) = self.closing.run_until_cancelled(permits.clone().acquire_owned()).await {
            let pause = match self.database.take_event(self.webhooks.timeout + HOLD_MARGIN).await {
                Ok(Some(event)) => {
                    let jobs = self.clone();
                    self.tasks.spawn(async move {
                        if let Err(error) = jobs.send(&event).await {
                            tracing::warn!(%error, job = event.job, "cannot record a webhook; it will be sent again");
                        }
                        drop(permit);
                    });
                    continue;
                }
                Ok(None) => POLL,
                Err(error) => {
                    tracing::warn!(%error, "cannot read the outbox");
                    AFTER_FAILURE
                }
            };
            self.closing.run_until_cancelled(tokio::time::timeout(pause, self.webhook_due.notified())).await;
        }
    }

    async fn send(&self, event: &DueEvent) -> store::Result<()> {
        let secret = self.database.webhook_secret(&event.tenant, &new_secret()).await?;
        let verdict = self.webhooks.deliver(event, &secret).await;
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
