//! A sentence encoder: the files of a sentence-transformers BERT model in, a unit vector for each text out.
//!
//! The texts of a batch lie end to end without padding, and no sum runs across two of them, so a text's vector does not
//! depend on its company or on the number of threads.

mod bert;
mod files;
mod layers;

use std::cmp::Reverse;

use ndarray::Array2;
use rayon::prelude::*;
use tokenizers::{EncodeOptions, TruncationParams};

use self::bert::Bert;
use self::files::Architecture;
pub use self::files::{InvalidModel, ModelFile, ModelFiles};
use crate::progress::{Canceled, Progress};

/// Enough to repay reading the weights, few enough that the activations stay in the processor's cache.
const BATCH_TOKENS: usize = 384;
/// After this many batches each, the threads report progress and are free to take up another job.
const BATCHES_PER_THREAD: usize = 16;
const USUAL_TOKEN_BYTES: usize = 4;
/// Text beyond this many bytes for each token that the model reads is not even tokenised.
const MOST_TOKEN_BYTES: usize = 128;

pub struct Encoder {
    tokenizer: tokenizers::Tokenizer,
    tokenizing: EncodeOptions,
    max_tokens: usize,
    lowercase: bool,
    bert: Bert,
    digest: u64,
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

impl Encoder {
    pub fn new(mut files: ModelFiles) -> Result<Self, InvalidModel> {
        let (architecture, digest) = (Architecture::read(&files)?, files.digest());
        let tokenizer = tokenizers::from_bytes(files.take(ModelFile::Tokenizer))
            .map_err(|error| ModelFile::Tokenizer.invalid(error))?;
        if tokenizer.get_vocab(true).any(|(_, token)| token as usize >= architecture.config.vocab_size) {
            return Err(ModelFile::Tokenizer.invalid("it has more tokens than the model"));
        }
        let max_tokens = architecture.max_tokens;
        Ok(Self {
            tokenizer,
            tokenizing: EncodeOptions::default().without_padding().with_truncation(TruncationParams::new(max_tokens)),
            max_tokens,
            lowercase: architecture.lowercase,
            bert: Bert::new(&architecture, files.take(ModelFile::Weights))?,
            digest,
        })
    }

    /// How many numbers a vector has.
    pub fn width(&self) -> usize {
        self.bert.width()
    }

    /// A hash of the model's files. Vectors are comparable only if they come from encoders with the same digest.
    pub fn digest(&self) -> u64 {
        self.digest
    }

    /// The memory that it takes.
    pub fn bytes(&self) -> usize {
        self.bert.bytes()
    }

    /// A row for each text: of length 1, or zero if the text is blank. `report` hears what share of the work is done.
    pub fn encode(
        &self,
        texts: &[&str],
        progress: &dyn Progress,
        report: impl Fn(f32),
    ) -> Result<Array2<f32>, EncodeError> {
        let texts: Vec<&str> = texts.iter().map(|text| self.readable_part(text)).collect();
        let mut order: Vec<usize> = (0..texts.len()).filter(|&row| !texts[row].is_empty()).collect();
        order.par_sort_unstable_by_key(|&row| (Reverse(texts[row].len()), texts[row]));
        let copies: Vec<&[usize]> = order.chunk_by(|&a, &b| texts[a] == texts[b]).collect();

        let tokens = |copies: &[usize]| (2 + texts[copies[0]].len() / USUAL_TOKEN_BYTES).min(self.max_tokens);
        let (mut batches, mut rest) = (Vec::new(), &copies[..]);
        while let Some(longest) = rest.first() {
            let batch;
            (batch, rest) = rest.split_at(BATCH_TOKENS.div_ceil(tokens(longest)).min(rest.len()));
            batches.push(batch);
        }

        let (mut vectors, mut done) = (Array2::zeros((texts.len(), self.width())), 0);
        for wave in batches.chunks(BATCHES_PER_THREAD * rayon::current_num_threads()) {
            let encode = |batch: &&[&[usize]]| self.encode_batch(batch.iter().map(|copies| texts[copies[0]]), progress);
            let encoded: Vec<Array2<f32>> = wave.par_iter().with_max_len(1).map(encode).collect::<Result<_, _>>()?;
            for (copies, vector) in
                wave.iter().copied().flatten().zip(encoded.iter().flat_map(|rows| rows.outer_iter()))
            {
                copies.iter().for_each(|&row| vectors.row_mut(row).assign(&vector));
            }
            done += wave.len();
            report(done as f32 / batches.len() as f32);
        }
        Ok(vectors)
    }

    fn readable_part<'a>(&self, text: &'a str) -> &'a str {
        let text = text.trim();
        &text[..text.floor_char_boundary(self.max_tokens * MOST_TOKEN_BYTES)]
    }

    fn encode_batch<'a>(
        &self,
        texts: impl Iterator<Item = &'a str>,
        progress: &dyn Progress,
    ) -> Result<Array2<f32>, EncodeError> {
        progress.checkpoint()?;
        let texts = texts.map(|text| if self.lowercase { text.to_lowercase() } else { text.to_owned() });
        let encodings = self.tokenizer.encode(texts.collect::<Vec<_>>(), &self.tokenizing).wait();
        // The tokenizer's own message may quote the text, which must not reach a log.
        let encodings = encodings.map_err(|_| EncodeError::Tokenizer)?;
        let sequences: Vec<&[u32]> = encodings.iter().map(tokenizers::Encoding::ids).collect();
        let vectors = self.bert.embed(&sequences, progress)?;
        if vectors.iter().all(|number| number.is_finite()) { Ok(vectors) } else { Err(EncodeError::NotFinite) }
    }
}
