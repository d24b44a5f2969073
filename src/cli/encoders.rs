//! `relabel encoders`: installs and lists the sentence encoders. Also, the encoders of the other commands.

use std::io::Write;

use clap::{Args, Subcommand};

use super::Failure;
use super::progress_bar::ProgressBar;
use super::settings_flags::SettingsFlags;
use crate::encoders::{self, Encoders, Home};
use crate::features::encoder::instructions;
use crate::settings::{ModelSource, NO_ENCODER, Settings};

/// Install the models that let jobs use the meaning of texts
#[derive(Args)]
#[command(after_help = "\
Models go to ~/.cache/relabel/models, where the service and the command line both find them. With --data-dir they go
to that folder's `models`, for a service that runs as another user. The setting encoders.cache_dir wins over both.

Examples:
  relabel encoders install                  the default, for English
  relabel encoders install multilingual     for other languages
  relabel encoders list")]
pub struct Arguments {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    settings: SettingsFlags,
}

#[derive(Subcommand)]
enum Action {
    /// Download a model and check it, unless it is there and whole
    Install {
        /// One of the configured encoders [default: encoders.default of the settings]
        name: Option<String>,
    },
    /// Show the configured encoders, and where each is installed
    List,
}

pub fn run(arguments: Arguments) -> Result<(), Failure> {
    let home = if arguments.settings.names_data_dir() { Home::DataFolder } else { Home::UserCache };
    let settings = arguments.settings.load([])?;
    let encoders = Encoders::new(&settings, home);
    let Action::Install { name } = arguments.action else { return Ok(list(&settings, &encoders)?) };
    let (name, bar) = (name.unwrap_or_else(|| settings.encoders.default.clone()), ProgressBar::start());
    if name == NO_ENCODER {
        return Ok(writeln!(std::io::stdout(), "With the encoder `{NO_ENCODER}`, there is nothing to install.")?);
    }
    let folder = encoders.install(&name, &bar)?;
    bar.clear();
    Ok(writeln!(std::io::stdout(), "The encoder `{name}` is installed in {}.", folder.display())?)
}

fn list(settings: &Settings, encoders: &Encoders) -> std::io::Result<()> {
    let settings = &settings.encoders;
    let mut rows = vec![["NAME", "DEFAULT FOR", "MODEL", "INSTALLED IN"].map(String::from)];
    for (name, model) in &settings.models {
        let role = match (*name == settings.default, *name == settings.for_other_languages) {
            (true, true) => "every language",
            (true, false) => "English",
            (false, true) if settings.default != NO_ENCODER => "other languages",
            _ => "-",
        };
        let source = match &model.source {
            ModelSource::Hub { id, .. } => id.clone(),
            ModelSource::Folder(folder) => folder.display().to_string(),
        };
        let folder = encoders.folder(name).map_or("not installed".into(), |folder| folder.display().to_string());
        rows.push([name.clone(), role.into(), source, folder]);
    }
    let [names, roles, sources] = [0, 1, 2].map(|column| rows.iter().map(|row| row[column].len()).fold(0, usize::max));
    let mut out = std::io::stdout().lock();
    for [name, role, source, folder] in rows {
        writeln!(out, "{name:names$}  {role:roles$}  {source:sources$}  {folder}")?;
    }
    writeln!(out, "\nThis processor encodes with {} instructions.", instructions())
}

pub fn configured(settings: &Settings) -> Encoders {
    Encoders::new(settings, Home::UserCache)
}

impl From<encoders::Error> for Failure {
    fn from(error: encoders::Error) -> Self {
        match error {
            encoders::Error::Unknown { .. } => Self::usage(error),
            encoders::Error::Unavailable { .. } | encoders::Error::Replaced(_) => Self::runtime(error),
            encoders::Error::Adapt(_) => Self::input(error),
        }
    }
}
