//! From answers to corrections, in two steps.
//!
//! 1. The `regression` corrects the documents that are like the answered ones.
//! 2. Self-training spreads that: a ridge regression on the corrected labels of many documents says what each one's
//!    words and meaning suggest. A document that it trained on gets the prediction of the others.

use foldhash::HashMap;
use ndarray::{Array2, Axis, concatenate};
use rayon::prelude::*;

use super::copies::Confirmed;
use super::corrections::Corrections;
use super::evidence::{BLOCK_ROWS, Evidence, RIDGE};
use super::features::WEIGHTING;
use super::given::{Answer, Answers};
use super::link::{Link, logits};
use super::regression::{NOISE, Solution};
use super::selection_bias::passed_over;
use crate::adapt::Error;
use crate::adapt::sample::select_rows;
use crate::adapt::softmax::softmax_rows;
use crate::adapt::word_weights::WordWeights;
use crate::denoise::add_product;
use crate::progress::Progress;

/// The weight of the second step beside the first, and the exponent that sharpens its targets.
const SELF_TRAINING_WEIGHT: f32 = 0.7;
const TARGET_EXPONENT: f32 = 2.5;
/// Answers past this many keep their labels, and have nothing left to teach.
const MOST_EXAMPLES: usize = 24_000;
/// The confidence is fitted on folds of a quarter, as many as it takes to hold out this many answers.
const CALIBRATION_FOLDS: usize = 4;
const CALIBRATION_ANSWERS: usize = 200;
/// Folds of the audit. A tenth fewer answers make hardly worse labels.
const AUDIT_FOLDS: usize = 10;

pub(in crate::adapt) struct Learner<'a> {
    evidence: &'a Evidence,
    answers: &'a Answers,
    confirmed: Confirmed,
    /// One answer with a class for each group of copies that has any, in the evidence's order.
    examples: Vec<Answer>,
    /// Training rows without an answer.
    unanswered: Vec<usize>,
    progress: &'a dyn Progress,
}

struct Fit {
    solution: Solution,
    /// What leaving each training row out adds to its scores.
    left_out: Array2<f32>,
}

impl<'a> Learner<'a> {
    /// `None` if no answer names a class.
    pub(in crate::adapt) fn new(
        evidence: &'a Evidence,
        answers: &'a Answers,
        progress: &'a dyn Progress,
    ) -> Option<Self> {
        let confirmed = Confirmed::new(&answers.given, &evidence.identities);
        let stands = |answer: &&Answer| {
            answer.label.is_some() && confirmed.label(evidence.identities[answer.row]).or(answer.label) == answer.label
        };
        let by_row: HashMap<_, _> = answers.given.iter().filter(stands).map(|answer| (answer.row, *answer)).collect();
        let example = |copies: &[usize]| copies.iter().find_map(|row| by_row.get(row)).copied();
        let examples: Vec<_> = evidence.groups().filter_map(example).collect();
        let is_open = |row: &usize| !by_row.contains_key(row) && confirmed.label(evidence.identities[*row]).is_none();
        let unanswered = evidence.training.rows.iter().copied().filter(is_open).collect();
        (!examples.is_empty()).then_some(Self { evidence, answers, confirmed, examples, unanswered, progress })
    }

    /// The corrections, and the probabilities that they give the job's documents.
    pub(in crate::adapt) fn learn(self) -> Result<(Corrections, Array2<f32>), Error> {
        let (evidence, progress) = (self.evidence, self.progress);
        let (fit, link) = rayon::join(|| self.fit(&self.examples), || self.calibrate());
        let (fit, mut link) = (fit?, link?);
        // Stated shares say nothing of a class that was added since.
        if let Some(shares) = evidence.class_priors.as_ref().filter(|shares| shares.len() == link.bias.len()) {
            link.impose(shares, logits(self.scores(&fit, &evidence.training.rows)?).view());
        }
        let Fit { solution: Solution { terms, weights }, left_out } = fit;
        let corrections = Corrections {
            classes: self.answers.classes.clone(),
            words: WordWeights { vocabulary: evidence.vocabulary.clone(), weighting: WEIGHTING, weights: terms },
            scales: evidence.scales.clone(),
            weights,
            link,
            by_vector: evidence.by_vector,
            confirmed: self.confirmed,
        };
        let features = |rows: &[usize]| evidence.features(rows, progress);
        let adjust = |rows: &[usize], scores: &mut _| leave_out(evidence, &left_out, rows, scores);
        let probabilities = corrections.probabilities(evidence.first.len(), features, adjust, progress)?;
        Ok((corrections, probabilities))
    }

    /// The answered rows and their copies, with the probabilities that they get without those answers.
    pub(in crate::adapt) fn cross_validate(&self, learned: &Corrections) -> Result<(Vec<usize>, Array2<f32>), Error> {
        let position: HashMap<_, _> = self.examples.iter().zip(0..).map(|(answer, at)| (answer.row, at)).collect();
        let mut folds = vec![Vec::new(); AUDIT_FOLDS.min(self.examples.len())];
        for copies in self.evidence.groups() {
            if let Some(at) = copies.iter().find_map(|row| position.get(row)) {
                folds[at % AUDIT_FOLDS].extend(copies);
            }
        }
        let (scores, rows) = (self.held_out(&folds, AUDIT_FOLDS)?, folds.concat());
        let prior = select_rows(self.evidence.first.prior(), &rows);
        Ok((rows, learned.link.probabilities(scores, prior.view())))
    }

    fn calibrate(&self) -> Result<Link, Error> {
        let count = (CALIBRATION_FOLDS * CALIBRATION_ANSWERS).div_ceil(self.examples.len()).min(CALIBRATION_FOLDS);
        let fold = |fold: usize| self.examples.iter().skip(fold).step_by(CALIBRATION_FOLDS).take(BLOCK_ROWS);
        let rows: Vec<Vec<_>> = (0..count).map(|index| fold(index).map(|answer| answer.row).collect()).collect();
        let classes: Vec<_> = (0..count).flat_map(fold).filter_map(|answer| answer.label).collect();
        let logits = logits(self.held_out(&rows, CALIBRATION_FOLDS)?);
        let adds_a_class = self.answers.classes.len() > self.evidence.first.prior().ncols();
        Ok(Link::fit(self.examples.len(), adds_a_class, logits.view(), &classes))
    }

    /// The scores of the rows of each of `folds`, from a fit that lacks every `period`-th example from the fold's on.
    fn held_out(&self, folds: &[Vec<usize>], period: usize) -> Result<Array2<f32>, Error> {
        let scores = |(fold, rows): (usize, &Vec<usize>)| {
            let others = self.examples.iter().enumerate().filter(|(position, _)| position % period != fold);
            let others: Vec<_> = others.map(|(_, &answer)| answer).collect();
            let mut scores = Array2::zeros((rows.len(), self.answers.classes.len()));
            if others.is_empty() || rows.is_empty() {
                let prior = select_rows(self.evidence.first.prior(), rows);
                scores.slice_mut(ndarray::s![.., ..prior.ncols()]).assign(&prior);
                return Ok(scores);
            }
            self.scores(&self.fit(&others)?, rows)
        };
        let scores = folds.par_iter().enumerate().map(scores).collect::<Result<Vec<_>, Error>>()?;
        let scores =
            concatenate(Axis(0), &Vec::from_iter(scores.iter().map(|fold| fold.view()))).expect("there is a fold");
        Ok(scores.as_standard_layout().into_owned())
    }

    fn scores(&self, fit: &Fit, rows: &[usize]) -> Result<Array2<f32>, Error> {
        let Solution { terms, weights } = &fit.solution;
        let mut scores = self.evidence.features(rows, self.progress)?.scores(terms.view(), weights, self.progress)?;
        leave_out(self.evidence, &fit.left_out, rows, &mut scores);
        Ok(scores)
    }

    fn fit(&self, examples: &[Answer]) -> Result<Fit, Error> {
        let (training, progress) = (&self.evidence.training, self.progress);
        let mut solution = self.regress(examples)?;
        let mut targets = logits(training.features.scores(solution.terms.view(), &solution.weights, progress)?);
        softmax_rows(&mut targets, TARGET_EXPONENT);
        for answer in examples {
            if let Some((position, class)) = training_position(self.evidence, answer.row).zip(answer.label) {
                targets.row_mut(position).fill(0.0);
                targets[[position, class as usize]] = 1.0;
            }
        }
        let mean = targets.mean_axis(Axis(0)).expect("a batch has a document");
        let targets = (targets - mean) * SELF_TRAINING_WEIGHT;
        let mut duals = Array2::zeros(targets.dim());
        add_product(duals.view_mut(), training.inverse.view(), targets.view(), progress)?;
        solution.add_text(training.features.text.transposed_dot(duals.view(), progress)?.view());
        // A row's fit is `target - RIDGE · dual`, and without the row it is `target - dual / inverse_ii`.
        let factors = training.inverse.diag().mapv(|diagonal| RIDGE - diagonal.recip());
        Ok(Fit { solution, left_out: duals * factors.insert_axis(Axis(1)) })
    }

    fn regress(&self, examples: &[Answer]) -> Result<Solution, Error> {
        let examples = &examples[..examples.len().min(MOST_EXAMPLES)];
        let implied = passed_over(examples, &self.unanswered, &self.evidence.first);
        let implied = implied.into_iter().take(MOST_EXAMPLES).map(|row| (row, None));
        let targets: Vec<_> = examples.iter().map(|answer| (answer.row, answer.label)).chain(implied).collect();
        let blocks = targets.len().div_ceil(BLOCK_ROWS);
        let solve = |block: usize| {
            let (rows, targets): (Vec<_>, Vec<_>) = targets.iter().skip(block).step_by(blocks).copied().unzip();
            let features = self.evidence.features(&rows, self.progress)?;
            let (classes, noise) = (self.answers.classes.len(), NOISE / (blocks as f32).sqrt());
            Ok::<_, Error>(Solution::fit(&features, &targets, classes, noise, self.progress)?)
        };
        let mut mean = solve(0)?;
        for block in 1..blocks {
            mean.average(block, &solve(block)?);
        }
        Ok(mean)
    }
}

fn training_position(evidence: &Evidence, row: usize) -> Option<usize> {
    evidence.training.positions.get(&evidence.identities[row].group()?).copied()
}

fn leave_out(evidence: &Evidence, left_out: &Array2<f32>, rows: &[usize], scores: &mut Array2<f32>) {
    for (mut scores, &row) in scores.rows_mut().into_iter().zip(rows) {
        training_position(evidence, row).inspect(|&position| scores += &left_out.row(position));
    }
}
