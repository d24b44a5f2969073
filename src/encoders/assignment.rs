//! A job with its encoder: texts to vectors, and then `adapt`.

use ndarray::{Array2, ArrayView1};

use super::budget::{self, Copies, Key};
use super::choice::Choice;
use super::error::Error;
use super::shelf::{IfMissing, Shelf};
use crate::adapt::{self, Batch, Documents, Embeddings, EncoderStamp, Outcome};
use crate::batch::stored::Vectors;
use crate::features::encoder::{EncodeError, Encoder};
use crate::progress::{Progress, phase};

/// How much of a job is behind it when its texts are encoded.
const ENCODED: f32 = 0.95;
const STEP: &str = "encoding";

/// Gives the vectors that are stored for some of these texts, each with its key's position, to the last argument.
pub type Recall<'a> = dyn Fn(&EncoderStamp, &[Key], &mut dyn FnMut(usize, &[f32])) + 'a;

/// All that a job needs beside its batch.
pub struct Assignment<'a> {
    pub(super) choice: &'a Choice,
    pub(super) shelf: Option<&'a Shelf>,
    pub(super) token_budget: usize,
    pub(super) recall: &'a Recall<'a>,
}

impl Assignment<'_> {
    pub fn run(&self, batch: &Batch, progress: &dyn Progress) -> Result<Outcome, Error> {
        self.run_with(batch, progress, |embeddings, progress| adapt::run_with(batch, embeddings, progress))
    }

    /// Encodes the batch, and leaves the rest to `fit`.
    pub fn run_with(
        &self,
        batch: &Batch,
        progress: &dyn Progress,
        fit: impl FnOnce(Option<Embeddings>, &dyn Progress) -> Result<Outcome, adapt::Error>,
    ) -> Result<Outcome, Error> {
        let (Some(name), Some(shelf)) = (&self.choice.encoder, self.shelf) else {
            let mut outcome = fit(None, progress)?;
            outcome.warnings.extend(self.choice.warning.clone());
            return Ok(outcome);
        };
        let if_missing = if batch.options.encoder.is_some() { IfMissing::Download } else { IfMissing::Fail };
        let encoder = shelf.load(if_missing, progress)?;
        let texts = texts(&batch.documents);
        let keyed = budget::keyed(&texts);
        let mut chosen = budget::distinct(&keyed);
        let all = chosen.len();
        let tokens = |copies: &Copies| encoder.tokens(texts[copies.first()]).map_or(0, |tokens| tokens.len());
        let confidence = || {
            let results = adapt::run(batch, &Part { whole: progress, from: 0.0, to: 0.0 })?.results;
            Ok::<_, Error>((0..results.len()).map(|row| results.confidence(row)).collect())
        };
        if all * encoder.max_tokens() > self.token_budget {
            budget::keep_within(self.token_budget, &mut chosen, tokens, confidence, progress)?;
        }

        let stamp = EncoderStamp { name: name.clone(), digest: encoder.digest() };
        let vectors =
            self.vectors(&stamp, encoder, &texts, &chosen, &Part { whole: progress, from: 0.0, to: ENCODED })?;
        let embeddings = Embeddings { encoder: stamp, vectors };
        let mut outcome = fit(Some(embeddings), &Part { whole: progress, from: ENCODED, to: 1.0 })?;
        if chosen.len() < all {
            outcome.warnings.push(format!(
                "Only {} of {all} different texts were encoded: a sample, and those in most doubt. The others were \
                 judged by their words. The setting encoders.token_budget raises the limit.",
                chosen.len()
            ));
        }
        Ok(outcome)
    }

    /// A row for each text, which is zero unless the text is `chosen`.
    fn vectors(
        &self,
        stamp: &EncoderStamp,
        encoder: &Encoder,
        texts: &[&str],
        chosen: &[Copies],
        progress: &dyn Progress,
    ) -> Result<Array2<f32>, Error> {
        let mut vectors = Array2::zeros((texts.len(), encoder.width()));
        let mut set = |copies: &Copies, vector: ArrayView1<f32>| {
            copies.positions().for_each(|position| vectors.row_mut(position).assign(&vector));
        };
        let (keys, mut is_new) = (chosen.iter().map(|copies| copies.key).collect::<Vec<_>>(), vec![true; chosen.len()]);
        (self.recall)(stamp, &keys, &mut |index, vector| {
            set(&chosen[index], vector.into());
            is_new[index] = false;
        });
        let new: Vec<&Copies> = chosen.iter().zip(is_new).filter_map(|(copies, new)| new.then_some(copies)).collect();
        let new_texts: Vec<&str> = new.iter().map(|copies| texts[copies.first()]).collect();
        metrics::counter!("relabel_texts_encoded_total").increment(new.len() as u64);
        for (copies, vector) in new.iter().zip(encode(&stamp.name, encoder, &new_texts, progress)?.rows()) {
            set(copies, vector);
        }
        Ok(vectors)
    }
}

/// The documents' vectors, once for each text that has one.
pub fn to_store(embeddings: &Embeddings, documents: &Documents) -> Vectors {
    let (keyed, vectors) = (budget::keyed(&texts(documents)), &embeddings.vectors);
    let mut encoded = budget::distinct(&keyed);
    encoded.retain(|copies| vectors.row(copies.first()).iter().any(|&number| number != 0.0));
    let (mut matrix, mut rows) = (Array2::zeros((encoded.len(), vectors.ncols())), vec![None; documents.len()]);
    for (row, copies) in encoded.iter().enumerate() {
        matrix.row_mut(row).assign(&vectors.row(copies.first()));
        copies.positions().for_each(|position| rows[position] = Some(row as u32));
    }
    Vectors {
        encoder: embeddings.encoder.clone(),
        keys: encoded.iter().map(|copies| copies.key).collect(),
        matrix,
        rows,
    }
}

pub(super) fn texts(documents: &Documents) -> Vec<&str> {
    documents.content.texts().expect("only texts get an encoder").iter().collect()
}

pub(super) fn encode(
    name: &str,
    encoder: &Encoder,
    texts: &[&str],
    progress: &dyn Progress,
) -> Result<Array2<f32>, Error> {
    let encoded = phase(progress, STEP, 0.0, || encoder.encode(texts, progress, |done| progress.step(STEP, done)));
    encoded.map_err(|error| match error {
        EncodeError::Canceled(canceled) => canceled.into(),
        error => Error::Unavailable { name: name.to_owned(), reason: error.to_string() },
    })
}

/// A stretch of a job, which reports its own fractions from 0 to 1.
struct Part<'a> {
    whole: &'a dyn Progress,
    from: f32,
    to: f32,
}

impl Progress for Part<'_> {
    fn step(&self, name: &'static str, fraction: f32) {
        self.whole.step(name, self.from + fraction * (self.to - self.from));
    }

    fn is_canceled(&self) -> bool {
        self.whole.is_canceled()
    }
}
