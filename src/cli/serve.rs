//! `relabel serve`.

use std::io;
use std::net::{SocketAddr, ToSocketAddrs};
use std::time::Duration;

use clap::Args;
use tokio::signal::unix::{SignalKind, signal};

use super::settings_flags::SettingsFlags;
use super::{Failure, allocator, logging};
use crate::api::{Server, StartError};
use crate::settings::Role;

/// Run the HTTP service and the review page
#[derive(Args)]
#[command(after_help = "\
Settings come from the built-in defaults, then --config, then RELABEL_SECTION__KEY variables, then these flags.
RELABEL_DATABASE__URL and RELABEL_STORAGE__URL move the service to PostgreSQL and S3.")]
pub struct Arguments {
    /// Where to listen; any address but loopback needs an API key [default: 127.0.0.1:8080]
    #[arg(long, value_name = "HOST:PORT", value_parser = address)]
    listen: Option<SocketAddr>,
    /// Answer requests, run jobs, or both [default: all]
    #[arg(long)]
    role: Option<Role>,
    #[command(flatten)]
    settings: SettingsFlags,
}

pub fn run(arguments: Arguments) -> Result<(), Failure> {
    let listen = arguments.listen.map(|address| ("server.listen", address.to_string()));
    let role = arguments.role.map(|role| ("server.role", role.to_string()));
    let settings = arguments.settings.load(listen.into_iter().chain(role))?;
    let log = logging::start(&settings.log)?;
    allocator::stay_within(settings.jobs.memory_budget())?;

    let runtime = tokio::runtime::Runtime::new()?;
    let outcome = runtime.block_on(async {
        let stop = stop_signal()?;
        let server = Server::bind(settings).await.map_err(|error| match error {
            StartError::Unprotected(_) => Failure::usage(error),
            StartError::Listen(..) => Failure::runtime(error),
            StartError::Jobs(error) => error.into(),
        })?;
        server.run(stop).await;
        Ok(())
    });
    // Whatever still runs on a blocking thread has nobody waiting for it.
    runtime.shutdown_timeout(Duration::from_secs(1));
    log.finish();
    outcome
}

fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

/// Takes a name such as `localhost:8080` too, and prefers its IPv4 address, which every client tries.
fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let addresses = text.to_socket_addrs().into_iter().flatten();
    addresses.min_by_key(SocketAddr::is_ipv6).ok_or("give a host and a port, such as 127.0.0.1:8080")
}
