//! The encoders of a command that runs a job without a server.

use std::path::PathBuf;

use super::Failure;
use crate::encoders::{self, Encoders};
use crate::settings::Settings;

/// Models are kept in the user's cache, so that every working directory shares them.
pub fn configured(settings: &Settings) -> Encoders {
    let stated = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let cache = stated.or_else(|| Some(std::env::home_dir()?.join(".cache")));
    let own = cache.map_or_else(|| settings.server.data_dir.clone(), |cache| cache.join("relabel"));
    Encoders::new(&settings.encoders, &own.join("models"))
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
