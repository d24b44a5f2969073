//! What the batch shows of the black box, of the evidence and of the clusters, measured without true labels.
//!
//! A correlation is that of two score matrices on the probe, with labels as rows of one 1.

use ndarray::{Array1, Array2, ArrayView2};

use super::black_boxes::Opinion;
use super::classes::usual_size;
use super::constants::SIGNIFICANCE;
use super::evidence::Reading;
use super::first_round::FirstRound;
use super::scores::{Standardised, best_classes, disagreement, inverse, one_hot, probe, rows};
use super::self_training::{Clusters, lead_of};
use crate::adapt::sample::class_counts;

/// Keeps the logarithm of a share steady near 0.
const SLACK: f32 = 0.01;

#[derive(Debug)]
pub(super) struct Statistics {
    /// The logarithm of the usual number of documents in a class, which counts up to 500.
    pub(super) class_size: f32,
    /// The logarithm of the number of classes.
    pub(super) classes: f32,
    /// The spread of the logarithms of the classes' shares, which counts up to 1.2.
    pub(super) imbalance: f32,
    /// The share of the black boxes' vote that comes without probabilities.
    pub(super) bare: f32,
    /// 1 with vectors, and 0 without.
    pub(super) vectors: f32,

    /// The correlation of the evidence with the labels.
    pub(super) agreement: f32,
    /// Among documents with one label, the correlation of the evidence with the black box's logits. It is high where
    /// the black box reads what the sources read, and its mistakes cancel out across documents.
    pub(super) shared_doubts: f32,
    /// How much better single words and phrases predict the labels than topics or meaning do. A model from another
    /// domain leans on the few words that it knows.
    pub(super) literalness: f32,
    /// How far two independent views of a document agree beyond what its label explains: the sign of a class that the
    /// black box misses.
    pub(super) coherence: f32,
    /// How far the evidence has a tail toward the small classes, from -1 to 1. It has if they really are small.
    pub(super) skewness: f32,

    /// By how much the correlation between what two halves of a document's words say of its cluster
    /// exceeds 0.8 and its own sampling error.
    pub(super) reliability: f32,
    /// By how much the clusters' distance among the vectors, in standard deviations, exceeds that of a cut through one
    /// normal cloud.
    pub(super) separation: f32,
    /// How much closer topics or meaning are to the clusters than to the labels that they learned from.
    pub(super) endorsement: f32,
    /// Within a cluster, the correlation of that evidence with the labels: what they know that the clusters do not.
    pub(super) residual: f32,
    /// The logarithm of how many times as often the clusters contradict the labels as the first round does.
    pub(super) drift: f32,
    /// The logarithm of the share of labels that are contradicted in the surer half of each cluster.
    pub(super) clear_disputes: f32,
    /// That share, as a multiple of the share in the whole of each.
    pub(super) depth: f32,
    /// The largest cluster's share of the documents, less the largest class's.
    pub(super) growth: f32,
}

impl Statistics {
    pub(super) fn measure(opinion: &Opinion, first: &FirstRound, clusters: &Clusters) -> Self {
        let (logits, classes) = (probe(&opinion.logits), opinion.logits.ncols());
        let (len, labels) = (logits.nrows(), best_classes(logits));
        let (evidence, settled) = (first.blend.evidence(), clusters.blend.evidence() + &clusters.blend.bias);
        let (evidence, members) = (evidence.view(), best_classes(settled.view()));
        let [of_labels, of_clusters] = [&labels, &members].map(|labels| Standardised::of_labels(labels, classes));

        let [wording, topic, vector] =
            [Reading::Wording, Reading::Topic, Reading::Vector].map(|reading| first.blend.part(reading));
        let broad = probe(&vector.or(topic).or(wording).expect("there is a source").scores);
        let fit = |scores: ArrayView2<f32>| Standardised::new(scores).correlation(&of_labels);
        let broad_fit = fit(broad);
        let between = |[a, b]: [&Array2<f32>; 2]| Standardised::new(probe(a)).correlation(&Standardised::new(probe(b)));
        let beyond_labels = |views: [&Array2<f32>; 2]| between(views) - fit(probe(views[0])) * fit(probe(views[1]));
        let halves = |targets| first.blend.parts.iter().find_map(|part| part.0.halves(targets, len));
        let within = |a, b, labels: &[u32]| {
            Standardised::within_labels(a, labels).correlation(&Standardised::within_labels(b, labels))
        };
        let largest = |labels: &[u32]| class_counts(labels, classes).into_iter().max().unwrap_or(0) as f32 / len as f32;
        let disputes = disagreement(&members, &labels) + SLACK;
        let clear_disputes = disputes_in_surer_half(settled.view(), &members, &labels) + SLACK / 2.0;
        let error = ((len * (classes - 1)) as f32).sqrt().recip();
        // Texts that are plainly beside the point, such as pictures' captions, tell nothing of the black box.
        let says_something = |own: &f32| own + SIGNIFICANCE * error > broad_fit / 4.0;
        let literal_fit = wording.map(|wording| fit(probe(&wording.scores)));
        let labelled = one_hot(&labels, classes);
        Self {
            class_size: usual_size(&class_counts(&best_classes(opinion.logits.view()), classes)).clamp(1.0, 500.0).ln(),
            classes: (classes as f32).ln(),
            imbalance: first.blend.bias.std(0.0).min(1.2),
            bare: opinion.bare,
            vectors: f32::from(vector.is_some()),
            agreement: fit(evidence),
            shared_doubts: within(evidence, logits, &labels),
            literalness: literal_fit.filter(says_something).map_or(0.0, |literal_fit| literal_fit - broad_fit),
            coherence: f32::max(
                halves(&first.targets).map_or(0.0, |halves| beyond_labels(halves.each_ref())),
                topic.zip(vector).map_or(0.0, |(topic, vector)| beyond_labels([&topic.scores, &vector.scores])),
            ),
            skewness: skewness(evidence, &first.blend.bias),
            reliability: halves(&clusters.targets)
                .map_or(0.0, |halves| (between(halves.each_ref()) - 0.8 - 0.7 * error).max(0.0)),
            separation: clusters
                .blend
                .part(Reading::Vector)
                .map_or(0.0, |part| separation(probe(&part.scores), &members)),
            endorsement: Standardised::new(broad).correlation(&of_clusters) - broad_fit,
            residual: within(broad, labelled.view(), &members),
            drift: (disputes / (first.disagreement + SLACK)).ln(),
            clear_disputes: clear_disputes.ln(),
            depth: clear_disputes / disputes,
            growth: largest(&members) - largest(&labels),
        }
    }
}

/// The share of the `labels` that differ from their row's best class, its `member`, among the surer half of each class.
pub(super) fn disputes_in_surer_half(scores: ArrayView2<f32>, members: &[u32], labels: &[u32]) -> f32 {
    let mut clusters = vec![Vec::new(); scores.ncols()];
    for ((scores, &member), &label) in rows(scores).zip(members).zip(labels) {
        clusters[member as usize].push((lead_of(member, scores), member != label));
    }
    clusters.iter_mut().for_each(|cluster| cluster.sort_by(|a, b| b.0.total_cmp(&a.0)));
    let surer = || clusters.iter().flat_map(|cluster| &cluster[..cluster.len().div_ceil(2)]);
    surer().filter(|(_, disputed)| *disputed).count() as f32 / surer().count() as f32
}

/// Of the evidence along the direction from the large classes to the small.
fn skewness(evidence: ArrayView2<f32>, log_shares: &Array1<f32>) -> f32 {
    let mut toward_small = evidence.dot(&(log_shares.mean().unwrap_or(0.0) - log_shares));
    toward_small -= toward_small.mean().unwrap_or(0.0);
    toward_small *= inverse(toward_small.std(0.0));
    toward_small.mapv(|score| score.powi(3)).mean().unwrap_or(0.0).clamp(-1.0, 1.0)
}

/// The mean lead of each document's cluster over the next, by its deviation within a cluster; all clusters count alike.
fn separation(scores: ArrayView2<f32>, members: &[u32]) -> f32 {
    /// The mean of a half-normal distribution, by its deviation.
    const OF_ONE_CLOUD: f32 = 1.3;
    let mut leads = vec![Vec::new(); scores.ncols()];
    rows(scores).zip(members).for_each(|(scores, &member)| leads[member as usize].push(lead_of(member, scores)));
    let clusters = Vec::from_iter(leads.into_iter().filter(|leads| leads.len() > 1).map(Array1::from));
    if clusters.len() < 2 {
        return 0.0;
    }
    let mean = |of: fn(&Array1<f32>) -> f32| clusters.iter().map(of).sum::<f32>() / clusters.len() as f32;
    let distance =
        mean(|leads| leads.mean().unwrap_or(0.0)) / mean(|leads| leads.var(1.0)).sqrt().max(f32::MIN_POSITIVE);
    (distance - OF_ONE_CLOUD).clamp(0.0, OF_ONE_CLOUD)
}
