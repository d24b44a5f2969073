//! One opinion from the black boxes: a weighted mean of their log-probabilities.

use ndarray::Array2;
use rayon::prelude::*;

use super::scores::{
    Ramp, Standardised, add_scaled, add_to_rows, centre, column_means, inverse, rows, rows_mut, spread,
};
use super::teachers::probe;
use crate::adapt::model::{self, LogProbabilities, OriginalLabel};
use crate::adapt::sample::{Sample, select_rows};
use crate::adapt::softmax::highest;
use crate::adapt::vector_math::ln;
use crate::adapt::{BlackBox, Error, Step};

/// The probability spread over all classes, so that no class is ruled out: for scores, and for a bare label.
const DOUBT_OF_SCORES: f32 = 1e-3;
const DOUBT_OF_LABELS: f32 = 0.25;
/// A black box's say, by how well the documents bear it out compared with the best one.
const RELATIVE_RELIABILITY: Ramp = Ramp(0.35, 0.9);
/// Settles a tie for the original label.
const NUDGE: f32 = 1e-3;

#[derive(Debug, Clone)]
pub(super) struct Pool {
    members: Vec<Member>,
}

#[derive(Debug, Clone, Copy)]
struct Member {
    bare: bool,
    weight: f32,
}

impl Pool {
    /// `evidence` gives what the other teachers say of each, having learned the targets passed to it.
    pub(super) fn fit(
        sample: &Sample,
        teachers: &[usize],
        evidence: impl FnOnce(&Array2<f32>) -> Result<Option<Array2<f32>>, Error>,
        steps: &mut Vec<Step>,
    ) -> Result<Self, Error> {
        let member = |black_box| Member { bare: is_bare(black_box), weight: 1.0 };
        let mut members: Vec<_> = sample.black_boxes.iter().map(member).collect();
        if members.len() == 1 {
            return Ok(Self { members });
        }
        let opinions: Vec<_> =
            sample.black_boxes.iter().map(|black_box| select_rows(&black_box.probabilities, teachers)).collect();
        let says = says(&opinions, evidence)?;
        // Each is brought to one scale, so that the loudest does not drown the others.
        let spread_of = |(member, opinion): (&Member, &Array2<f32>)| {
            let mut logits = Array2::zeros(probe(opinion).raw_dim());
            rows_mut(&mut logits).zip(rows(opinion.view())).for_each(|(logits, probabilities)| {
                member.add_logits(probabilities, logits);
                centre(logits);
            });
            spread(logits.view())
        };
        let spreads: Vec<f32> = members.iter().zip(&opinions).map(spread_of).collect();
        let common: f32 = says.iter().zip(&spreads).map(|(say, spread)| say * spread).sum();
        for ((member, say), spread) in members.iter_mut().zip(&says).zip(spreads) {
            member.weight = say * common * inverse(spread);
        }
        let shown = |(black_box, say): (&BlackBox, &f32)| format!("{:?} {:.0}%", black_box.name, 100.0 * say);
        let shown: Vec<_> = sample.black_boxes.iter().zip(&says).map(shown).collect();
        let reason = format!("Weighed each black box by how well the documents bear it out: {}.", shown.join(", "));
        steps.push(Step::taken("sources", reason));
        Ok(Self { members })
    }

    pub(super) fn members(&self, weight: f32) -> Vec<model::Member> {
        let member = |(black_box, member): (usize, &Member)| {
            let doubt = if member.bare { DOUBT_OF_LABELS } else { DOUBT_OF_SCORES };
            let scorer = LogProbabilities { black_box, doubt, raises_original: self.members.len() == 1 };
            model::Member::new(weight * member.weight, scorer)
        };
        self.members.iter().enumerate().map(member).chain([model::Member::new(weight * NUDGE, OriginalLabel)]).collect()
    }

    pub(super) fn is_bare(&self) -> bool {
        self.members.iter().all(|member| member.bare || member.weight == 0.0)
    }

    /// A row, with a mean of 0, for each row of the sample.
    pub(super) fn logits(&self, sample: &Sample) -> Array2<f32> {
        let mut logits = Array2::zeros(sample.black_boxes[0].probabilities.raw_dim());
        let classes = logits.ncols();
        let rows = logits.as_slice_mut().expect("standard layout").par_chunks_exact_mut(classes);
        rows.enumerate().with_min_len(16_384 / classes + 1).for_each(|(row, logits)| {
            for (member, black_box) in self.members.iter().zip(&sample.black_boxes) {
                let probabilities = black_box.probabilities.as_slice().expect("standard layout");
                member.add_logits(&probabilities[row * classes..][..classes], logits);
            }
            let original = sample.original_labels[row] as usize;
            // A vendor with thresholds of its own may name another class than its best.
            logits[original] = NUDGE + if self.members.len() == 1 { highest(logits) } else { logits[original] };
            centre(logits);
        });
        logits
    }
}

impl Member {
    fn add_logits(self, probabilities: &[f32], sums: &mut [f32]) {
        let doubt = if self.bare { DOUBT_OF_LABELS } else { DOUBT_OF_SCORES };
        let floor = doubt / sums.len() as f32;
        sums.iter_mut().zip(probabilities).for_each(|(sum, p)| *sum += self.weight * ln((1.0 - doubt) * p + floor));
    }
}

/// Scores that are always certain say no more than labels.
fn is_bare(black_box: &BlackBox) -> bool {
    black_box.labels_only || rows(black_box.probabilities.view()).all(|row| highest(row) > 1.0 - DOUBT_OF_SCORES)
}

/// Each black box's share of the vote.
fn says(
    opinions: &[Array2<f32>],
    evidence: impl FnOnce(&Array2<f32>) -> Result<Option<Array2<f32>>, Error>,
) -> Result<Vec<f32>, Error> {
    let mut targets = Array2::zeros(opinions[0].raw_dim());
    for opinion in opinions {
        let mut centred = opinion.clone();
        add_to_rows(&mut centred, &-column_means(opinion.view()));
        let cells = targets.as_slice_mut().expect("standard layout");
        add_scaled(cells, inverse(spread(centred.view())), centred.as_slice().expect("standard layout"));
    }
    let pattern = |matrix: &Array2<f32>| Standardised::new(probe(matrix).to_owned());
    let evidence = evidence(&targets)?.as_ref().map(pattern);
    let reliability = |opinion| evidence.as_ref().map_or(0.0, |evidence| evidence.correlation(&pattern(opinion)));
    // Two standard errors are added to each, so that chance alone prefers none.
    let chance = 2.0 / (probe(&targets).nrows() as f32).sqrt();
    let reliabilities: Vec<f32> = opinions.iter().map(|opinion| reliability(opinion).max(0.0) + chance).collect();
    let says: Vec<f32> =
        reliabilities.iter().map(|own| RELATIVE_RELIABILITY.at(own / highest(&reliabilities))).collect();
    Ok(says.iter().map(|say| say / says.iter().sum::<f32>()).collect())
}
