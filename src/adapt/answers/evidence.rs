//! What answers are learned from: a job's documents, read once, and the method's probabilities before any answer.

use std::sync::Arc;

use foldhash::HashMap;
use ndarray::{Array1, Array2};
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use super::copies::{Identity, answer_of_each};
use super::features::{Features, Inputs, PIECE_ROWS, Scales};
use super::given::Answers;
use crate::adapt::sample::identities;
use crate::adapt::{Batch, BlackBox, Error, Results};
use crate::denoise::invert;
use crate::features::{Corpus, StopList, TermRules, Tokenizer, Vocabulary};
use crate::progress::{Canceled, Progress};

/// The vocabulary comes from this many distinct documents at most.
const VOCABULARY_ROWS: usize = 20_000;
/// Each revision stores a weight for every term and class.
const MOST_TERM_WEIGHTS: usize = 500_000;
const TERM_COUNTS: (usize, usize) = (2_000, 50_000);
/// Self-training solves a system of this order for each set of answers.
const TRAINING_ROWS: usize = 2_000;
pub(super) const RIDGE: f32 = 1.0;
/// More answers are split among regressions of this size, whose weights are averaged (Zhang, Duchi and Wainwright,
/// 2013), so the time grows with their number and not with its cube.
pub(super) const BLOCK_ROWS: usize = 1_200;

pub struct Evidence {
    /// Revision 0.
    pub(in crate::adapt) first: Arc<Results>,
    pub(super) class_priors: Option<Vec<f32>>,
    pub(super) by_vector: bool,
    pub(super) identities: Vec<Identity>,
    /// Every row, in an order that depends only on what it is: copies are side by side, and any run is a fair sample.
    pub(super) order: Vec<usize>,
    pub(super) vocabulary: Vocabulary,
    pub(super) scales: Scales,
    pub(super) training: Training,
    corpus: Corpus,
    vectors: Array2<i8>,
    black_boxes: Vec<BlackBox>,
}

/// Distinct documents that spread what the answers say to the others.
pub(super) struct Training {
    pub rows: Vec<usize>,
    /// The position in `rows` of each group of copies.
    pub positions: HashMap<u64, usize>,
    pub features: Features,
    /// `(X Xᵀ + RIDGE·I)⁻¹`, of their terms and vectors.
    pub inverse: Array2<f32>,
}

impl Evidence {
    /// `first` is the batch's revision 0, and `encoded` the vectors of its encoder, if it had one.
    pub fn new(
        batch: &Batch,
        encoded: Option<&Array2<f32>>,
        first: Arc<Results>,
        progress: &dyn Progress,
    ) -> Result<Self, Error> {
        let (content, classes) = (&batch.documents.content, batch.classes.len());
        let corpus = Corpus::read(&[content], Tokenizer::suited_to(&[content]), progress)?;
        let by_vector = content.vectors.is_some() && identities(&corpus, progress)? == corpus.fingerprints(progress)?;
        let identities = Identity::of_each(content, &corpus, by_vector, progress)?;
        let corpus = corpus.without_vectors();
        let prior = first.prior();
        let scores = |row: usize| xxh3_64(bytemuck::cast_slice(prior.row(row).to_slice().expect("standard layout")));
        let mut order = Vec::from_iter(0..corpus.len());
        order.par_sort_by_cached_key(|&row| (identities[row], scores(row)));
        let groups = order.chunk_by(|&a, &b| are_copies(&identities, a, b)).map(|copies| copies[0]);
        let (mut rows, blank): (Vec<_>, Vec<_>) = groups.partition(|&row| identities[row].group().is_some());
        rows.extend(blank);

        rows.truncate(VOCABULARY_ROWS);
        let default = TermRules { pairs: true, min_df: 2, max_features: None, stop_words: StopList::None, only: None };
        let rules = batch.options.term_rules(corpus.has_texts(), default);
        let most = (MOST_TERM_WEIGHTS / classes).clamp(TERM_COUNTS.0, TERM_COUNTS.1) as u32;
        let rules = TermRules { max_features: Some(rules.max_features.unwrap_or(most).min(most)), only: None, ..rules };
        let vocabulary = Vocabulary::fit(&corpus.select(&rows), rules, progress)?;
        let (vectors, black_boxes) = (encoded.or(content.vectors.as_ref()), batch.documents.black_boxes.clone());
        let scales = Scales::fit(vectors, &black_boxes, classes, &rows);
        let vectors = scales.pack(vectors, corpus.len());

        rows.truncate(TRAINING_ROWS);
        let inputs = Inputs { corpus: &corpus, vectors: vectors.view(), black_boxes: &black_boxes, prior };
        let features = Features::new(&vocabulary, &scales, inputs, &rows, progress)?;
        let mut kernel = features.text.kernel(Array1::ones(features.text.width()).view(), progress)?;
        kernel.diag_mut().mapv_inplace(|square| square + RIDGE);
        let positions = rows.iter().zip(0..).filter_map(|(&row, position)| Some((identities[row].group()?, position)));
        let training = Training { positions: positions.collect(), inverse: invert(kernel, progress)?, features, rows };

        let shares = batch.options.class_priors.as_ref();
        Ok(Self {
            class_priors: shares.map(|shares| batch.classes.iter().map(|class| shares[class] as f32).collect()),
            first,
            by_vector,
            identities,
            order,
            vocabulary,
            scales,
            training,
            corpus,
            vectors,
            black_boxes,
        })
    }

    /// About the memory that a batch's evidence takes, with vectors of this `width`.
    pub fn bytes_for(batch: &Batch, width: usize) -> u64 {
        let (documents, content) = (&batch.documents, &batch.documents.content);
        let terms = content.bytes() - content.vectors.as_ref().map_or(0, |vectors| 4 * vectors.len());
        let (rows, scores) = (documents.len().min(TRAINING_ROWS), 4 * batch.classes.len());
        let training =
            rows * (4 * (rows + width) + scores * (2 + documents.black_boxes.len()) + 3 * terms / documents.len());
        (terms * 3 / 4 + documents.len() * (28 + width + scores * documents.black_boxes.len()) + training) as u64
    }

    /// About the memory that a revision keeps, and how much more it takes to learn or to audit it.
    pub fn bytes_to_learn(&self, answers: &Answers) -> (u64, u64) {
        let (classes, width) = (answers.classes.len(), self.training.features.text.width());
        let weights = 4 * classes * (width + self.training.features.opinions.width());
        let kept = self.first.ids.joined().len() + self.first.len() * (24 + 4 * classes) + weights;
        let block = (4 * answers.given.len()).min(BLOCK_ROWS);
        let fit = 4 * weights + 4 * (3 * block * block + 6 * classes * self.training.rows.len());
        let piece = self.first.len().min(PIECE_ROWS) * self.training.features.bytes_per_row();
        (kept as u64, (kept + 2 * rayon::current_num_threads() * fit + piece) as u64)
    }

    /// For each document, its own answer or else a copy's. `Some(None)` is "cannot tell".
    pub(in crate::adapt) fn answer_of_each(&self, answers: &Answers) -> Vec<Option<Option<u32>>> {
        answer_of_each(&answers.given, &self.identities)
    }

    /// The groups of copies, in [`Self::order`].
    pub(super) fn groups(&self) -> impl Iterator<Item = &[usize]> {
        self.order.chunk_by(|&a, &b| are_copies(&self.identities, a, b))
    }

    pub(super) fn features(&self, rows: &[usize], progress: &dyn Progress) -> Result<Features, Canceled> {
        let (vectors, prior) = (self.vectors.view(), self.first.prior());
        let inputs = Inputs { corpus: &self.corpus, vectors, black_boxes: &self.black_boxes, prior };
        Features::new(&self.vocabulary, &self.scales, inputs, rows, progress)
    }
}

fn are_copies(identities: &[Identity], a: usize, b: usize) -> bool {
    identities[a].group().is_some() && identities[a].group() == identities[b].group()
}
