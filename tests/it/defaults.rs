//! The binary and the settings that tests start from. No model, hub or token of this machine reaches them.

use std::process::Command;

use relabel::settings::{NO_ENCODER, Settings};

pub fn settings() -> Settings {
    let mut settings = Settings::default();
    settings.encoders.default = NO_ENCODER.into();
    settings
}

pub fn relabel() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_relabel"));
    for (name, _) in std::env::vars_os() {
        if ["HF_", "RELABEL_ENCODERS__"].iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
            command.env_remove(name);
        }
    }
    command.env("RELABEL_ENCODERS__DEFAULT", NO_ENCODER);
    command
}
