//! The topic step: let the documents settle into clusters, and follow those as far as they prove to be the classes.
//!
//! Where classes are topics, clusters are far more accurate than a black box from another domain. Where they are not,
//! as with sentiment, EM finds clusters all the same. So the clusters overrule the black box only if they pass every
//! one of several tests, and otherwise at most settle its close calls.

use ndarray::{Array1, Array2};

use super::mixture::Mixture;
use super::scores::{
    Ramp, Standardised, add_scaled, add_to_rows, best_classes, disagreement, inverse, one_hot, rows, rows_mut, spread,
};
use super::teachers::{Lesson, probe};
use super::trust::Trust;
use super::view::{Reader, View};
use super::words::Terms;
use super::{confidence, shares};
use crate::adapt::word_weights::WordWeights;
use crate::adapt::{Step, model};
use crate::features::Weighting;
use crate::progress::{Canceled, Progress};

/// Of EM, where the clusters could overrule the black box, and where they cannot.
const ROUNDS: (usize, usize) = (10, 3);
/// The weight of clusters that pass every test, against other scores with a spread of 1.
const OVERRULING_WEIGHT: f32 = 8.0;
/// The weight for close calls, against scores with a spread of at most the second number.
const ADVISING_WEIGHT: (f32, f32) = (0.2, 1.5);
const EXAMPLES_FOR_HALF_ADVICE: f32 = 50.0;

/// The examples of each class and the coherence that are asked beside scores that come from the same words, and beside
/// a black box that may know more.
const BESIDE_SAME_WORDS: (Ramp, Ramp) = (Ramp(40.0, 80.0), Ramp(0.15, 0.27));
const BESIDE_OTHER_KNOWLEDGE: (Ramp, Ramp) = (Ramp(150.0, 400.0), Ramp(0.24, 0.34));
/// The correlation between what two halves of a document's words say.
const RELIABILITY: Ramp = Ramp(0.79, 0.89);
/// The correlation of the clusters with the black box's labels.
const KINSHIP: Ramp = Ramp(0.1, 0.3);
/// How many times as often the clusters contradict the black box as a model trained to imitate it does.
const DRIFT_TO_OVERRULE: Ramp = Ramp(1.85, 1.6);
const DRIFT_TO_ADVISE: Ramp = Ramp(1.6, 1.0);
/// How much closer that model is to the clusters than to the labels that it was trained on, as a correlation.
const ENDORSEMENT: Ramp = Ramp(-0.01, 0.03);
/// How many times as often they contradict it as finer clusters do. Where a class is several unrelated topics, one of
/// them may join another class's cluster, and returns once it has a component of its own.
const EXCESS_OVER_FINER: Ramp = Ramp(1.22, 1.08);
const SPARE_COMPONENTS: usize = 2;
/// With more classes, one stray topic is a small part of the batch and not worth the time.
const MOST_CLASSES_TO_REFINE: usize = 8;

pub(super) struct Topics {
    pub(super) view: View,
    /// Beside the scores that [`find`] was given.
    pub(super) weight: f32,
    /// From 0 to 1: how far the clusters passed every test.
    pub(super) proof: f32,
    /// The share of documents that the clusters themselves expect to get wrong.
    pub(super) doubt: f32,
    pub(super) step: Step,
}

/// `words` is the standardised evidence of the words, and `scale` the spread of the scores so far.
pub(super) fn find(
    terms: &Terms,
    words: &Array2<f32>,
    trust: Trust,
    scale: f32,
    lesson: &Lesson,
    progress: &dyn Progress,
) -> Result<Topics, Canceled> {
    let (examples, coherence) = if trust.shares_doubts(lesson) { BESIDE_SAME_WORDS } else { BESIDE_OTHER_KNOWLEDGE };
    let mut tests = vec![
        (examples.at(lesson.examples()), "there are too few documents of each class to be sure of them"),
        (coherence.at(trust.coherence), "the words show little that the black box misses"),
    ];
    let rounds = if tests.iter().all(|test| test.0 > 0.0) { ROUNDS.0 } else { ROUNDS.1 };
    let start = start(words, lesson);
    let fit = |spare| Mixture::fit(&terms.rows, start.view(), &lesson.known, spare, rounds, progress);
    let mixture = fit(0)?;
    let evidence = mixture.class_scores(lesson.len(), |_| true);

    let clusters = best_classes(probe(&evidence));
    let pattern = Standardised::new(one_hot(&clusters, lesson.classes()));
    let kinship = KINSHIP.at(pattern.correlation(&lesson.label_pattern));
    // Keeps the ratio steady where both are near 0.
    const SLACK: f32 = 0.003;
    let contradicted = disagreement(&clusters, &lesson.labels) + SLACK;
    let drift = contradicted / (trust.disagreement + SLACK);
    if rounds == ROUNDS.0 {
        let half = |half| Standardised::new(mixture.class_scores(clusters.len(), |column| column % 2 == half));
        let imitation = Standardised::new(probe(words).to_owned());
        let endorsement = imitation.correlation(&pattern) - imitation.correlation(&lesson.label_pattern);
        let fidelity = kinship * DRIFT_TO_OVERRULE.at(drift) * ENDORSEMENT.at(endorsement);
        let reliability = half(0).correlation(&half(1));
        tracing::debug!(reliability, endorsement, drift, "clusters");
        tests.push((fidelity, "the batch's clusters are not the black box's classes"));
        tests.push((RELIABILITY.at(reliability), "the clusters are not sharp enough"));
    }
    if lesson.classes() <= MOST_CLASSES_TO_REFINE && tests.iter().all(|test| test.0 > 0.0) {
        let finer = best_classes(fit(SPARE_COMPONENTS)?.class_scores(clusters.len(), |_| true).view());
        let excess = contradicted / (disagreement(&finer, &lesson.labels) + SLACK);
        tracing::debug!(excess, "finer clusters");
        tests.push((EXCESS_OVER_FINER.at(excess), "a class is made of several clusters"));
    }
    let proof: f32 = tests.iter().map(|test| test.0).product();
    let maturity = lesson.examples() / (lesson.examples() + EXAMPLES_FOR_HALF_ADVICE);
    let advice = kinship * DRIFT_TO_ADVISE.at(drift) * maturity * if lesson.bare { 0.5 } else { 1.0 };
    let weight = OVERRULING_WEIGHT * proof.powi(3) * scale + ADVISING_WEIGHT.0 * advice * scale.min(ADVISING_WEIGHT.1);

    let weakest = tests.iter().min_by(|a, b| a.0.total_cmp(&b.0)).map_or("", |test| test.1);
    let step = if proof > 0.5 {
        Step::taken("topics", "The documents form sharp clusters that match the classes, so the labels follow them.")
    } else if weight > 0.0 {
        Step::taken("topics", format!("Clusters of documents settled only close calls, because {weakest}."))
    } else {
        Step::declined("topics", format!("Clusters of documents were not followed, because {weakest}."))
    };
    let doubt = 1.0 - confidence::mean(probe(&evidence), 1.0);
    let readers = vec![Reader::Topics(reader(&mixture, terms, lesson.classes()), 1.0)];
    let informed = terms.rows.rows().map(|row| !row.is_empty()).collect();
    let view = View { evidence, informed, readers, offset: Array1::zeros(lesson.classes()) };
    Ok(Topics { view, weight, proof, doubt, step })
}

/// EM starts from bolder scores than the method would answer with, since it is tested afterwards.
fn start(words: &Array2<f32>, lesson: &Lesson) -> Array2<f32> {
    let mut scores = &lesson.logits * inverse(spread(probe(&lesson.logits)));
    scores.scaled_add(2.0 * (lesson.len() as f32 / lesson.classes() as f32 / 100.0).min(1.0).sqrt(), words);
    let bias = shares::matching_bias(scores.view(), &shares::of_black_box(lesson), 1);
    add_to_rows(&mut scores, &(&bias - bias.mean().unwrap_or(0.0)));
    scores *= inverse(spread(probe(&scores)));
    scores
}

fn reader(mixture: &Mixture, terms: &Terms, classes: usize) -> model::Mixture {
    let (components, owners) = (mixture.word_weights(), mixture.owners.clone());
    let mut weights = Array2::zeros((components.nrows(), classes));
    let mut parts = vec![0.0; classes];
    owners.iter().for_each(|&owner| parts[owner as usize] += 1.0);
    for (weights, components) in rows_mut(&mut weights).zip(rows(components.view())) {
        if owners.len() == classes {
            add_scaled(weights, 1.0, components);
            continue;
        }
        for (&owner, weight) in owners.iter().zip(components) {
            weights[owner as usize] += weight / parts[owner as usize];
        }
    }
    let words = WordWeights { vocabulary: terms.vocabulary.clone(), weighting: Weighting::Presence, weights };
    model::Mixture { words, components, log_shares: mixture.log_shares().to_owned(), owners }
}
