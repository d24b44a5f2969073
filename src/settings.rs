//! The settings: `config/default.toml`, then a file, then `RELABEL_SECTION__KEY` variables, then flags.
//!
//! The defaults, and what each setting means, have one home: `config/default.toml`.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::net::SocketAddr;
use std::num::{NonZeroU32, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use bytesize::ByteSize;
use clap::ValueEnum;
use config::{Config, Environment, File, FileFormat};
use ipnet::IpNet;
use jiff::{Span, SpanRelativeTo};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use url::Url;

use crate::batch::Limits;
pub use crate::features::encoder::NO_ENCODER;
use crate::features::encoder::{Precision, Recipe};

const HUGGING_FACE: &str = "https://huggingface.co";
const DEFAULTS: &str = include_str!("../config/default.toml");

#[derive(Debug, thiserror::Error)]
#[error("bad settings: {0}")]
pub struct Error(String);

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    pub server: Server,
    pub log: Log,
    pub database: Database,
    pub storage: Storage,
    pub jobs: Jobs,
    pub webhooks: Webhooks,
    pub encoders: Encoders,
    pub limits: Limits,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Server {
    pub listen: SocketAddr,
    pub data_dir: PathBuf,
    pub role: Role,
    #[serde(deserialize_with = "list")]
    pub allowed_hosts: Vec<String>,
    #[serde(deserialize_with = "duration")]
    pub header_timeout: Duration,
    #[serde(deserialize_with = "duration")]
    pub body_timeout: Duration,
    #[serde(deserialize_with = "duration")]
    pub shutdown_timeout: Duration,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// Answer requests and run jobs
    All,
    /// Answer requests
    Api,
    /// Run jobs and send webhooks
    Worker,
}

impl Display for Role {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.to_possible_value().expect("no role is hidden").get_name())
    }
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Log {
    pub format: LogFormat,
    pub filter: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LogFormat {
    Auto,
    Text,
    Json,
}

/// Not `Debug`: the URL holds a password.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Database {
    pub url: Option<String>,
    pub max_connections: NonZeroU32,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Storage {
    pub url: Option<String>,
    pub reserved_space: ByteSize,
    pub quota: ByteSize,
    #[serde(default)]
    pub tenant_quotas: BTreeMap<String, ByteSize>,
    #[serde(deserialize_with = "duration")]
    pub grace: Duration,
    #[serde(deserialize_with = "duration")]
    pub timeout: Duration,
}

impl Storage {
    pub fn quota_of(&self, tenant: &str) -> u64 {
        self.tenant_quotas.get(tenant).unwrap_or(&self.quota).as_u64()
    }
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Jobs {
    pub concurrency: NonZeroUsize,
    pub small_concurrency: NonZeroUsize,
    pub small_memory: ByteSize,
    pub memory: Option<ByteSize>,
    #[serde(deserialize_with = "duration")]
    pub admission_timeout: Duration,
    pub max_queued: u32,
    pub max_queued_per_tenant: u32,
    pub max_attempts: NonZeroU32,
    #[serde(deserialize_with = "duration")]
    pub lease: Duration,
    #[serde(deserialize_with = "duration")]
    pub shutdown_grace: Duration,
    #[serde(deserialize_with = "duration")]
    pub storage_patience: Duration,
    #[serde(default, deserialize_with = "optional_duration")]
    pub retention: Option<Duration>,
    pub cache: ByteSize,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Webhooks {
    #[serde(deserialize_with = "list")]
    pub allowed_networks: Vec<IpNet>,
    #[serde(deserialize_with = "duration")]
    pub timeout: Duration,
    #[serde(deserialize_with = "durations")]
    pub retry_delays: Vec<Duration>,
    #[serde(deserialize_with = "duration")]
    pub secret_overlap: Duration,
}

/// Not `Debug`: it may hold a password or a token.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Encoders {
    #[serde(deserialize_with = "url")]
    pub hub_url: Url,
    pub hub_token: Option<String>,
    pub offline: bool,
    pub cache_dir: Option<PathBuf>,
    /// Where this user's models are, as the environment says.
    #[serde(skip)]
    pub user_cache: Option<PathBuf>,
    pub default: String,
    pub for_other_languages: String,
    pub token_budget: NonZeroUsize,
    pub models: BTreeMap<String, EncoderModel>,
}

impl Encoders {
    fn check(&self) -> Result<(), String> {
        if self.models.contains_key(NO_ENCODER) {
            return Err(format!("encoders.models.{NO_ENCODER} needs another name, as this one stands for no encoder"));
        }
        let defaults = [("default", &self.default), ("for_other_languages", &self.for_other_languages)];
        match defaults.iter().find(|(_, name)| *name != NO_ENCODER && !self.models.contains_key(*name)) {
            Some((key, name)) => {
                Err(format!("encoders.{key} is {name:?}, which is neither in encoders.models nor \"none\""))
            }
            None => Ok(()),
        }
    }
}

#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "WrittenModel")]
pub struct EncoderModel {
    pub source: ModelSource,
    pub recipe: Recipe,
    pub memory: ByteSize,
}

#[derive(Debug, Clone)]
pub enum ModelSource {
    Folder(PathBuf),
    Hub { id: String, revision: Option<String> },
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenModel {
    folder: Option<PathBuf>,
    hub: Option<String>,
    revision: Option<String>,
    prefix: Option<String>,
    max_tokens: Option<usize>,
    #[serde(default)]
    precision: Precision,
    memory: Option<ByteSize>,
}

impl TryFrom<WrittenModel> for EncoderModel {
    type Error = &'static str;

    fn try_from(model: WrittenModel) -> Result<Self, Self::Error> {
        let hub = model.hub.map(|id| ModelSource::Hub { id, revision: model.revision });
        let source = model.folder.map(ModelSource::Folder).or(hub).ok_or("an encoder needs a `hub` or a `folder`")?;
        if model.max_tokens.is_some_and(|tokens| tokens < 8) {
            return Err("an encoder's `max_tokens` must be 8 or more, to leave room for the text");
        }
        let recipe = Recipe { prefix: model.prefix, max_tokens: model.max_tokens, precision: model.precision };
        Ok(Self { source, recipe, memory: model.memory.unwrap_or(ByteSize::gib(1)) })
    }
}

impl Settings {
    /// `flags` are pairs such as `("server.listen", "127.0.0.1:9000")`.
    pub fn load(file: Option<&Path>, flags: &[(&str, String)]) -> Result<Self, Error> {
        let variables =
            std::env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
        let mut settings = Self::layered(file, variables, flags).map_err(|error| Error(error.to_string()))?;
        let stated = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
        let cache = stated.or_else(|| Some(std::env::home_dir()?.join(".cache")));
        settings.encoders.user_cache = cache.map(|cache| cache.join("relabel/models"));
        Ok(settings)
    }

    fn layered(
        file: Option<&Path>,
        variables: impl IntoIterator<Item = (String, String)>,
        flags: &[(&str, String)],
    ) -> Result<Self, config::ConfigError> {
        let variables: BTreeMap<_, _> = variables.into_iter().filter(|(_, value)| !value.is_empty()).collect();
        // Hugging Face's own variables give the defaults of the settings that mean the same.
        let endpoint = variables.get("HF_ENDPOINT").map_or(HUGGING_FACE, String::as_str).to_owned();
        let is_set = |value: &String| ["1", "on", "yes", "true"].contains(&value.to_lowercase().as_str());
        let (offline, token) =
            (variables.get("HF_HUB_OFFLINE").is_some_and(is_set), variables.get("HF_TOKEN").cloned());
        let layers =
            Config::builder().set_default("encoders.hub_url", &*endpoint)?.set_default("encoders.offline", offline)?;
        let mut layers = layers.add_source(File::from_str(DEFAULTS, FileFormat::Toml));
        if let Some(file) = file {
            layers = layers.add_source(File::from(file).format(FileFormat::Toml));
        }
        // Other variables share the prefix, such as the RELABEL_PORT that Kubernetes sets for a service.
        let variables = variables.into_iter().filter(|(name, _)| name.contains("__")).collect();
        let environment = Environment::with_prefix("RELABEL").prefix_separator("_").separator("__");
        layers = layers.add_source(environment.source(Some(variables)));
        for (key, value) in flags {
            layers = layers.set_override(key, value.as_str())?;
        }
        let mut settings: Self = layers.build()?.try_deserialize()?;
        let encoders = &mut settings.encoders;
        encoders.check().map_err(config::ConfigError::Message)?;
        // That token is for that hub, and must not go to another.
        if Url::parse(&endpoint).is_ok_and(|endpoint| endpoint.origin() == encoders.hub_url.origin()) {
            encoders.hub_token = encoders.hub_token.take().or(token);
        }
        Ok(settings)
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self::layered(None, [], &[]).expect("config/default.toml is complete")
    }
}

/// A duration as the settings write it.
struct Written(Duration);

impl FromStr for Written {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let signed = text.parse::<Span>().and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()));
        match signed {
            Ok(signed) if signed.is_positive() => Ok(Self(signed.unsigned_abs())),
            _ => Err(format!("{text:?} is not a duration above zero, such as \"500ms\", \"30s\", \"5m\" or \"30d\"")),
        }
    }
}

fn duration<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
    String::deserialize(deserializer)?.parse().map(|Written(duration)| duration).map_err(D::Error::custom)
}

fn optional_duration<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Duration>, D::Error> {
    duration(deserializer).map(Some)
}

fn durations<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Duration>, D::Error> {
    Ok(list(deserializer)?.into_iter().map(|Written(duration)| duration).collect())
}

fn url<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Url, D::Error> {
    String::deserialize(deserializer)?.parse().map_err(D::Error::custom)
}

/// A TOML list, or a variable's items between commas.
fn list<'de, D: Deserializer<'de>, T: FromStr<Err: Display>>(deserializer: D) -> Result<Vec<T>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a list of strings")]
    enum List {
        Items(Vec<String>),
        Joined(String),
    }
    let items = match List::deserialize(deserializer)? {
        List::Items(items) => items,
        List::Joined(text) => text.split(',').map(str::to_owned).collect(),
    };
    items.iter().map(|item| item.trim().parse().map_err(D::Error::custom)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn load(file: &str, variables: &[(&str, &str)], flags: &[(&str, String)]) -> Result<Settings, String> {
        let path = tempfile::NamedTempFile::new().unwrap().into_temp_path();
        std::fs::write(&path, file).unwrap();
        let variables = variables.iter().map(|&(name, value)| (name.to_owned(), value.to_owned()));
        Settings::layered(Some(&path), variables, flags).map_err(|error| error.to_string())
    }

    #[test]
    fn flags_beat_variables_which_beat_the_file() {
        let file = "[jobs]\nmax_queued = 1\nmax_attempts = 7\nretention = '30d'\n[server]\nrole = 'api'";
        let variables = [("RELABEL_JOBS__MAX_QUEUED", "2"), ("RELABEL_SERVER__ROLE", "all"), ("RELABEL_PORT", "x")];
        let settings = load(file, &variables, &[("server.role", Role::Worker.to_string())]).unwrap();
        assert_eq!((settings.jobs.max_attempts.get(), settings.jobs.max_queued), (7, 2));
        assert_eq!(settings.server.role, Role::Worker);
        assert_eq!(settings.jobs.retention, Some(Duration::from_hours(30 * 24)));
    }

    #[test]
    fn variables_carry_lists_and_sizes() {
        let variables =
            [("RELABEL_WEBHOOKS__ALLOWED_NETWORKS", "10.0.0.0/8, ::1/128"), ("RELABEL_JOBS__MEMORY", "2 GiB")];
        let settings = load("", &variables, &[]).unwrap();
        assert_eq!(settings.webhooks.allowed_networks.len(), 2);
        assert_eq!(settings.jobs.memory, Some(ByteSize::gib(2)));
    }

    #[test]
    fn a_tenants_quota_is_found_under_any_name_that_a_tenant_can_have() {
        let storage = load("[storage]\ntenant_quotas = { 'Ann@acme.test' = '2 KiB' }", &[], &[]).unwrap().storage;
        assert_eq!([storage.quota_of("Ann@acme.test"), storage.quota_of("other")], [2048, 100 << 30]);
    }

    #[test]
    fn hugging_faces_variables_hold_unless_a_setting_says_otherwise() {
        let variables = [("HF_ENDPOINT", "https://hub.test"), ("HF_TOKEN", "secret"), ("HF_HUB_OFFLINE", "YES")];
        let hub = |file| {
            let encoders = load(file, &variables, &[]).unwrap().encoders;
            (encoders.hub_url.to_string(), encoders.hub_token, encoders.offline)
        };
        assert_eq!(hub(""), ("https://hub.test/".into(), Some("secret".into()), true));
        let file = "[encoders]\nhub_url = 'https://other.test'\noffline = false";
        assert_eq!(hub(file), ("https://other.test/".into(), None, false));
    }

    #[test]
    fn a_mistake_is_named() {
        for (variable, value, named) in [
            ("RELABEL_JOBS__RETENSION", "1d", "retension"),
            ("RELABEL_JOBS__RETENTION", "0s", "jobs.retention"),
            ("RELABEL_ENCODERS__DEFAULT", "e6", "encoders.default"),
            ("RELABEL_ENCODERS__MODELS__E5__MAX_TOKENS", "2", "max_tokens"),
            ("RELABEL_JOBS__LEASE", "30", "jobs.lease"),
            ("RELABEL_JOBS__CONCURRENCY", "0", "jobs.concurrency"),
        ] {
            let error = load("", &[(variable, value)], &[]).err().unwrap();
            assert!(error.contains(named), "{error}");
        }
    }
}
