//! The flags that tell a command which service it is about.

use std::path::PathBuf;

use clap::{Args, ValueHint};

use super::Failure;
use crate::settings::Settings;

#[derive(Args)]
pub struct SettingsFlags {
    /// Where jobs, results and keys are kept [default: server.data_dir of the settings]
    #[arg(long, global = true, value_name = "DIR", value_hint = ValueHint::DirPath)]
    data_dir: Option<String>,
    /// A TOML file of settings
    #[arg(long, global = true, value_name = "FILE")]
    config: Option<PathBuf>,
}

impl SettingsFlags {
    pub fn names_data_dir(&self) -> bool {
        self.data_dir.is_some()
    }

    pub fn load(self, other_flags: impl IntoIterator<Item = (&'static str, String)>) -> Result<Settings, Failure> {
        let data_dir = self.data_dir.map(|directory| ("server.data_dir", directory));
        let flags: Vec<_> = other_flags.into_iter().chain(data_dir).collect();
        Settings::load(self.config.as_deref(), &flags).map_err(Failure::usage)
    }
}
