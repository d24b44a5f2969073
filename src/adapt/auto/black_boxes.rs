//! One opinion from the black boxes: a weighted mean of their logits.

use ndarray::{Array2, ArrayView2};

use super::constants::{DOUBT_OF_SCORES, LABEL_LEAD, LEAD_BY_RANK, SIGNIFICANCE};
use super::evidence::Source;
use super::scores::{Standardised, centre, inverse, probe, rows, rows_mut, spread};
use super::training::Training;
use crate::adapt::model::{Ensemble, LabelLead, LogProbabilities, Logits, Member, OriginalLabel};
use crate::adapt::sample::{Sample, select_rows};
use crate::adapt::softmax::{best_class, highest};
use crate::adapt::{BlackBox, Error, Step};
use crate::progress::Progress;

/// Settles a tie for the original label.
const NUDGE: f32 = 1e-3;
const QUANTILES: usize = 32;

pub(super) struct Opinion {
    pub(super) members: Vec<Member>,
    /// Of the training rows, each with a mean of 0.
    pub(super) logits: Array2<f32>,
    /// The share of it that comes from labels without probabilities.
    pub(super) bare: f32,
    pub(super) steps: Vec<Step>,
}

/// What a black box's answers are worth, and so how they become logits.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Probabilities,
    RankedLabels,
    Labels,
}

impl Opinion {
    /// Where there is anything to judge, the `referee` says how well the documents bear each black box out.
    pub(super) fn new(
        sample: &Sample,
        training: &Training,
        referee: &dyn Source,
        progress: &dyn Progress,
    ) -> Result<Self, Error> {
        let said = Vec::from_iter(sample.black_boxes.iter().map(|black_box| black_box.select(&training.rows)));
        let narrow = |scores: ArrayView2<f32>| training.classes.narrow(scores);
        let evidence = match &said[..] {
            [BlackBox { confidences: None, .. }] => None,
            _ => Some(referee.fit(&narrow(BlackBox::mean(&said).view()), progress)?.scores),
        };
        let logits_of = |members: Vec<Member>| {
            let classes = said[0].probabilities.ncols();
            let mut all = Logits::zeros(training.rows.last().map_or(0, |last| last + 1), classes);
            Ensemble::new(members, classes).score(sample, &training.rows, &mut all, progress)?;
            let mut logits = narrow(select_rows(&all.values, &training.rows).view());
            rows_mut(&mut logits).for_each(centre);
            Ok::<_, Error>(logits)
        };

        let (mut members, mut kinds, mut steps) = (Vec::new(), Vec::new(), Vec::new());
        for (place, black_box) in said.iter().enumerate() {
            let mut lead = LabelLead { black_box: place, by_rank: LEAD_BY_RANK, quantiles: quantiles(black_box) };
            let kind = match (&black_box.confidences, &evidence) {
                (Some(confidences), Some(evidence)) => {
                    let kind = judge_confidence(black_box, confidences, &lead, training, evidence);
                    steps.push(confidence_step(kind, &black_box.name));
                    kind
                }
                // Scores that are always certain say no more than labels.
                _ if black_box.labels_only || rows(black_box.probabilities.view()).all(is_certain) => Kind::Labels,
                _ => Kind::Probabilities,
            };
            if kind != Kind::RankedLabels {
                lead.quantiles.clear();
            }
            let logs = LogProbabilities { black_box: place, doubt: DOUBT_OF_SCORES, raises_original: said.len() == 1 };
            members.push(if kind == Kind::Probabilities {
                Member::new(1.0, logs)
            } else {
                Member::new(LABEL_LEAD, lead)
            });
            kinds.push(kind);
        }

        let mut says = vec![1.0];
        if let Some(evidence) = evidence.filter(|_| said.len() > 1) {
            says = weigh(said.iter().map(|black_box| narrow(black_box.probabilities.view())), &evidence);
            // Each is brought to one scale, so that the loudest does not drown the others.
            let spread_of = |member: &Member| Ok(spread(logits_of(vec![member.clone()])?.view()));
            let spreads: Vec<f32> = members.iter().map(spread_of).collect::<Result<_, Error>>()?;
            let common: f32 = says.iter().zip(&spreads).map(|(say, spread)| say * spread).sum();
            for ((member, say), spread) in members.iter_mut().zip(&says).zip(spreads) {
                member.weight *= say * common * inverse(spread);
            }
            let shown = |(black_box, say): (&BlackBox, &f32)| format!("{:?} {:.0}%", black_box.name, 100.0 * say);
            let shown = Vec::from_iter(said.iter().zip(&says).map(shown)).join(", ");
            steps.push(Step::taken(
                "sources",
                format!("Weighed each classifier by how well the documents bear it out: {shown}."),
            ));
        }
        members.push(Member::new(NUDGE, OriginalLabel));
        let bare = says.iter().zip(kinds).filter(|&(_, kind)| kind != Kind::Probabilities).map(|(say, _)| say).sum();
        Ok(Self { logits: logits_of(members.clone())?, members, bare, steps })
    }
}

fn is_certain(probabilities: &[f32]) -> bool {
    highest(probabilities) > 1.0 - DOUBT_OF_SCORES || probabilities.iter().all(|&other| other == probabilities[0])
}

fn quantiles(black_box: &BlackBox) -> Vec<Vec<f32>> {
    let mut of_classes = vec![Vec::new(); black_box.probabilities.ncols()];
    let stated = rows(black_box.probabilities.view()).zip(black_box.confidences.iter().flatten());
    for (said, &confidence) in stated.filter(|(_, confidence)| !confidence.is_nan()) {
        of_classes[best_class(said) as usize].push(confidence);
    }
    let thin = |mut all: Vec<f32>| {
        all.sort_unstable_by(f32::total_cmp);
        let count = all.len().min(QUANTILES);
        (0..count).map(|place| all[(2 * place + 1) * all.len() / (2 * count)]).collect()
    };
    of_classes.into_iter().map(thin).collect()
}

/// A confidence means something only if the documents agree more with the surer labels. It is a probability only if it
/// is also next to never below chance, as that of the best class cannot be.
fn judge_confidence(
    black_box: &BlackBox,
    confidences: &[f32],
    lead: &LabelLead,
    training: &Training,
    evidence: &Array2<f32>,
) -> Kind {
    let labels = rows(black_box.probabilities.view()).map(best_class);
    let mut pairs = vec![Vec::new(); training.classes.len()];
    for ((label, &confidence), evidence) in labels.zip(confidences).zip(rows(evidence.view())) {
        if let Some(column) = training.classes.column_of(label) {
            pairs[column].push((lead.rank(label, confidence) - 0.5, evidence[column]));
        }
    }
    let (mut covariance, mut variance) = (0.0, 0.0);
    for pairs in pairs {
        let mean = pairs.iter().map(|pair| pair.1).sum::<f32>() / pairs.len() as f32;
        for product in pairs.iter().map(|(rank, support)| rank * (support - mean)) {
            (covariance, variance) = (covariance + product, variance + product * product);
        }
    }
    let chance = (black_box.probabilities.ncols() as f32).recip();
    let below_chance = confidences.iter().filter(|&&confidence| confidence < chance).count();
    if covariance <= SIGNIFICANCE * variance.sqrt() {
        Kind::Labels
    } else if 100 * below_chance > confidences.len() {
        Kind::RankedLabels
    } else {
        Kind::Probabilities
    }
}

fn confidence_step(kind: Kind, name: &str) -> Step {
    let whose = if name.is_empty() { "The confidence".to_owned() } else { format!("The confidence of {name:?}") };
    match kind {
        Kind::Probabilities => {
            Step::taken("confidence", format!("{whose} behaves like a probability, and was taken for one."))
        }
        Kind::RankedLabels => Step::taken(
            "confidence",
            format!("{whose} is not a probability, so only its order within a class was used."),
        ),
        Kind::Labels => Step::declined(
            "confidence",
            format!("{whose} was not used: the documents do not bear its surer labels out better."),
        ),
    }
}

/// Each black box's share of the vote: the square of its correlation with the `evidence`, as for independent errors.
fn weigh(opinions: impl Iterator<Item = Array2<f32>>, evidence: &Array2<f32>) -> Vec<f32> {
    // What chance alone would give is added to each, so that it prefers none.
    let (chance, evidence) = ((probe(evidence).nrows() as f32).recip(), Standardised::new(probe(evidence)));
    let merit = |opinion| evidence.correlation(&Standardised::new(probe(&opinion))).max(0.0).powi(2) + chance;
    let merits = Vec::from_iter(opinions.map(merit));
    merits.iter().map(|merit| merit / merits.iter().sum::<f32>()).collect()
}
