//! `auto`: weighs what the batch says of each document against what the black box says.
//!
//! 1. `training` picks the documents to learn from, one for each group of copies.
//! 2. `black_boxes` makes one set of logits of their answers.
//! 3. Each source of `evidence` learns those in the `first_round`, and judges each document by the others.
//! 4. `self_training` lets the sources go on from their own labels, to clusters.
//! 5. The `combiner` weighs the three by the batch's `statistics` and the `rule`.
//! 6. The `solution` is a model and its logits, on which any `class_priors` are imposed.

mod accuracy;
mod black_boxes;
mod blend;
mod calibration;
mod class_priors;
mod classes;
mod combiner;
mod constants;
mod evidence;
mod first_round;
mod near_copies;
mod rule;
mod scores;
mod self_training;
mod shapes;
mod solution;
mod statistics;
mod trace;
mod training;

pub(super) use constants::MOST_TRAINING_ROWS;
pub(super) use training::most_terms;

use self::scores::add_to_rows;
use self::solution::Solution;
use super::fitted::{Attempt, Fitted};
use super::sample::Sample;
use super::{Error, Options, Step};
use crate::features::is_missing;
use crate::progress::Progress;

pub(super) fn fit(
    sample: &Sample,
    classes: &[String],
    options: &Options,
    progress: &dyn Progress,
) -> Result<Attempt, Error> {
    let Solution { mut ensemble, mut logits, mut steps } = match solve(sample, options, progress)? {
        Ok(solution) => solution,
        Err(reason) => return Ok(Attempt::Declined(reason.to_owned())),
    };
    if let Some(priors) = &options.class_priors {
        let priors = Vec::from_iter(classes.iter().map(|class| priors[class] as f32));
        let bias = class_priors::bias(&priors, &logits, sample);
        add_to_rows(&mut logits.values, &bias);
        ensemble.bias += &bias;
        ensemble.unlearned.clear();
        steps.push(Step::taken("class_priors", "Gave each class the share of the documents that you stated."));
    }
    let predictions = ensemble.decide(logits, sample);
    Ok(Attempt::Fitted(Box::new(Fitted { predictions, ensemble, steps, warnings: vec![] })))
}

/// A document without a vector gets what the words alone give it.
fn solve(sample: &Sample, options: &Options, progress: &dyn Progress) -> Result<Result<Solution, &'static str>, Error> {
    let (vectors, find) =
        (sample.corpus.vectors(), |with_vectors| Solution::find(sample, with_vectors, options, progress));
    let missing = Vec::from_iter((0..sample.len()).filter(|&row| vectors.is_none_or(|all| is_missing(all.row(row)))));
    if missing.is_empty() || missing.len() == sample.len() {
        return find(missing.is_empty());
    }
    Ok(match (find(true)?, find(false)?) {
        (Ok(mut solution), Ok(by_words)) => {
            solution.take_rows(&missing, &by_words);
            Ok(solution)
        }
        (by_vectors, by_words) => by_vectors.or(by_words),
    })
}
