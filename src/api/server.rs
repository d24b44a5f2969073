//! The service's life: start, accept connections, and stop without dropping a request or a job.

use std::io;
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::serve::Listener;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::connection::{self, Timeouts};
use super::series::{self, METRICS};
use super::{Service, router, spec};
use crate::jobs::{self, Jobs};
use crate::settings::Settings;

/// Timings pile up in the recorder until they are folded into buckets, which must not wait for a scrape.
const METRICS_UPKEEP: Duration = Duration::from_secs(5);

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error(
        "refusing to listen on {0} without an API key, as anyone who reaches it could read every job; \
         run `relabel keys create TENANT` with the same --data-dir or database, or listen on 127.0.0.1"
    )]
    Unprotected(SocketAddr),
    #[error("cannot listen on {0}: {1}; choose another address with --listen")]
    Listen(SocketAddr, io::Error),
    #[error(transparent)]
    Jobs(#[from] jobs::Error),
}

/// A service that has its store and its port, and has not begun to answer.
pub struct Server {
    listener: TcpListener,
    address: SocketAddr,
    service: Arc<Service>,
}

impl Server {
    pub async fn bind(settings: Settings) -> Result<Self, StartError> {
        // Before anything records a metric.
        std::sync::LazyLock::force(&METRICS);
        series::declare_requests(&spec::DOCUMENT);
        let wanted = settings.server.listen;
        let jobs = Jobs::open(&settings).await?;
        if !wanted.ip().is_loopback() && !jobs.keys().required().await? {
            return Err(StartError::Unprotected(wanted));
        }
        let listener = TcpListener::bind(wanted).await.map_err(|error| StartError::Listen(wanted, error))?;
        let address = listener.local_addr().map_err(|error| StartError::Listen(wanted, error))?;
        Ok(Self { listener, address, service: Arc::new(Service { jobs, settings }) })
    }

    /// Where it listens, with the port that the system chose if the settings left that open.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Serves until `stop`, then gives requests and jobs `server.shutdown_timeout` to end.
    pub async fn run(mut self, stop: impl Future<Output = ()>) {
        let (jobs, settings) = (&self.service.jobs, &self.service.settings.server);
        let timeouts = Timeouts { header: settings.header_timeout, body: settings.body_timeout };
        let router = router::router(self.service.clone());
        let (connections, stopping) = (TaskTracker::new(), CancellationToken::new());
        let (mut stop, mut upkeep) = (pin!(stop), tokio::time::interval(METRICS_UPKEEP));
        jobs.start();
        tracing::info!(role = %settings.role, "listening on http://{}", self.address);
        loop {
            tokio::select! {
                // This `accept` outlasts passing errors, such as having no file descriptor left.
                (socket, _) = Listener::accept(&mut self.listener) => {
                    connections.spawn(connection::serve(socket, router.clone(), timeouts, stopping.child_token()));
                }
                _ = upkeep.tick() => METRICS.run_upkeep(),
                () = &mut stop => break,
            }
        }

        tracing::info!("stopping");
        drop(self.listener);
        stopping.cancel();
        connections.close();
        let (drained, _) =
            tokio::join!(tokio::time::timeout(settings.shutdown_timeout, connections.wait()), jobs.shutdown());
        if drained.is_err() {
            tracing::warn!(connections = connections.len(), "stopped before every request was answered");
        }
    }
}
