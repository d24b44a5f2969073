//! `relabel keys`.

use std::io::{self, Write};

use clap::{Args, Subcommand};

use super::Failure;
use super::settings_flags::SettingsFlags;
use crate::jobs::{self, DEFAULT_TENANT, Keys};
use crate::settings::Settings;

/// Create, list and revoke API keys
///
/// Once a key has been made, every /v1 route needs one. A running service needs no restart.
#[derive(Args)]
pub struct Arguments {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    settings: SettingsFlags,
}

#[derive(Subcommand)]
enum Action {
    /// Make a key and print it; it is stored hashed, and cannot be shown again
    Create {
        /// Whose jobs the key reaches; the jobs made before any key belong to `default`
        tenant: String,
    },
    /// List the keys, without their secrets
    List,
    /// Stop a key from working; its tenant's jobs stay
    Revoke {
        /// The key's id, from `relabel keys list`
        id: String,
    },
    /// Print the secret that signs a tenant's webhooks
    WebhookSecret {
        #[arg(default_value = DEFAULT_TENANT)]
        tenant: String,
        /// Replace it first; for `webhooks.secret_overlap`, the old one signs too
        #[arg(long)]
        rotate: bool,
    },
}

pub fn run(arguments: Arguments) -> Result<(), Failure> {
    let settings = arguments.settings.load([])?;
    tokio::runtime::Runtime::new()?
        .block_on(async { act(&Keys::open(&settings).await?, &settings, arguments.action).await })
}

async fn act(keys: &Keys, settings: &Settings, action: Action) -> Result<(), Failure> {
    let mut output = io::stdout();
    match action {
        Action::Create { tenant } => {
            let is_first = !keys.required().await?;
            let key = keys.create(&tenant).await?;
            writeln!(output, "{}", key.secret)?;
            say!("Made the key {} for {tenant}. Keep it now: it cannot be shown again.", key.id);
            if is_first && tenant != DEFAULT_TENANT {
                say!(
                    "Every request needs a key from now on, and this one shows no earlier job. Those belong to the \
                     tenant {DEFAULT_TENANT}: run `relabel keys create {DEFAULT_TENANT}` to see them."
                );
            }
        }
        Action::List => {
            let keys = keys.list().await?;
            let id_width = keys.iter().map(|key| key.id.len()).fold(2, usize::max);
            writeln!(output, "{:id_width$}  {:20}  {:20}  TENANT", "ID", "CREATED", "REVOKED")?;
            for key in keys {
                let revoked = key.revoked_at.map_or_else(|| "-".to_owned(), |time| format!("{time:.0}"));
                writeln!(output, "{:id_width$}  {:.0}  {revoked:20}  {}", key.id, key.created_at, key.tenant)?;
            }
        }
        Action::Revoke { id } => {
            if !keys.revoke(&id).await? {
                return Err(Failure::usage("no working key has this id; `relabel keys list` shows them"));
            }
            say!("Revoked the key {id}.");
        }
        Action::WebhookSecret { tenant, rotate: true } => {
            let overlap = settings.webhooks.secret_overlap;
            writeln!(output, "{}", keys.rotate_webhook_secret(&tenant, overlap).await?)?;
            say!("Until {:.0}, webhooks carry the old secret's signature too.", jiff::Timestamp::now() + overlap);
        }
        Action::WebhookSecret { tenant, rotate: false } => writeln!(output, "{}", keys.webhook_secret(&tenant).await?)?,
    }
    Ok(())
}

impl From<jobs::Error> for Failure {
    fn from(error: jobs::Error) -> Self {
        match error {
            jobs::Error::InvalidTenant(_) => Self::usage(error),
            jobs::Error::Unavailable(cause) => Self::runtime(format!("cannot reach the store: {cause}")),
            _ => Self::runtime(error),
        }
    }
}
