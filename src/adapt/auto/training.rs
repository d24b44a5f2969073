//! The documents that `auto` learns from, as rows of terms and as points.

use ndarray::{Array2, Axis};

use super::classes::{Classes, usual_size};
use super::constants::{MOST_TRAINING_ROWS, NEAR_COPY_COSINE};
use super::near_copies::representatives;
use crate::adapt::sample::{Sample, class_counts};
use crate::adapt::softmax::best_class;
use crate::adapt::{BlackBox, Options};
use crate::denoise::SparseRows;
use crate::features::{Corpus, StopList, TermRules, VectorSpace, Vocabulary, Weighting, are_alike, is_missing};
use crate::progress::{Canceled, Progress};

/// The most terms in a vocabulary, which bounds the memory of its weights.
pub(in crate::adapt) fn most_terms(classes: usize) -> usize {
    const WEIGHTS: usize = 2_000_000;
    const ALWAYS_ALLOWED: usize = 30_000;
    (WEIGHTS / classes).max(ALWAYS_ALLOWED)
}

/// One row for each group of copies and near-copies, so that they never vouch for one another.
pub(super) struct Training {
    /// Of the sample, in its order.
    pub(super) rows: Vec<usize>,
    /// For each row of the sample, the training row that stands for it.
    pub(super) of_each_row: Vec<Option<u32>>,
    pub(super) classes: Classes,
    /// The usual number of `rows` in a class, by the black box that tells the classes apart best.
    pub(super) class_size: f32,
    /// Single words that are not stop words, which carry a topic; or the given features.
    pub(super) content: Option<Terms>,
    /// Every word and pair of words, which carry a tone: "not worth".
    pub(super) phrases: Option<Terms>,
    pub(super) vectors: Option<Points>,
}

pub(super) struct Terms {
    pub(super) vocabulary: Vocabulary,
    pub(super) weighting: Weighting,
    pub(super) rows: SparseRows,
}

pub(super) struct Points {
    pub(super) space: VectorSpace,
    pub(super) rows: Array2<f32>,
}

impl Training {
    /// `with_vectors`, only the documents that have one take part.
    pub(super) fn choose(
        sample: &Sample,
        with_vectors: bool,
        options: &Options,
        progress: &dyn Progress,
    ) -> Result<Self, Canceled> {
        let vectors = sample.corpus.vectors().filter(|_| with_vectors);
        let usable = |&row: &usize| sample.answered[row] && vectors.is_none_or(|all| !is_missing(all.row(row)));
        let groups =
            Vec::from_iter(sample.groups_of_copies().filter_map(|copies| Some((copies.clone().find(usable)?, copies))));
        let labels = labellings(sample, &Vec::from_iter(groups.iter().map(|(row, _)| *row))).concat();
        let classes = Classes::new(&labels, sample.black_boxes[0].probabilities.ncols());
        let learned = groups.into_iter().filter(|(row, _)| classes.column_of(sample.original_labels[*row]).is_some());
        let (rows, copies): (Vec<_>, Vec<_>) = learned.take(MOST_TRAINING_ROWS).unzip();

        let corpus = sample.corpus.select(&rows);
        let read = |pairs| Terms::read(&corpus, pairs, options, classes.len(), progress);
        let (content, phrases) = rayon::join(|| read(false), || if corpus.has_texts() { read(true) } else { Ok(None) });
        let points = corpus.vectors().filter(|_| with_vectors).map(|vectors| {
            let space = VectorSpace::fit(vectors.view());
            Points { rows: space.place(vectors.view()), space }
        });
        let (content, phrases) = (content?, phrases?);

        // Pictures under one caption are told apart by their vectors.
        let agree =
            |a, b| points.as_ref().is_none_or(|all| all.rows.row(a).dot(&all.rows.row(b)) > NEAR_COPY_COSINE / 2.0);
        let firsts =
            phrases.as_ref().map_or_else(|| (0..rows.len()).collect(), |terms| representatives(&terms.rows, agree));
        let kept = Vec::from_iter((0..rows.len()).filter(|&place| firsts[place] == place));
        let mut of_each_row = vec![None; sample.len()];
        for ((&row, copies), first) in rows.iter().zip(copies).zip(&firsts) {
            // A copy of the text with another vector is judged by its own.
            let alike = |&copy: &usize| copy == row || vectors.is_none_or(|all| are_alike(all.row(row), all.row(copy)));
            let place = kept.partition_point(|kept| kept < first) as u32;
            copies.filter(alike).for_each(|copy| of_each_row[copy] = Some(place));
        }
        let rows = Vec::from_iter(kept.iter().map(|&place| rows[place]));
        Ok(Self {
            class_size: usual_class_size(sample, &rows),
            rows,
            of_each_row,
            classes,
            content: content.map(|terms| terms.select(&kept)),
            phrases: phrases.map(|terms| terms.select(&kept)),
            vectors: points.map(|points| Points { rows: points.rows.select(Axis(0), &kept), ..points }),
        })
    }

    /// The mean number of content words in a document.
    pub(super) fn length(&self) -> f32 {
        self.content.as_ref().map_or(0.0, |terms| terms.rows.non_zeros() as f32 / terms.rows.len() as f32)
    }

    /// Whether it has a vector or a term.
    pub(super) fn is_informed(&self, row: usize) -> bool {
        self.vectors.is_some() || self.content.iter().chain(&self.phrases).any(|terms| !terms.rows.row(row).is_empty())
    }
}

/// The original labels of these `rows`, and those of each black box if there are several. One loud black box can fix the
/// original labels, while another still tells the classes apart.
fn labellings(sample: &Sample, rows: &[usize]) -> Vec<Vec<u32>> {
    let of_black_box = |black_box: &BlackBox| {
        let label = |&row: &usize| best_class(black_box.probabilities.row(row).to_slice().expect("standard layout"));
        rows.iter().filter(|&&row| black_box.has_answer(row)).map(label).collect()
    };
    let several = sample.black_boxes.iter().filter(|_| sample.black_boxes.len() > 1).map(of_black_box);
    [rows.iter().map(|&row| sample.original_labels[row]).collect()].into_iter().chain(several).collect()
}

fn usual_class_size(sample: &Sample, rows: &[usize]) -> f32 {
    let classes = sample.black_boxes[0].probabilities.ncols();
    labellings(sample, rows).iter().map(|labels| usual_size(&class_counts(labels, classes))).fold(0.0, f32::max)
}

impl Terms {
    /// `None` if no two documents share a term.
    fn read(
        corpus: &Corpus,
        pairs: bool,
        options: &Options,
        classes: usize,
        progress: &dyn Progress,
    ) -> Result<Option<Self>, Canceled> {
        let texts = corpus.has_texts();
        let weighting = options.term_weighting(texts, if texts { Weighting::Idf } else { Weighting::SublinearTfIdf });
        let stop_words = if pairs { StopList::None } else { StopList::Automatic };
        let mut rules =
            options.term_rules(texts, TermRules { pairs, min_df: 2, max_features: None, stop_words, only: None });
        rules.pairs &= pairs;
        rules.max_features.get_or_insert(most_terms(classes.max(1)) as u32);
        let (vocabulary, rows) = Vocabulary::fit_with_rows(corpus, rules, weighting, progress)?;
        Ok((rows.non_zeros() > vocabulary.len()).then_some(Self { vocabulary, weighting, rows }))
    }

    fn select(self, kept: &[usize]) -> Self {
        if kept.len() == self.rows.len() {
            return self;
        }
        let mut rows = SparseRows::new(self.rows.width());
        kept.iter().for_each(|&row| rows.push_row(self.rows.row(row).iter().map(|entry| (entry.column, entry.value))));
        Self { rows, ..self }
    }
}
