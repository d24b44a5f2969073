//! What a document's vector says of its class.
//!
//! Two views share the work. `directions` finds a class that is one side of the space, such as a sentiment, and
//! `graph` finds one that is a few tight clusters, such as an intent. Both learn from the labels so far, with each
//! document left out of its own evidence; `weight` then decides how much they count.

mod directions;
mod graph;
mod weight;

use ndarray::Array2;

use self::graph::Graph;
use super::blend::Blend;
use super::calibration::{calibrate, is_significant};
use super::scores::{add_to_rows, best_classes, column_means, rows_mut};
use super::teachers::{Lesson, probe};
use super::{confidence, shares};
use crate::adapt::softmax::softmax_rows;
use crate::adapt::{Error, Step};
use crate::features::VectorSpace;
use crate::progress::Progress;

const STEP: &str = "vectors";
/// Each round after the first learns from the labels that the last one corrected. More rounds drift.
const ROUNDS: usize = 3;
/// Between rounds, the evidence counts this many times as much as the black box.
const WEIGHT_BETWEEN_ROUNDS: f32 = 2.0;

/// Adds the teachers' `vectors` to `blend`, whose scores are log-probabilities.
///
/// `error` is the share of its labels that are expected to be wrong, if it has heard the words.
pub(super) fn join(
    vectors: &Array2<f32>,
    blend: &mut Blend,
    error: Option<f32>,
    lesson: &Lesson,
    progress: &dyn Progress,
) -> Result<Step, Error> {
    let space = VectorSpace::fit(vectors.view());
    let points = space.place(vectors.view());
    let ridge = directions::ridge(&points, lesson, progress)?;
    let graph = Graph::new(&space, &points, lesson, progress)?;

    let mut before = blend.scores(lesson.logits.view());
    let labels = best_classes(before.view());
    softmax_rows(&mut before, 1.0);
    let targets = with_confirmed(halfway_to_labels(&before, &labels), lesson);
    let learn = |beliefs: &Array2<f32>| {
        let views = [directions::view(&ridge, &space, &points, beliefs, progress)?, graph.view(beliefs, progress)?];
        let [first, second] = views.map(|view| view.standardised());
        let (slopes, bias) = calibrate([probe(&first.evidence), probe(&second.evidence)], probe(&targets));
        Ok::<_, Error>((first.scaled(slopes[0]).joined(second.scaled(slopes[1])), slopes, bias))
    };
    let (mut view, mut slopes, mut bias) = learn(&targets)?;
    let useful = is_significant(probe(&view.evidence), probe(&targets));
    for _ in (1..ROUNDS).filter(|_| useful) {
        (view, slopes, bias) = learn(&revised(view.evidence, &targets, lesson))?;
    }
    progress.checkpoint()?;

    let mut opinion = view.evidence.clone();
    add_to_rows(&mut opinion, &bias);
    let heard = weight::Heard { before: probe(&before), labels: &labels, has_words: error.is_some() };
    let trust = weight::assess(&view.evidence, opinion, &graph, heard, lesson);
    if !useful || slopes == [0.0; 2] || trust.weight == 0.0 {
        return Ok(Step::declined(STEP, "The vectors do not predict the black box's labels."));
    }
    blend.views.push((view, trust.weight));
    blend.bias += &shares::keep_uneven(&blend.scores(lesson.logits.view()), &labels);
    // The further the vectors outweigh the black box, the more of their disputes are its mistakes and are mended.
    let own = confidence::expected_error(&[trust], lesson).min(trust.disagreement / trust.weight.sqrt());
    confidence::expect(blend, error.map_or(own, |error| error + trust.overlap * (own - error).min(0.0)), lesson);
    let reason = format!(
        "Judged each document by the vectors of {} others, {:.0}% of it by its {} nearest. They agree with the black \
         box on {:.0}% of the documents, and their evidence counts {:.1} times as much as all the rest.",
        lesson.len() - 1,
        100.0 * slopes[1] / (slopes[0] + slopes[1]),
        graph.neighbours(),
        100.0 * (1.0 - trust.disagreement),
        trust.weight,
    );
    Ok(Step::taken(STEP, reason))
}

/// The probabilities of a timid black box teach little, and its labels alone lose its doubts.
fn halfway_to_labels(probabilities: &Array2<f32>, labels: &[u32]) -> Array2<f32> {
    let mut halfway = probabilities * 0.5;
    rows_mut(&mut halfway).zip(labels).for_each(|(row, &label)| row[label as usize] += 0.5);
    halfway
}

/// What the next round learns from. The classes keep their sizes, or the large ones would swallow the small.
fn revised(mut evidence: Array2<f32>, targets: &Array2<f32>, lesson: &Lesson) -> Array2<f32> {
    evidence *= WEIGHT_BETWEEN_ROUNDS;
    let mut beliefs = evidence + &lesson.logits;
    softmax_rows(&mut beliefs, 1.0);
    beliefs *= &(column_means(targets.view()) / (column_means(beliefs.view()) + 1e-4));
    for row in rows_mut(&mut beliefs) {
        let sum = row.iter().sum::<f32>().max(f32::MIN_POSITIVE);
        row.iter_mut().for_each(|belief| *belief /= sum);
    }
    with_confirmed(beliefs, lesson)
}

fn with_confirmed(mut beliefs: Array2<f32>, lesson: &Lesson) -> Array2<f32> {
    for (row, _) in lesson.known.iter().enumerate().filter(|(_, known)| known.is_some()) {
        beliefs.row_mut(row).assign(&lesson.targets.row(row));
    }
    beliefs
}
