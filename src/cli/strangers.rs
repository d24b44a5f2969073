//! `relabel strangers`.

use std::io::{self, Write};

use bytesize::ByteSize;
use clap::{Args, Subcommand};

use super::Failure;
use super::settings_flags::SettingsFlags;
use crate::jobs::{Jobs, Stranger};

/// List, adopt or remove stored jobs that the database does not know
///
/// A database that was restored from a backup lacks the jobs that came after it. Their files stay until you decide.
/// A running service needs no restart.
#[derive(Args)]
pub struct Arguments {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    settings: SettingsFlags,
}

#[derive(Subcommand)]
enum Action {
    /// List them, oldest first
    List,
    /// Queue them again, each under its old id and tenant
    Adopt {
        #[command(flatten)]
        which: Which,
        /// The tenant of those that list none
        #[arg(long)]
        tenant: Option<String>,
    },
    /// Erase their files
    Remove(Which),
}

#[derive(Args)]
#[group(required = true, multiple = false)]
struct Which {
    /// Ids from `relabel strangers list`
    #[arg(value_name = "ID")]
    ids: Vec<String>,
    /// Every stranger
    #[arg(long)]
    all: bool,
}

impl Which {
    fn of(&self, mut strangers: Vec<Stranger>) -> Result<Vec<Stranger>, Failure> {
        if let Some(id) = self.ids.iter().find(|id| !strangers.iter().any(|stranger| stranger.id == **id)) {
            return Err(Failure::usage(format!("{id} is no stranger; `relabel strangers list` shows them")));
        }
        strangers.retain(|stranger| self.all || self.ids.contains(&stranger.id));
        Ok(strangers)
    }
}

pub fn run(arguments: Arguments) -> Result<(), Failure> {
    let settings = arguments.settings.load([])?;
    tokio::runtime::Runtime::new()?.block_on(async { act(&Jobs::open(&settings).await?, arguments.action).await })
}

async fn act(jobs: &Jobs, action: Action) -> Result<(), Failure> {
    let (strangers, mut output) = (jobs.strangers().await?, io::stdout());
    match action {
        Action::List => {
            writeln!(output, "{:36}  {:20}  {:>10}  TENANT", "ID", "CREATED", "SIZE")?;
            for stranger in strangers {
                let (size, tenant) = (ByteSize(stranger.bytes()).to_string(), stranger.tenant().unwrap_or("-"));
                writeln!(output, "{}  {}  {size:>10}  {tenant}", stranger.id, stranger.created_at)?;
            }
        }
        Action::Adopt { which, tenant } => {
            let mut faults = String::new();
            for stranger in which.of(strangers)? {
                match jobs.adopt(&stranger, tenant.as_deref()).await {
                    Ok(()) => writeln!(output, "adopted {}", stranger.id)?,
                    Err(error) => faults += &format!("\n  {}: {error}", stranger.id),
                }
            }
            if !faults.is_empty() {
                return Err(Failure::runtime(format!("some could not be adopted:{faults}")));
            }
        }
        Action::Remove(which) => {
            for stranger in which.of(strangers)? {
                jobs.remove_stranger(&stranger).await?;
                writeln!(output, "removed {}", stranger.id)?;
            }
        }
    }
    Ok(())
}
