//! Which documents an answer speaks for: its own, and every copy of it.

use foldhash::HashMap;
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::given::Answer;
use crate::features::{Content, Corpus};
use crate::progress::{Canceled, Progress};

/// Hashes of a document's content. Zero stands for none: blank documents are no copies of one another.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Identity {
    /// Shared by texts with the same terms, which the learner cannot tell apart.
    pub loose: u64,
    /// Shared by texts that differ only in case and spacing, which one answer confirms.
    folded: u64,
    exact: u64,
}

impl Identity {
    /// `corpus` is `content`, read. The vectors count only `by_vector`.
    pub fn of_each(
        content: &Content,
        corpus: &Corpus,
        by_vector: bool,
        progress: &dyn Progress,
    ) -> Result<Vec<Self>, Canceled> {
        let loose = if by_vector { corpus.fingerprints(progress)? } else { corpus.fingerprints_of_terms(progress)? };
        let identity = |(row, loose): (usize, u64)| {
            let text = content.texts().map(|texts| texts.get(row).trim()).filter(|text| !text.is_empty());
            let Some(text) = text else { return Self { loose, folded: loose, exact: loose } };
            let add = |hash, piece: &str| xxh3_64_with_seed(piece.as_bytes(), hash);
            Self { loose, folded: text.to_lowercase().split_whitespace().fold(loose, add), exact: add(!loose, text) }
        };
        Ok(loose.into_par_iter().enumerate().with_min_len(1024).map(identity).collect())
    }

    /// What its copies share, if it can have any.
    pub fn group(self) -> Option<u64> {
        [self.loose, self.folded].into_iter().find(|&hash| hash != 0)
    }
}

/// The latest label given to each content, as it is spelled and as it is folded.
#[derive(Debug, Clone, Default)]
pub(in crate::adapt) struct Confirmed(pub HashMap<u64, u32>);

impl Confirmed {
    pub(super) fn new(answers: &[Answer], identities: &[Identity]) -> Self {
        let labelled = answers.iter().filter_map(|answer| Some((identities[answer.row], answer.label?)));
        let entries = labelled.flat_map(|(identity, label)| [(identity.folded, label), (identity.exact, label)]);
        Self(entries.filter(|&(hash, _)| hash != 0).collect())
    }

    pub(super) fn label(&self, identity: Identity) -> Option<u32> {
        self.0.get(&identity.exact).or_else(|| self.0.get(&identity.folded)).copied()
    }
}

/// For each document, its own answer or else a copy's. `Some(None)` is "cannot tell".
pub(super) fn answer_of_each(answers: &[Answer], identities: &[Identity]) -> Vec<Option<Option<u32>>> {
    let confirmed = Confirmed::new(answers, identities);
    let untold = answers.iter().filter(|answer| answer.label.is_none());
    let untold: foldhash::HashSet<_> = untold.map(|answer| identities[answer.row].folded).collect();
    let of_copy = |&identity: &Identity| {
        let is_untold = || identity.folded != 0 && untold.contains(&identity.folded);
        confirmed.label(identity).map(Some).or_else(|| is_untold().then_some(None))
    };
    let mut of_each: Vec<_> = identities.iter().map(of_copy).collect();
    for answer in answers {
        of_each[answer.row] = Some(answer.label.or(of_each[answer.row].flatten()));
    }
    of_each
}
