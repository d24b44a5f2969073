//! A sentence encoder: the files of a sentence-transformers BERT model in, a unit vector for each text out.
//!
//! Texts lie end to end without padding, and no sum or scale covers two of them, so a text's vector does not depend on
//! its company or on the number of threads.

mod attention;
mod bert;
mod dot;
mod files;
mod lanes;
mod linear;
mod norm;
mod packs;

use std::cell::RefCell;

use ndarray::Array2;
use rayon::prelude::*;
use thread_local::ThreadLocal;
use tokenizers::{EncodeOptions, TruncationParams};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use self::bert::{Bert, Threads, Workspace};
use self::files::Architecture;
pub use self::files::{InvalidModel, ModelFile, ModelFiles};
pub use self::linear::Precision;
use crate::progress::{Canceled, Progress};

/// What options and settings say instead of an encoder's name, to do without one.
pub const NO_ENCODER: &str = "none";

/// After this many packs each, the threads report progress and are free to take up other work.
const PACKS_PER_THREAD: usize = 64;
/// Text beyond this many bytes for each token that the model reads is not even tokenised.
const MOST_TOKEN_BYTES: usize = 128;

/// How a model is used. What is left out is as the model's own files say.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Recipe {
    /// Put before every text.
    pub prefix: Option<String>,
    pub max_tokens: Option<usize>,
    pub precision: Precision,
}

pub struct Encoder {
    tokenizer: tokenizers::Tokenizer,
    tokenizing: EncodeOptions,
    prefix: String,
    max_tokens: usize,
    lowercase: bool,
    bert: Bert,
    digest: u64,
    /// The digest and the recipe that release 0.1.0 had for these files.
    first_release: (u64, Recipe),
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum EncodeError {
    #[error(transparent)]
    Canceled(#[from] Canceled),
    #[error("the encoder's tokenizer cannot read one of the texts")]
    Tokenizer,
    #[error("the encoder gave numbers that are not finite, so its weights are damaged")]
    NotFinite,
}

/// The instructions that multiply 8-bit numbers on this processor.
pub fn instructions() -> &'static str {
    dot::Kernel::best().name
}

impl Encoder {
    pub fn new(files: &ModelFiles, recipe: &Recipe) -> Result<Self, InvalidModel> {
        let architecture = Architecture::read(files)?;
        let prefix = recipe.prefix.clone().unwrap_or_else(|| architecture.prefix.clone());
        if !prefix.is_empty() && !architecture.pools_prefix {
            return Err(ModelFile::Pooling.invalid("pooling that leaves out a prefix is not supported"));
        }
        let positions = architecture.config.max_position_embeddings;
        let stated = recipe.max_tokens.or(architecture.max_seq_length).or(architecture.model_max_length);
        let max_tokens = stated.unwrap_or(positions).clamp(1, positions);
        let ((tokenizer, files_digest), bert) = rayon::join(
            || (tokenizers::from_bytes(files.get(ModelFile::Tokenizer)), files.digest()),
            || Bert::new(&architecture, files.get(ModelFile::Weights), recipe.precision),
        );
        let tokenizer = tokenizer.map_err(|error| ModelFile::Tokenizer.invalid(error))?;
        if tokenizer.get_vocab(true).any(|(_, token)| token as usize >= architecture.config.vocab_size) {
            return Err(ModelFile::Tokenizer.invalid("it has more tokens than the model"));
        }
        let bits = if recipe.precision == Precision::Int8 { 8 } else { 32 };
        let first_recipe = Recipe {
            prefix: Some(String::new()),
            max_tokens: Some(architecture.max_seq_length.unwrap_or(positions)),
            precision: Precision::Float32,
        };
        Ok(Self {
            tokenizer,
            tokenizing: EncodeOptions::default().without_padding().with_truncation(TruncationParams::new(max_tokens)),
            digest: xxh3_64_with_seed(format!("{bits} {max_tokens} {prefix}").as_bytes(), files_digest),
            first_release: (files_digest, first_recipe),
            prefix,
            max_tokens,
            lowercase: architecture.lowercase,
            bert: bert?,
        })
    }

    /// How many numbers a vector has.
    pub fn width(&self) -> usize {
        self.bert.width()
    }

    /// A hash of the model's files and its recipe. Only vectors from encoders with the same digest are comparable.
    pub fn digest(&self) -> u64 {
        self.digest
    }

    /// How these files give the vectors of a job of release 0.1.0 that has this digest, if they do.
    pub fn first_release_recipe(&self, digest: u64) -> Option<&Recipe> {
        (self.first_release.0 == digest).then_some(&self.first_release.1)
    }

    /// The most tokens that it reads of a text.
    pub fn max_tokens(&self) -> usize {
        self.max_tokens
    }

    /// The memory that it takes.
    pub fn bytes(&self) -> usize {
        self.bert.bytes()
    }

    /// What the model reads of a text: nothing, if it is blank.
    pub fn tokens(&self, text: &str) -> Result<Vec<u32>, EncodeError> {
        let text = match text.trim() {
            "" => return Ok(Vec::new()),
            text => [&self.prefix, &text[..text.floor_char_boundary(self.max_tokens * MOST_TOKEN_BYTES)]].concat(),
        };
        let text = if self.lowercase { text.to_lowercase() } else { text };
        // The tokenizer's own message may quote the text, which must not reach a log.
        let encodings = self.tokenizer.encode(text, &self.tokenizing).wait().map_err(|_| EncodeError::Tokenizer)?;
        Ok(encodings.iter().flat_map(tokenizers::Encoding::ids).take(self.max_tokens).copied().collect())
    }

    /// A row for each text: of length 1, or zero if the text is blank. `report` hears what share of the work is done.
    pub fn encode(
        &self,
        texts: &[&str],
        progress: &dyn Progress,
        report: impl Fn(f32),
    ) -> Result<Array2<f32>, EncodeError> {
        let mut order: Vec<usize> = (0..texts.len()).collect();
        order.par_sort_unstable_by_key(|&row| texts[row]);
        let copies: Vec<&[usize]> = order.chunk_by(|&a, &b| texts[a] == texts[b]).collect();
        let tokens = |copies: &&[usize]| {
            progress.checkpoint()?;
            self.tokens(texts[copies[0]])
        };
        let sequences: Vec<Vec<u32>> = copies.par_iter().map(tokens).collect::<Result<_, _>>()?;
        let (lengths, threads) = (sequences.iter().map(Vec::len).collect::<Vec<_>>(), rayon::current_num_threads());

        let packs = packs::pack(&lengths, threads);
        let each = if packs.len() == 1 && threads > 1 { Threads::All } else { Threads::One };
        let workspaces = ThreadLocal::<RefCell<Workspace>>::new();
        let embed = |pack: &Vec<usize>| {
            let sequences: Vec<&[u32]> = pack.iter().map(|&text| &sequences[text][..]).collect();
            let vectors = self.bert.embed(&sequences, &mut workspaces.get_or_default().borrow_mut(), each, progress)?;
            if vectors.iter().all(|number| number.is_finite()) { Ok(vectors) } else { Err(EncodeError::NotFinite) }
        };
        let (mut vectors, mut done) = (Array2::zeros((texts.len(), self.width())), 0);
        let total: usize = lengths.iter().sum();
        for wave in packs.chunks(PACKS_PER_THREAD * threads) {
            let encoded: Vec<Array2<f32>> = wave.par_iter().with_max_len(1).map(embed).collect::<Result<_, _>>()?;
            for (&text, vector) in wave.iter().flatten().zip(encoded.iter().flat_map(|rows| rows.outer_iter())) {
                copies[text].iter().for_each(|&row| vectors.row_mut(row).assign(&vector));
                done += lengths[text];
            }
            report(done as f32 / total as f32);
        }
        Ok(vectors)
    }
}
