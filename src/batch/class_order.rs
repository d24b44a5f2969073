//! Catches `classes` in another order than the classifier's, where labels come beside bare scores.

use std::collections::BTreeMap;

use super::Error;
use super::error::quoted_list;

/// With fewer labels than this, their disagreement with the scores says nothing of the classes' order.
const LABELS_TO_JUDGE: usize = 3;
/// A vendor's own thresholds never overrule this share of its scores.
const CONTRADICTION_TO_REFUSE: f64 = 0.9;

/// `best` are the classes that the scores prefer, and `labels` those in `field`. Returns a warning, if there is doubt.
pub(super) fn check(
    field: &str,
    labels: &[Option<u32>],
    best: &[Option<u32>],
    classes: &[String],
) -> Result<Option<String>, Error> {
    let mut confusion = BTreeMap::<u32, BTreeMap<u32, usize>>::new();
    for (label, best) in labels.iter().zip(best).filter_map(|(&label, &best)| label.zip(best)) {
        *confusion.entry(label).or_default().entry(best).or_default() += 1;
    }
    // The class that the scores mostly give where the label is another.
    let usual = |label: u32| {
        let counts = confusion.get(&label)?;
        counts.iter().find(|&(&best, &count)| best != label && 2 * count > counts.values().sum()).map(|(&best, _)| best)
    };
    // A threshold moves a label one way; in a wrong order, its own place is taken too.
    let swapped: Vec<u32> = confusion.keys().copied().filter(|&label| usual(label).and_then(usual).is_some()).collect();
    let tally = |labels: &[u32]| {
        let counts =
            labels.iter().flat_map(|label| confusion[label].iter().map(move |(best, count)| (best != label, count)));
        counts.fold((0, 0), |(against, all), (differs, count)| (against + usize::from(differs) * count, all + count))
    };
    let suspects = if swapped.is_empty() { confusion.keys().copied().collect() } else { swapped };
    let (against, count) = tally(&suspects);
    if count < LABELS_TO_JUDGE || 2 * against <= count {
        return Ok(None);
    }
    let message = format!(
        "`{field}` contradicts the scores in {against} of {count} documents of {}, so `classes` may be in the wrong \
         order: the scores were read as those of {}.",
        quoted_list(suspects.iter().map(|&class| &classes[class as usize])),
        quoted_list(classes)
    );
    // People confirm the labels that they doubt, so theirs may well contradict a sound classifier.
    if field == "predicted" && against as f64 >= CONTRADICTION_TO_REFUSE * count as f64 {
        return Err(Error::invalid_request(format!("{message} List them in the classifier's order.")));
    }
    Ok(Some(message))
}
