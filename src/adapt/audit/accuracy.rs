//! The audit: accuracy before and after, and a threshold.
//!
//! The sample shows how often the labels would be right had no document seen its own answer. What the answers
//! themselves put right is known exactly, and is added to that.

use serde::Serialize;
use utoipa::ToSchema;

use super::intervals::share_interval;
use super::sample::{Strata, Stratum};
use super::tally::{Finding, Tally};
use super::threshold::{Checked, fewest_answers, lowest_safe};

/// Sampled documents teach one another, so their errors vary more than independent ones (Bates, Hastie and Tibshirani,
/// 2021). On the benchmark's tasks the variance was a tenth larger, and the estimate slightly low.
const CROSS_VALIDATION_VARIANCE: f64 = 1.15;

/// A document, with the label that it gets without its own answer or its copies'.
#[derive(Debug, Clone, Copy)]
pub struct Judged {
    pub original_label: Option<u32>,
    pub label: u32,
    pub confidence: f32,
    /// The answer on it or on a copy; `Some(None)` is "cannot tell".
    pub answer: Option<Option<u32>>,
}

/// What the random sample shows of the whole batch.
#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct Audit {
    /// The answers that count as a random sample.
    pub answered: u64,
    /// Of the original labels; null if the documents came without any.
    #[schema(required)]
    pub accuracy_before: Option<Interval>,
    /// Of the results, confirmed labels included.
    pub accuracy_after: Interval,
    /// The second less the first: 0.05 is five points.
    #[schema(required)]
    pub gain: Option<Interval>,
    /// Null if the sample shows none.
    #[schema(required)]
    pub threshold: Option<Threshold>,
    /// Why `threshold` is null.
    #[schema(required)]
    pub reason: Option<String>,
}

/// A share, with a 95% interval.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, ToSchema)]
pub struct Interval {
    /// Null until a document of the sample has been given a class.
    #[schema(required)]
    pub value: Option<f64>,
    pub low: f64,
    pub high: f64,
}

/// Unconfirmed labels with at least this `confidence` reach the precision, with 95% certainty.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, ToSchema)]
pub struct Threshold {
    pub confidence: f64,
    /// The share of the unconfirmed documents that have it.
    pub share: f64,
}

impl Judged {
    fn differs(&self) -> bool {
        self.original_label != Some(self.label)
    }

    fn finding(&self) -> Option<Finding> {
        let class = self.answer??;
        Some(Finding { was_right: self.original_label == Some(class), is_right: self.label == class })
    }
}

pub fn audit(strata: &Strata, documents: &[Judged], precision: f64) -> Audit {
    let strata = strata.sampled(|row| documents[row].answer.is_some());
    let [before, after, gain] = intervals(&strata, documents);
    let has_originals = documents.iter().any(|document| document.original_label.is_some());
    let threshold = threshold(&strata, documents, precision);
    Audit {
        answered: strata.iter().map(|stratum| stratum.sampled as u64).sum(),
        accuracy_before: has_originals.then_some(before),
        accuracy_after: after,
        gain: has_originals.then_some(gain),
        reason: threshold.clone().err(),
        threshold: threshold.ok(),
    }
}

/// Documents counted one by one.
#[derive(Default)]
struct Census {
    size: f64,
    /// Given a class by a person.
    told: f64,
    was_right: f64,
    is_right: f64,
    /// Not given one, and with a label other than the original.
    open_changes: f64,
}

impl Census {
    fn of<'a>(documents: impl Iterator<Item = &'a Judged>) -> Self {
        let (mut census, count) = (Self::default(), |holds: bool| f64::from(u8::from(holds)));
        for document in documents {
            let finding = document.finding();
            census.size += 1.0;
            census.told += count(finding.is_some());
            census.was_right += count(finding.is_some_and(|finding| finding.was_right));
            census.is_right += count(finding.is_some_and(|finding| finding.is_right));
            census.open_changes += count(finding.is_none() && document.differs());
        }
        census
    }
}

/// The sampled strata, sorted again by whether a label differs from the original now: the gain lies in those alone.
struct Groups {
    /// The size and the sample of the documents that kept their label, and of the others.
    parts: [(f64, Tally); 2],
    whole: Tally,
}

impl Groups {
    /// How many documents are `right`, and bounds on that in which "cannot tell" may go either way.
    fn total(&self, right: fn(&Tally) -> f64, inflation: f64) -> (Option<f64>, f64, f64) {
        let Self { parts, whole } = self;
        if whole.weight == 0.0 {
            return (None, 0.0, 0.0);
        }
        let parts = parts.map(|(size, tally)| (size, if tally.weight > 0.0 { tally } else { *whole }));
        let value = whole.share(right(whole)).map(|overall| {
            parts.iter().map(|(size, tally)| size * tally.share(right(tally)).unwrap_or(overall)).sum::<f64>()
        });
        let bounds = |untold_right: f64| {
            let share = |tally: &Tally| (right(tally) + untold_right * tally.untold) / tally.weight;
            let mean = parts.iter().map(|(size, tally)| size * share(tally)).sum::<f64>() / whole.weight;
            // The variance between the groups is no part of the error. Each is shrunk by one answer toward the mean.
            let one_answer = whole.weight / whole.effective_size();
            let gap = |tally: &Tally| (share(tally) - mean) * tally.weight / (tally.weight + one_answer);
            let between = parts.iter().map(|(size, tally)| size * gap(tally).powi(2)).sum::<f64>() / whole.weight;
            let design_effect = 1.0 - between / (mean * (1.0 - mean)).max(f64::EPSILON);
            share_interval(mean, whole.effective_size() / (inflation * design_effect.max(f64::EPSILON)))
        };
        (value, bounds(0.0).0 * whole.weight, bounds(1.0).1 * whole.weight)
    }
}

/// Accuracy before, accuracy after, and the gain.
fn intervals(strata: &[Stratum], documents: &[Judged]) -> [Interval; 3] {
    let sampled = || strata.iter().filter(|stratum| stratum.sampled > 0);
    let covered = || sampled().flat_map(|stratum| stratum.rows).map(|&row| &documents[row]);
    let (all, inside) = (Census::of(documents.iter()), Census::of(covered()));
    let differing = covered().filter(|document| document.differs()).count() as f64;
    let parts = [inside.size - differing, differing].map(|size| (size, Tally::default()));
    let mut groups = Groups { parts, whole: Tally::default() };
    for (row, weight) in sampled().flat_map(|stratum| stratum.weighted()) {
        groups.parts[usize::from(documents[row].differs())].1.add(weight, documents[row].finding());
        groups.whole.add(weight, documents[row].finding());
    }

    // In documents from here on. Of those that no sample covers and no person has labelled, nothing is known.
    let (open, unknown) = (all.size - all.told, (all.size - all.told) - (inside.size - inside.told));
    let accuracy = |right: fn(&Tally) -> f64, inflation: f64, added: f64, certain: f64| {
        let (value, low, high) = groups.total(right, inflation);
        let value = value.map(|value| value + added + unknown * value / inside.size).or((open == 0.0).then_some(added));
        Interval { value, low: low + added, high: high + added + unknown }.within(certain, certain + open)
    };
    let added_before = all.was_right - inside.was_right;
    let added_after = all.told - inside.is_right;
    let before = accuracy(|tally| tally.was_right, 1.0, added_before, all.was_right);
    let after = accuracy(|tally| tally.is_right, CROSS_VALIDATION_VARIANCE, added_after, all.told);

    let (low, high) = groups.parts[1].1.gain_bounds();
    let (added, unknown) = (added_after - added_before, all.open_changes - inside.open_changes);
    let gain = Interval {
        value: after.value.zip(before.value).map(|(after, before)| after - before),
        low: low * differing + added - unknown,
        high: high * differing + added + unknown,
    };
    let certain = all.told - all.was_right;
    [before, after, gain.within(certain - all.open_changes, certain + all.open_changes)].map(|sum| sum.over(all.size))
}

impl Interval {
    fn within(self, least: f64, most: f64) -> Self {
        let (low, high) = (self.low.clamp(least, most), self.high.clamp(least, most));
        Self { value: self.value.map(|value| value.max(low).min(high)), low, high }
    }

    fn over(self, size: f64) -> Self {
        let share = |sum: f64| in_millionths(sum / size);
        Self { value: self.value.map(share), low: share(self.low), high: share(self.high) }
    }
}

/// As results are written.
fn in_millionths(share: f64) -> f64 {
    (share * 1e6).round() / 1e6
}

fn threshold(strata: &[Stratum], documents: &[Judged], precision: f64) -> Result<Threshold, String> {
    let open: Vec<_> = documents.iter().filter(|document| document.finding().is_none()).collect();
    if open.is_empty() {
        return Err("every document is confirmed".to_owned());
    }
    // The test needs equal weights, so each stratum goes only as far as all of them do, within a document.
    let reach = |stratum: &Stratum| (stratum.sampled + 1) as f64 / stratum.rows.len() as f64;
    let reach = strata.iter().map(reach).fold(1.0, f64::min);
    let rows = strata
        .iter()
        .flat_map(|stratum| &stratum.rows[..stratum.sampled.min((reach * stratum.rows.len() as f64).ceil() as usize)]);
    let written = |document: &Judged| in_millionths(document.confidence.into());
    let checked = |&row: &usize| Checked {
        confidence: written(&documents[row]) as f32,
        is_right: documents[row].finding().is_some_and(|finding| finding.is_right),
    };
    let (sample, fewest): (Vec<_>, _) = (rows.map(checked).collect(), fewest_answers(precision));
    let size = sample.len();
    if size < fewest {
        return Err(format!(
            "a precision of {precision} takes at least {fewest} answers on the random sample, and there are {size}"
        ));
    }
    let confidence = lowest_safe(sample, precision).map(|confidence| in_millionths(confidence.into()));
    let passing = |least: f64| open.iter().filter(|document| written(document) >= least).count() as f64;
    let threshold =
        |confidence| Threshold { confidence, share: in_millionths(passing(confidence) / open.len() as f64) };
    confidence.map(threshold).filter(|threshold| threshold.share > 0.0).ok_or_else(|| {
        format!(
            "among the {size} answers on the random sample, even the surest labels are wrong too often to show a \
             precision of {precision}; answer more, or ask for less"
        )
    })
}
