//! How much the vectors count.
//!
//! Where they contradict the black box, either may be wrong. If the black box's doubts and mistakes have nothing to do
//! with where a document lies, it knows things that the vectors do not, and they only settle its close calls. If it
//! stumbles where the vectors are unclear too, it reads what they read. They then count the more, the more often they
//! contradict it compared with how often they contradict themselves from one neighbour to the next.

use ndarray::{Array2, ArrayView2};

use super::graph::Graph;
use crate::adapt::auto::calibration::calibrate;
use crate::adapt::auto::scores::{
    Ramp, Standardised, best_classes, centre, disagreement, inverse, one_hot, rows, rows_mut, spread,
};
use crate::adapt::auto::teachers::{Lesson, probe};
use crate::adapt::auto::trust::{Trust, shared_doubts};
use crate::adapt::softmax::{highest, softmax_rows};

struct Rule {
    /// The weight for close calls, in the units of the scores so far: alone, and after words, which say much the same.
    light: (f32, f32),
    /// The heavy weight is this factor times the ratio of contradictions to this power.
    heavy: (f32, f32),
    /// With this many documents outside the largest class, the heavy weight is half of what it would be.
    documents_for_half: f32,
    coherence: Ramp,
    overlap: Ramp,
}

/// The overlap is the correlation of the black box's doubts with the vectors'.
const BESIDE_SCORES: Rule = Rule {
    light: (0.5, 0.4),
    heavy: (1.7, 1.2),
    documents_for_half: 500.0,
    coherence: Ramp(0.02, 0.5),
    overlap: Ramp(0.24, 0.33),
};
/// The overlap is how often the clearest documents are disputed, compared with all. A bare label gives way all at
/// once, so the weight starts lower and rises more steeply.
const BESIDE_LABELS: Rule = Rule {
    light: (1.1, 0.4),
    heavy: (0.17, 3.0),
    documents_for_half: 250.0,
    coherence: Ramp(0.02, 0.35),
    overlap: Ramp(0.6, 0.35),
};
/// The correlation of the vectors' labels with the black box's. Clusters with little of it are not the classes.
const KINSHIP: Ramp = Ramp(0.35, 0.5);
const DOCUMENTS_FOR_HALF_LIGHT: f32 = 30.0;
const HEAVIEST: f32 = 6.0;
/// Keeps a ratio of two rates steady where both are near 0.
const SLACK: f32 = 0.01;

/// What the black box and the words have made of the teachers.
pub(super) struct Heard<'a> {
    /// Probabilities, on the probe.
    pub(super) before: ArrayView2<'a, f32>,
    pub(super) labels: &'a [u32],
    pub(super) has_words: bool,
}

/// `evidence` is in log-odds, and `opinion` is the same with the class biases that make it a prediction.
pub(super) fn assess(
    evidence: &Array2<f32>,
    mut opinion: Array2<f32>,
    graph: &Graph,
    heard: Heard,
    lesson: &Lesson,
) -> Trust {
    let (evidence, named) = (probe(evidence), best_classes(opinion.view()));
    let disputed = disagreement(&named, &lesson.labels);
    let (rule, sign_of_overlap) = if lesson.bare {
        softmax_rows(&mut opinion, 1.0);
        (BESIDE_LABELS, (disputed_among_clearest(&opinion, &named, lesson) + SLACK / 2.0) / (disputed + SLACK))
    } else {
        (BESIDE_SCORES, shared_doubts(evidence, lesson))
    };
    let documents = (lesson.len() - lesson.counts.iter().max().unwrap_or(&0)) as f32;

    // A timid black box's logits are small, and evidence that is to leave them standing must be as small.
    let unit = inverse(spread(evidence));
    let ([slope], _) = calibrate([(&evidence * unit).view()], heard.before);
    let light = if heard.has_words { rule.light.1 } else { rule.light.0 };
    let light = light * slope * unit * documents / (documents + DOCUMENTS_FOR_HALF_LIGHT);

    let pattern = Standardised::new(one_hot(&named[..evidence.nrows()], lesson.classes()));
    let (coherence, kinship) = (coherence(graph, lesson), pattern.correlation(&lesson.label_pattern));
    // From 0, where neighbours are always named alike, to 1, where that is a matter of chance.
    let linked = |row| graph.links.row(row).iter().map(|link| (link.column, link.value));
    let patchiness = (1.0 - tally(linked, &named, lesson).correlation(&pattern)).max(0.0);
    let contradictions = (disagreement(&named, heard.labels) + SLACK) / (patchiness + 2.0 * SLACK);
    let support =
        rule.coherence.at(coherence) * KINSHIP.at(kinship) * documents / (documents + rule.documents_for_half);
    let heavy = (support * rule.heavy.0 * contradictions.powf(rule.heavy.1)).min(HEAVIEST);

    let overlap = rule.overlap.at(sign_of_overlap);
    let weight = light + overlap * (heavy - light).max(0.0);
    tracing::debug!(light, heavy, sign_of_overlap, coherence, kinship, patchiness, contradictions, "vectors");
    Trust { slope: 1.0, weight, overlap, coherence, disagreement: disputed }
}

/// How often the black box disagrees, in the third of each class that the vectors are surest of.
fn disputed_among_clearest(probabilities: &Array2<f32>, named: &[u32], lesson: &Lesson) -> f32 {
    let sureness: Vec<f32> = rows(probabilities.view()).map(highest).collect();
    let mut order: Vec<usize> = (0..named.len()).collect();
    order.sort_by(|&a, &b| named[a].cmp(&named[b]).then(sureness[b].total_cmp(&sureness[a])));
    let classes = order.chunk_by(|&a, &b| named[a] == named[b]);
    let clearest: Vec<usize> = classes.flat_map(|class| &class[..class.len().div_ceil(3)]).copied().collect();
    clearest.iter().filter(|&&row| named[row] != lesson.labels[row]).count() as f32 / clearest.len() as f32
}

/// How far two halves of a document's neighbours agree with each other, beyond what its own label explains.
fn coherence(graph: &Graph, lesson: &Lesson) -> f32 {
    let [first, second] = [0, 1].map(|half| {
        let voters = |row: usize| graph.nearest[row].iter().skip(half).step_by(2).map(|neighbour| (neighbour.row, 1.0));
        tally(voters, &lesson.labels, lesson)
    });
    first.correlation(&second) - first.correlation(&lesson.label_pattern) * second.correlation(&lesson.label_pattern)
}

/// For each teacher of the probe, the votes for each of the `labels` of its `voters`, who each have a weight.
fn tally<Voters: Iterator<Item = (u32, f32)>>(
    voters: impl Fn(usize) -> Voters,
    labels: &[u32],
    lesson: &Lesson,
) -> Standardised {
    let mut votes = Array2::zeros(probe(&lesson.logits).raw_dim());
    for (row, votes) in rows_mut(&mut votes).enumerate() {
        voters(row).for_each(|(voter, weight)| votes[labels[voter as usize] as usize] += weight);
        centre(votes);
    }
    Standardised::new(votes)
}
