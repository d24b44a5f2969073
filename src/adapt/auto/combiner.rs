//! The one rule that weighs the evidence against the black box:
//!
//! ```text
//! logits = black box + (1 - trust) · evidence · (first round + shares · log shares) + trust · 30 · clusters
//! ```
//!
//! `evidence`, `shares` and `trust` are the [`Weights`] that follow from the batch's [`Statistics`].

use super::accuracy;
use super::black_boxes::Opinion;
use super::blend::Blend;
use super::constants::WEIGHT_OF_CLUSTERS;
use super::evidence::Source;
use super::first_round::FirstRound;
use super::rule::Weights;
use super::self_training::Clusters;
use super::statistics::Statistics;
use super::trace;
use super::training::Training;
use crate::adapt::{Error, Step};
use crate::progress::{Progress, phase};

/// What is added to the black box's logits.
pub(super) struct Combined<'a> {
    pub(super) blends: [Blend<'a>; 2],
    /// The share of the labels that are then expected to be right.
    pub(super) accuracy: f32,
    pub(super) steps: Vec<Step>,
}

/// `None` if the sources say nothing of the classes.
pub(super) fn combine<'a>(
    training: &Training,
    sources: &[&'a dyn Source],
    opinion: &Opinion,
    progress: &dyn Progress,
) -> Result<Option<Combined<'a>>, Error> {
    let Some(mut first) = phase(progress, "denoising", 0.45, || FirstRound::fit(sources, opinion, progress))? else {
        return Ok(None);
    };
    let mut clusters = phase(progress, "finding clusters", 0.6, || Clusters::fit(&first, &opinion.logits, progress))?;
    let statistics = Statistics::measure(training, opinion, &first, &clusters);
    let weights = Weights::new(&statistics);
    let trust = weights.trust();
    tracing::debug!(?statistics, ?weights, trust, "combining");
    trace::terms(&statistics, opinion, &first, &clusters);

    let accuracy = accuracy::expected(opinion, &first, weights);
    let mut steps = steps_of_sources(&first, weights.evidence);
    steps.push(step_of_clusters(trust, weights.distinct < weights.faithful));
    first.blend.bias *= weights.shares;
    first.blend.scale((1.0 - trust) * weights.evidence);
    clusters.blend.scale(trust * WEIGHT_OF_CLUSTERS);
    Ok(Some(Combined { blends: [first.blend, clusters.blend], accuracy, steps }))
}

fn steps_of_sources(first: &FirstRound, weight: f32) -> Vec<Step> {
    let total: f32 = first.blend.weights.iter().sum();
    let step = |(source, &own): (&dyn Source, &f32)| {
        let (name, read) = (source.name(), source.describe());
        if own == 0.0 {
            return Step::declined(name, format!("Left out {read}, which did not predict the classifier's labels."));
        }
        Step::taken(name, format!("Judged each document by {read}, for {:.0}% of the evidence.", 100.0 * own / total))
    };
    let mut steps = Vec::from_iter(first.blend.parts.iter().map(|part| part.0).zip(&first.blend.weights).map(step));
    let reason = format!(
        "The evidence agrees with the classifier on {:.0}% of the documents, and counts {weight:.1} times as much as it.",
        100.0 * (1.0 - first.disagreement),
    );
    steps.push(Step::taken("weighing", reason));
    steps
}

fn step_of_clusters(trust: f32, blurred: bool) -> Step {
    let doubt = if blurred { "they are not distinct enough" } else { "they do not seem to be the classes" };
    if trust * WEIGHT_OF_CLUSTERS > 4.0 {
        Step::taken("clusters", "The documents form distinct groups that match the classes, so the labels follow them.")
    } else if trust > 0.0 {
        Step::taken("clusters", format!("Groups of like documents settled only close calls, because {doubt}."))
    } else {
        Step::declined("clusters", format!("Groups of like documents were not followed, because {doubt}."))
    }
}
