//! The files of a sentence-transformers model, and what its small ones say about it.

use std::fmt::Display;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_64_with_seed;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ModelFile {
    Config,
    Modules,
    SentenceConfig,
    Pooling,
    Tokenizer,
    Weights,
}

impl ModelFile {
    pub const ALL: [Self; 6] =
        [Self::Config, Self::Modules, Self::SentenceConfig, Self::Pooling, Self::Tokenizer, Self::Weights];

    /// Its path in the model's folder or repository.
    pub fn path(self) -> &'static str {
        match self {
            Self::Config => "config.json",
            Self::Modules => "modules.json",
            Self::SentenceConfig => "sentence_bert_config.json",
            Self::Pooling => "1_Pooling/config.json",
            Self::Tokenizer => "tokenizer.json",
            Self::Weights => "model.safetensors",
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

    pub(super) fn digest(&self) -> u64 {
        self.0.iter().fold(0, |hash, bytes| xxh3_64_with_seed(bytes, hash))
    }

    pub(super) fn take(&mut self, file: ModelFile) -> Vec<u8> {
        std::mem::take(&mut self.0[file as usize])
    }

    fn json<T: DeserializeOwned>(&self, file: ModelFile) -> Result<T, InvalidModel> {
        serde_json::from_slice(&self.0[file as usize]).map_err(|error| file.invalid(error))
    }
}

pub(super) struct Architecture {
    pub(super) config: Config,
    pub(super) pooling: Pooling,
    pub(super) max_tokens: usize,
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
        let sizes = [config.hidden_size, config.intermediate_size, config.type_vocab_size];
        if sizes.contains(&0) || !config.hidden_size.is_multiple_of(config.num_attention_heads) {
            return Err(ModelFile::Config.invalid("its sizes do not fit together"));
        }
        for Module { r#type } in files.json::<Vec<Module>>(ModelFile::Modules)? {
            if !matches!(r#type.rsplit('.').next(), Some("Transformer" | "Pooling" | "Normalize")) {
                return Err(ModelFile::Modules.invalid(format!("the module `{type}` is not supported")));
            }
        }
        let sentence: SentenceConfig = files.json(ModelFile::SentenceConfig)?;
        Ok(Self {
            pooling: read_pooling(files)?,
            max_tokens: sentence.max_seq_length.unwrap_or(usize::MAX).min(config.max_position_embeddings).max(1),
            lowercase: sentence.do_lower_case,
            config,
        })
    }
}

/// Models have either a flag for each mode, or the mode's name.
fn read_pooling(files: &ModelFiles) -> Result<Pooling, InvalidModel> {
    let settings: serde_json::Map<String, serde_json::Value> = files.json(ModelFile::Pooling)?;
    let flags =
        settings.iter().filter(|&(_, set)| set == true).filter_map(|(key, _)| key.strip_prefix("pooling_mode_"));
    let modes: Vec<&str> = flags.chain(settings.get("pooling_mode").and_then(|mode| mode.as_str())).collect();
    match modes[..] {
        ["mean_tokens" | "mean"] => Ok(Pooling::Mean),
        ["cls_token" | "cls"] => Ok(Pooling::FirstToken),
        _ => Err(ModelFile::Pooling.invalid("only pooling by the mean or by the first token is supported")),
    }
}
