//! The files of a sentence-transformers model, and what its small ones say about it.

use std::collections::BTreeMap;
use std::fmt::Display;

use safetensors::SafeTensors;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Map, Value};
use xxhash_rust::xxh3::xxh3_64_with_seed;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ModelFile {
    Config,
    Modules,
    SentenceConfig,
    Pooling,
    Prompts,
    TokenizerConfig,
    Tokenizer,
    Weights,
}

impl ModelFile {
    pub const ALL: [Self; 8] = [
        Self::Config,
        Self::Modules,
        Self::SentenceConfig,
        Self::Pooling,
        Self::Prompts,
        Self::TokenizerConfig,
        Self::Tokenizer,
        Self::Weights,
    ];

    /// A model may lack it, which is the same as having it empty.
    pub fn is_optional(self) -> bool {
        matches!(self, Self::SentenceConfig | Self::Prompts | Self::TokenizerConfig)
    }

    /// Its path in the model's folder or repository.
    pub fn path(self) -> &'static str {
        match self {
            Self::Config => "config.json",
            Self::Modules => "modules.json",
            Self::SentenceConfig => "sentence_bert_config.json",
            Self::Pooling => "1_Pooling/config.json",
            Self::Prompts => "config_sentence_transformers.json",
            Self::TokenizerConfig => "tokenizer_config.json",
            Self::Tokenizer => "tokenizer.json",
            Self::Weights => "model.safetensors",
        }
    }

    /// Whether `bytes` are a whole file of its format, whatever it says.
    pub fn is_well_formed(self, bytes: &[u8]) -> bool {
        match self {
            Self::Weights => SafeTensors::read_metadata(bytes).is_ok(),
            _ => serde_json::from_slice::<IgnoredAny>(bytes).is_ok(),
        }
    }

    pub(super) fn invalid(self, reason: impl Display) -> InvalidModel {
        InvalidModel { file: self, reason: reason.to_string() }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{} cannot be used: {reason}", file.path())]
pub struct InvalidModel {
    pub file: ModelFile,
    pub reason: String,
}

/// The bytes of each [`ModelFile`].
pub struct ModelFiles(Vec<Vec<u8>>);

impl ModelFiles {
    pub fn read<E>(read: impl FnMut(ModelFile) -> Result<Vec<u8>, E>) -> Result<Self, E> {
        ModelFile::ALL.into_iter().map(read).collect::<Result<_, _>>().map(Self)
    }

    pub fn get(&self, file: ModelFile) -> &[u8] {
        &self.0[file as usize]
    }

    /// Refuses a model that cannot be used, as far as that shows without its tokenizer and weights.
    pub fn check_architecture(&self) -> Result<(), InvalidModel> {
        Architecture::read(self).map(drop)
    }

    /// The files that make the model what it is. Stored jobs hold a hash of them, so the list is fixed. The others only
    /// give a recipe's defaults.
    pub fn defining(&self) -> impl Iterator<Item = &[u8]> {
        let defines = |file: &ModelFile| !matches!(file, ModelFile::Prompts | ModelFile::TokenizerConfig);
        ModelFile::ALL.into_iter().filter(defines).map(|file| self.get(file))
    }

    pub(super) fn digest(&self) -> u64 {
        self.defining().fold(0, |hash, bytes| xxh3_64_with_seed(bytes, hash))
    }

    fn json<T: DeserializeOwned>(&self, file: ModelFile) -> Result<T, InvalidModel> {
        let bytes = if file.is_optional() && self.get(file).is_empty() { b"{}" } else { self.get(file) };
        serde_json::from_slice(bytes).map_err(|error| file.invalid(error))
    }
}

pub(super) struct Architecture {
    pub(super) config: Config,
    pub(super) pooling: Pooling,
    /// Whether the tokens of a prefix are pooled with the text's.
    pub(super) pools_prefix: bool,
    /// The model's default prompt, or nothing.
    pub(super) prefix: String,
    pub(super) max_seq_length: Option<usize>,
    /// Where newer models state their length.
    pub(super) model_max_length: Option<usize>,
    pub(super) lowercase: bool,
}

#[derive(Deserialize)]
pub(super) struct Config {
    hidden_act: String,
    position_embedding_type: Option<String>,
    pub(super) vocab_size: usize,
    pub(super) type_vocab_size: usize,
    pub(super) max_position_embeddings: usize,
    pub(super) hidden_size: usize,
    pub(super) intermediate_size: usize,
    pub(super) num_hidden_layers: usize,
    pub(super) num_attention_heads: usize,
    pub(super) layer_norm_eps: f32,
}

/// How the vectors of a text's tokens become one.
#[derive(Clone, Copy)]
pub(super) enum Pooling {
    Mean,
    FirstToken,
}

#[derive(Deserialize)]
struct Family {
    model_type: String,
}

#[derive(Deserialize)]
struct Module {
    r#type: String,
}

#[derive(Deserialize)]
struct SentenceConfig {
    max_seq_length: Option<usize>,
    #[serde(default)]
    do_lower_case: bool,
}

#[derive(Deserialize)]
struct TokenizerConfig {
    /// A tokenizer without a limit has 1e30.
    model_max_length: Option<f64>,
}

#[derive(Deserialize)]
struct Prompts {
    prompts: Option<BTreeMap<String, Option<String>>>,
    default_prompt_name: Option<String>,
}

impl Architecture {
    /// Refuses every model that would load but give other vectors than its authors'.
    pub(super) fn read(files: &ModelFiles) -> Result<Self, InvalidModel> {
        let Family { model_type } = files.json(ModelFile::Config)?;
        if model_type != "bert" {
            return Err(ModelFile::Config.invalid(format!("its model_type is `{model_type}`, and only `bert` is read")));
        }
        let config: Config = files.json(ModelFile::Config)?;
        if config.hidden_act != "gelu" || config.position_embedding_type.as_ref().is_some_and(|kind| kind != "absolute")
        {
            return Err(ModelFile::Config.invalid("only `gelu` activations and `absolute` positions are read"));
        }
        let widths = [config.hidden_size, config.intermediate_size];
        if widths.iter().any(|&width| width == 0 || !width.is_multiple_of(4))
            || [config.type_vocab_size, config.max_position_embeddings].contains(&0)
            || !config.hidden_size.is_multiple_of(config.num_attention_heads)
        {
            return Err(ModelFile::Config.invalid("its sizes do not fit together, or its widths are no multiples of 4"));
        }
        for Module { r#type } in files.json::<Vec<Module>>(ModelFile::Modules)? {
            if !matches!(r#type.rsplit('.').next(), Some("Transformer" | "Pooling" | "Normalize")) {
                return Err(ModelFile::Modules.invalid(format!("the module `{type}` is not supported")));
            }
        }
        let sentence: SentenceConfig = files.json(ModelFile::SentenceConfig)?;
        let TokenizerConfig { model_max_length } = files.json(ModelFile::TokenizerConfig)?;
        let Prompts { prompts, default_prompt_name } = files.json(ModelFile::Prompts)?;
        let pooling: Map<String, Value> = files.json(ModelFile::Pooling)?;
        Ok(Self {
            pooling: read_pooling(&pooling)?,
            pools_prefix: pooling.get("include_prompt").is_none_or(|included| included != false),
            prefix: default_prompt_name.and_then(|name| prompts?.remove(&name)?).unwrap_or_default(),
            max_seq_length: sentence.max_seq_length,
            model_max_length: model_max_length.map(|length| length as usize),
            lowercase: sentence.do_lower_case,
            config,
        })
    }
}

/// Models have either a flag for each mode, or the mode's name.
fn read_pooling(settings: &Map<String, Value>) -> Result<Pooling, InvalidModel> {
    let flags =
        settings.iter().filter(|&(_, set)| set == true).filter_map(|(key, _)| key.strip_prefix("pooling_mode_"));
    let modes: Vec<&str> = flags.chain(settings.get("pooling_mode").and_then(|mode| mode.as_str())).collect();
    match modes[..] {
        ["mean_tokens" | "mean"] => Ok(Pooling::Mean),
        ["cls_token" | "cls"] => Ok(Pooling::FirstToken),
        _ => Err(ModelFile::Pooling.invalid("only pooling by the mean or by the first token is supported")),
    }
}
