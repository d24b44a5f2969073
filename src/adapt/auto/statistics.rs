//! What the batch shows of the black box, of the evidence and of the clusters, measured without true labels.
//!
//! A correlation is that of two score matrices on the probe, with labels as rows of one 1.

use ndarray::{Array1, Array2, ArrayView2};
use serde::Serialize;

use super::black_boxes::Opinion;
use super::blend::Blend;
use super::constants::{
    Chance, LARGEST_CLASS_SIZE, LARGEST_IMBALANCE, LONGEST_TEXT, RELIABILITY_BY_CHANCE, SEPARATION_BY_CHANCE,
    SIGNIFICANCE, SLACK, SMALL_CLASS_SIZE, USUAL_COHERENCE, USUAL_LENGTH,
};
use super::evidence::Reading;
use super::first_round::FirstRound;
use super::scores::{Standardised, disagreement, one_hot, probe};
use super::self_training::Clusters;
use super::shapes::{Leads, skewness};
use super::training::Training;
use crate::adapt::sample::class_counts;

/// The mean of a half-normal distribution, by its deviation: the distance between the halves of one normal cloud.
const DISTANCE_IN_ONE_CLOUD: f32 = 1.3;

#[derive(Debug, Serialize)]
pub(super) struct Statistics {
    /// The logarithm of the usual number of documents in a class.
    pub(super) class_size: f32,
    /// Without vectors, by how much that falls short of what words need.
    pub(super) scarcity: f32,
    /// The logarithm of the number of content words in a document.
    pub(super) length: f32,
    /// The spread of the logarithms of the classes' shares.
    pub(super) imbalance: f32,
    /// The share of the black boxes' vote that comes without probabilities.
    pub(super) bare: f32,

    /// Among documents with one label, the correlation of the evidence with the black box's logits. It is high where
    /// the black box reads what the sources read, and its mistakes cancel out across documents.
    pub(super) shared_doubts: f32,
    /// How much better single words and phrases predict the labels than topics or meaning do. A model from another
    /// domain leans on the few words that it knows.
    pub(super) literalness: f32,
    /// How far two independent views of a document agree beyond what its label explains: the sign of a class that the
    /// black box misses.
    pub(super) coherence: f32,
    /// The logarithm of the share of labels that the evidence contradicts in the surer half of each class.
    pub(super) clear_disputes: f32,
    /// How far the evidence has a tail toward the small classes, from -1 to 1. It has if they really are small.
    pub(super) skewness: f32,

    /// How far the correlation between what two halves of a document's words say of its cluster is beyond chance.
    pub(super) reliability: f32,
    /// By how much the clusters' distance among the vectors, in standard deviations, exceeds that of a cut through one
    /// normal cloud.
    pub(super) separation: f32,
    /// How far that is beyond chance.
    pub(super) clear_separation: f32,
    /// The logarithm of the share of documents near a border between clusters.
    pub(super) crowding: f32,

    /// The correlation of the clusters with the labels.
    pub(super) agreement: f32,
    /// The correlation of their evidence with that of the first round.
    pub(super) persistence: f32,
    /// How much closer topics or meaning are to the clusters than to the labels that they learned from.
    pub(super) endorsement: f32,
    /// Within a cluster, the correlation of that evidence with the labels: what they know that the clusters do not.
    pub(super) residual: f32,
    /// The logarithm of how many times as often the clusters contradict the labels as the first round does.
    pub(super) drift: f32,
    /// How often they do so in their surer halves, as a multiple of how often in all.
    pub(super) depth: f32,
    /// The largest cluster's share of the documents, less the largest class's.
    pub(super) growth: f32,
    /// 1 if the clusters are as uneven in size as the classes, and 0 if they have evened out.
    pub(super) kept_imbalance: f32,
}

impl Statistics {
    pub(super) fn measure(training: &Training, opinion: &Opinion, first: &FirstRound, clusters: &Clusters) -> Self {
        let (logits, evidence) = (probe(&opinion.logits), first.blend.evidence());
        let ((len, classes), labels) = (logits.dim(), &first.labels[..]);
        let settled = clusters.blend.evidence() + &clusters.blend.bias;
        let leads = Leads::new(settled.view());
        let (members, of_labels) = (&leads.members[..], &first.of_labels);
        let of_clusters = Standardised::of_labels(members, classes);
        let error = ((len * (classes - 1)) as f32).sqrt().recip();

        let [wording, topic, vector] =
            [Reading::Wording, Reading::Topic, Reading::Vector].map(|reading| first.blend.part(reading));
        let standardised = |scores: &Array2<f32>| Standardised::new(probe(scores));
        let broad = &vector.or(topic).or(wording).expect("there is a source").scores;
        let of_broad = standardised(broad);
        let broad_fit = of_broad.correlation(of_labels);
        // Texts that are plainly beside the point, such as pictures' captions, tell nothing of the black box.
        let literal_fit = (wording.map(|wording| standardised(&wording.scores).correlation(of_labels)))
            .filter(|own| own + SIGNIFICANCE * error > broad_fit / 4.0);

        let halves = |blend: &Blend, targets| {
            Some(blend.parts.iter().find_map(|part| part.1.halves(targets))?.each_ref().map(standardised))
        };
        let beyond_labels =
            |a: &Standardised, b: &Standardised| a.correlation(b) - a.correlation(of_labels) * of_labels.correlation(b);
        let (length, coherence) = if literal_fit.is_none() && vector.is_some() {
            (USUAL_LENGTH, USUAL_COHERENCE)
        } else {
            let of_halves = halves(&first.blend, &first.targets).map_or(0.0, |[a, b]| beyond_labels(&a, &b));
            let of_views = topic.zip(vector).map(|(topic, _)| beyond_labels(&standardised(&topic.scores), &of_broad));
            (training.length(), of_halves.max(of_views.unwrap_or(0.0)))
        };
        let reliability = halves(&clusters.blend, &clusters.targets).map_or(0.0, |[a, b]| a.correlation(&b));
        let distance = |scores| Leads::of_members(probe(scores), members.to_vec()).distance();
        let distance = clusters.blend.part(Reading::Vector).map_or(0.0, |part| distance(&part.scores));
        let separation = (distance - DISTANCE_IN_ONE_CLOUD).clamp(0.0, DISTANCE_IN_ONE_CLOUD);

        let within = |a: ArrayView2<f32>, b: ArrayView2<f32>, labels: &[u32]| {
            Standardised::within_labels(a, labels).correlation(&Standardised::within_labels(b, labels))
        };
        let [class_sizes, cluster_sizes] = [labels, members].map(|labels| class_counts(labels, classes));
        let largest = |sizes: &[usize]| sizes.iter().copied().max().unwrap_or(0) as f32 / len as f32;
        let disputes = disagreement(members, labels) + SLACK;
        let class_size = training.class_size.clamp(1.0, LARGEST_CLASS_SIZE).ln();
        Self {
            class_size,
            scarcity: if vector.is_some() { 0.0 } else { (SMALL_CLASS_SIZE.ln() - class_size).max(0.0) },
            length: length.min(LONGEST_TEXT).ln_1p(),
            imbalance: first.blend.bias.std(0.0).min(LARGEST_IMBALANCE),
            bare: opinion.bare,
            shared_doubts: within(evidence.view(), logits, labels),
            literalness: literal_fit.map_or(0.0, |literal_fit| literal_fit - broad_fit),
            coherence,
            clear_disputes: (first.clear_disputes + SLACK / 2.0).ln(),
            skewness: skewness(evidence.view(), &first.blend.bias).clamp(-1.0, 1.0),
            reliability: beyond(RELIABILITY_BY_CHANCE, reliability, error),
            separation,
            clear_separation: beyond(SEPARATION_BY_CHANCE, separation, (training.rows.len() as f32).sqrt().recip()),
            crowding: (leads.near_a_border() + 2.0 * SLACK).ln(),
            agreement: of_labels.correlation(&of_clusters),
            persistence: standardised(&evidence).correlation(&standardised(&settled)),
            endorsement: of_broad.correlation(&of_clusters) - broad_fit,
            residual: within(probe(broad), one_hot(labels, classes).view(), members),
            drift: (disputes / (first.disagreement + SLACK)).ln(),
            depth: (leads.clear_disputes(labels) + SLACK / 2.0) / disputes,
            growth: largest(&cluster_sizes) - largest(&class_sizes),
            kept_imbalance: slope_of_logarithms(&class_sizes, &cluster_sizes).clamp(-0.5, 1.5),
        }
    }
}

fn beyond(chance: Chance, statistic: f32, error: f32) -> f32 {
    (statistic - chance.level - chance.errors * error).max(0.0)
}

fn slope_of_logarithms(before: &[usize], after: &[usize]) -> f32 {
    let [mut before, after] = [before, after].map(|sizes| Array1::from_iter(sizes.iter().map(|&n| (n as f32).ln_1p())));
    before -= before.mean().unwrap_or(0.0);
    before.dot(&after) / (before.dot(&before) + SLACK)
}
