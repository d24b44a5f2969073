//! Documents with their words numbered: read once, then selected and counted cheaply.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use ndarray::{Array2, Axis};
use rayon::prelude::*;
use thread_local::ThreadLocal;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::scanner::Scanner;
use super::{Content, Interner, Strings, Terms, Tokenizer};
use crate::denoise::{Entry, Ragged};
use crate::progress::{Canceled, Progress};

#[derive(Clone)]
pub struct Corpus {
    /// Shared by every selection.
    read: Option<Arc<ReadTerms>>,
    /// For each document, its row in `read`.
    rows: Vec<u32>,
    vectors: Option<Array2<f32>>,
}

/// The numbers given to words depend on the threads' timing, so nothing may depend on their order.
pub(super) struct ReadTerms {
    pub(super) tokenizer: Tokenizer,
    pub(super) words: Strings,
    pub(super) documents: Numbered,
}

pub(super) enum Numbered {
    /// Each text's words in order.
    Texts(Ragged<u32>),
    Features(Ragged<Entry>),
}

impl Corpus {
    /// The documents of each of `contents` in turn. They all have one shape.
    pub fn read(contents: &[&Content], tokenizer: Tokenizer, progress: &dyn Progress) -> Result<Self, Canceled> {
        let read = match &contents[0].terms {
            Some(Terms::Texts(_)) => Some(read_texts(contents, tokenizer, progress)?),
            Some(Terms::Features { .. }) => Some(read_features(contents, progress)?),
            None => None,
        };
        let vectors: Vec<_> = contents.iter().filter_map(|content| Some(content.vectors.as_ref()?.view())).collect();
        Ok(Self {
            read: read.map(|(words, documents)| Arc::new(ReadTerms { tokenizer, words, documents })),
            rows: (0..contents.iter().map(|content| content.len() as u32).sum()).collect(),
            vectors: ndarray::concatenate(Axis(0), &vectors).ok(),
        })
    }

    /// These documents, in this order.
    pub fn select(&self, documents: &[usize]) -> Self {
        Self {
            read: self.read.clone(),
            rows: documents.iter().map(|&document| self.rows[document]).collect(),
            vectors: self.vectors.as_ref().map(|vectors| vectors.select(Axis(0), documents)),
        }
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    pub fn has_texts(&self) -> bool {
        matches!(self.terms(), Some(ReadTerms { documents: Numbered::Texts(_), .. }))
    }

    pub fn vectors(&self) -> Option<&Array2<f32>> {
        self.vectors.as_ref()
    }

    /// `vectors` has a row for each document.
    pub fn set_vectors(&mut self, vectors: Array2<f32>) {
        self.vectors = Some(vectors);
    }

    pub fn without_vectors(self) -> Self {
        Self { vectors: None, ..self }
    }

    /// A hash of each document's content, the same in every run. Texts that differ only in case, spacing or
    /// punctuation share one.
    pub fn fingerprints(&self, progress: &dyn Progress) -> Result<Vec<u64>, Canceled> {
        self.hashes(self.vectors.as_ref(), progress)
    }

    /// What [`Self::fingerprints`] would be if the documents had no vectors.
    pub fn fingerprints_of_terms(&self, progress: &dyn Progress) -> Result<Vec<u64>, Canceled> {
        self.hashes(None, progress)
    }

    fn hashes(&self, vectors: Option<&Array2<f32>>, progress: &dyn Progress) -> Result<Vec<u64>, Canceled> {
        let words = self.terms().map(|terms| terms.words.iter());
        let word_hashes: Vec<u64> = words.into_iter().flatten().map(|word| xxh3_64(word.as_bytes())).collect();
        let of_terms = |row: usize| match self.terms().map(|terms| &terms.documents) {
            Some(Numbered::Texts(texts)) => texts.row(row).iter().fold(0_u64, |hash, &word| {
                // A polynomial in an odd number, so the order of the words counts.
                hash.wrapping_mul(0x9E37_79B9_7F4A_7C15).wrapping_add(word_hashes[word as usize])
            }),
            Some(Numbered::Features(features)) => (features.row(row).iter())
                .map(|entry| xxh3_64_with_seed(&entry.value.to_le_bytes(), word_hashes[entry.column as usize]))
                .fold(0, u64::wrapping_add),
            None => 0,
        };
        let mut fingerprints = vec![0; self.len()];
        fingerprints.par_iter_mut().enumerate().with_min_len(512).try_for_each(|(document, fingerprint)| {
            let vector = vectors.map(|vectors| vectors.row(document).to_vec()).unwrap_or_default();
            *fingerprint = xxh3_64_with_seed(bytemuck::cast_slice(&vector), of_terms(self.rows[document] as usize));
            progress.checkpoint()
        })?;
        Ok(fingerprints)
    }

    pub(super) fn terms(&self) -> Option<&ReadTerms> {
        self.read.as_deref()
    }

    pub(super) fn rows(&self) -> &[u32] {
        &self.rows
    }
}

/// Each thread numbers words for itself; the numbers are then mapped to those of one of them.
fn read_texts(
    contents: &[&Content],
    tokenizer: Tokenizer,
    progress: &dyn Progress,
) -> Result<(Strings, Numbered), Canceled> {
    let texts: Vec<&str> = contents.iter().filter_map(|content| content.texts()).flat_map(Strings::iter).collect();
    let bytes = texts.iter().map(|text| text.len()).sum();
    let (scanners, scanner_count) = (ThreadLocal::new(), AtomicUsize::new(0));
    let (mut numbered, scanned_by) = Ragged::build(texts.len(), |documents, block| {
        let new_scanner =
            || (scanner_count.fetch_add(1, Ordering::Relaxed), RefCell::new(Scanner::new(tokenizer, bytes)));
        let (index, scanner) = scanners.get_or(new_scanner);
        let (texts, mut scanner) = (&texts[documents], scanner.borrow_mut());
        block.items.reserve(texts.iter().map(|text| text.len()).sum::<usize>() / 5);
        for text in texts {
            progress.checkpoint()?;
            scanner.scan(text, &mut block.items);
            block.end_row();
        }
        Ok(*index)
    })?;
    let mut scanners: Vec<_> = scanners.into_iter().collect();
    scanners.sort_by_key(|&(index, _)| index);
    let mut lexicons = scanners.into_iter().map(|(_, scanner)| scanner.into_inner().into_words());
    let mut words = lexicons.next().unwrap_or_default();
    let renumberings: Vec<Vec<u32>> =
        lexicons.map(|own| renumber(own.strings(), &mut words, progress)).collect::<Result<_, _>>()?;
    numbered.par_items_mut().zip(scanned_by).filter(|&(_, scanner)| scanner > 0).for_each(|(numbers, scanner)| {
        let renumbering = &renumberings[scanner - 1];
        numbers.iter_mut().for_each(|number| *number = renumbering[*number as usize]);
    });
    Ok((words.into_strings(), Numbered::Texts(numbered)))
}

fn read_features(contents: &[&Content], progress: &dyn Progress) -> Result<(Strings, Numbered), Canceled> {
    let (mut words, mut numbered) = (Interner::default(), Ragged::default());
    for content in contents {
        let Some(Terms::Features { names, rows }) = &content.terms else { continue };
        let renumbering = renumber(names, &mut words, progress)?;
        for row in rows.rows() {
            progress.checkpoint()?;
            let present = row.iter().filter(|entry| entry.value != 0.0);
            numbered.push_row(present.map(|entry| Entry { column: renumbering[entry.column as usize], ..*entry }));
        }
    }
    Ok((words.into_strings(), Numbered::Features(numbered)))
}

/// The number that each of `own` has in `words`, to which the new ones are added.
fn renumber(own: &Strings, words: &mut Interner, progress: &dyn Progress) -> Result<Vec<u32>, Canceled> {
    // Most are there already, and those can be found on all cores.
    let found: Vec<_> =
        (0..own.len()).into_par_iter().with_min_len(2048).map(|word| words.find(own.get(word))).collect();
    let number =
        |(word, found): (_, Option<u32>)| progress.checkpoint().map(|()| found.unwrap_or_else(|| words.intern(word)));
    own.iter().zip(found).map(number).collect()
}
