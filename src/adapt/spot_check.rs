//! Whether a job helped, from a person's answers on a few documents.
//!
//! An unchanged document is as right or wrong as it was, so the batch's gain is the share of documents that changed,
//! times the gain among them. Only the changed ones need sampling.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;
use utoipa::ToSchema;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{Batch, Results, gain_interval};

/// A person's word on one document.
#[derive(Debug, Clone, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Answer {
    /// The document's id, a string or a number, as it was sent.
    #[schema(value_type = Value)]
    pub id: Box<RawValue>,
    /// The right class; null for a document that neither of its two labels fits.
    #[serde(deserialize_with = "Option::deserialize")]
    #[schema(required)]
    pub label: Option<String>,
}

/// An [`Answer`] that is known to fit a job's results.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Verdict {
    pub row: usize,
    pub label: Option<u32>,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("answers[{position}]: {fault}")]
pub struct InvalidAnswer {
    position: usize,
    fault: &'static str,
}

/// The change in the whole batch's accuracy. A gain of 0.05 is five points.
#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct Estimate {
    pub gain: f64,
    /// The lower end of a 95% interval.
    pub low: f64,
    /// Its upper end.
    pub high: f64,
    /// Answers that agree with the new label.
    pub fixed: u64,
    /// Answers that agree with the original label.
    pub broken: u64,
    /// Answers that agree with neither.
    pub neither: u64,
    /// How many documents of the batch have a new label.
    pub changed: u64,
}

pub fn changed_rows(results: &Results) -> impl Iterator<Item = usize> {
    (0..results.len()).filter(|&row| results.changed(row))
}

/// Up to `size` changed rows, in an order that `seed` decides. A larger sample begins with the smaller one.
pub fn sample(results: &Results, size: usize, seed: u64) -> Vec<usize> {
    let rank = |row: usize| xxh3_64_with_seed(&(row as u64).to_le_bytes(), seed);
    let mut ranked: Vec<_> = changed_rows(results).map(|row| (rank(row), row)).collect();
    ranked.sort_unstable();
    ranked.into_iter().take(size).map(|(_, row)| row).collect()
}

/// Finds each answer's row and class.
pub fn verdicts(results: &Results, answers: &[Answer]) -> Result<Vec<Verdict>, InvalidAnswer> {
    let mut positions = HashMap::with_capacity(answers.len());
    for (position, answer) in answers.iter().enumerate() {
        // A string has many spellings in JSON, and ids are kept in one. A number may be too long to parse.
        let text = serde_json::from_str::<String>(answer.id.get());
        let id = text.map_or_else(|_| answer.id.get().to_owned(), |text| Value::from(text).to_string());
        if positions.insert(id, position).is_some() {
            return Err(InvalidAnswer { position, fault: "this `id` has an earlier answer; send one for each" });
        }
    }
    let mut rows = vec![None; answers.len()];
    for (row, id) in results.ids.iter().enumerate() {
        if let Some(&position) = positions.get(id) {
            rows[position] = Some(row);
        }
    }
    let classes: HashMap<_, _> = results.classes.iter().zip(0..).collect();
    let verdict = |(position, answer): (usize, &Answer)| {
        let invalid = |fault| InvalidAnswer { position, fault };
        let row = rows[position].ok_or(invalid("no document has this `id`; send it as the results give it"))?;
        let class = |label| classes.get(label).copied().ok_or(invalid("`label` is none of the job's `classes`"));
        Ok(Verdict { row, label: answer.label.as_ref().map(class).transpose()? })
    };
    answers.iter().enumerate().map(verdict).collect()
}

/// The gain that `verdicts` show, if they are on a random sample of the changed documents.
pub fn estimate(results: &Results, verdicts: &[Verdict]) -> Result<Estimate, InvalidAnswer> {
    if let Some(position) = verdicts.iter().position(|verdict| !results.changed(verdict.row)) {
        return Err(InvalidAnswer {
            position,
            fault: "this document's label did not change; answer those of the sample",
        });
    }
    let count = |agrees: &dyn Fn(&Verdict) -> bool| verdicts.iter().filter(|verdict| agrees(verdict)).count() as u64;
    let fixed = count(&|verdict| verdict.label == Some(results.labels[verdict.row]));
    let broken = count(&|verdict| verdict.label == results.original_label(verdict.row));
    let (answered, changed) = (verdicts.len() as u64, changed_rows(results).count() as u64);

    // In documents. The unanswered can at most all be fixed, or all be broken.
    let (net, unanswered) = (fixed as f64 - broken as f64, (changed - answered) as f64);
    let (low, high) = gain_interval(fixed, broken, answered, Some(changed));
    let of_batch = |gain_among_changed: f64| {
        let documents = (gain_among_changed * changed as f64).clamp(net - unanswered, net + unanswered);
        documents / results.len() as f64
    };
    Ok(Estimate {
        gain: of_batch(net / answered.max(1) as f64),
        low: of_batch(low),
        high: of_batch(high),
        fixed,
        broken,
        neither: answered - fixed - broken,
        changed,
    })
}

/// The batch, with each class that a person named as its document's known label.
pub fn taught(mut batch: Batch, verdicts: &[Verdict]) -> Batch {
    for verdict in verdicts.iter().filter(|verdict| verdict.label.is_some()) {
        batch.documents.known_labels[verdict.row] = verdict.label;
    }
    batch
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;
    use serde_json::json;

    use super::*;

    /// The first `changed` documents went from `a` to `b`.
    fn results(documents: usize, changed: usize) -> Results {
        Results {
            classes: ["a", "b", "c"].map(String::from).into(),
            ids: (0..documents).map(|row| row.to_string()).collect(),
            labels: (0..documents).map(|row| u32::from(row < changed)).collect(),
            original_labels: vec![Some(0); documents],
            probabilities: Array2::from_elem((documents, 3), 1.0 / 3.0),
        }
    }

    #[test]
    fn a_larger_sample_extends_a_smaller_one_and_holds_only_changed_rows() {
        let results = results(500, 100);
        let (small, large) = (sample(&results, 10, 7), sample(&results, 400, 7));
        assert_eq!(small, large[..10]);
        assert!(large.len() == 100 && large.iter().all(|&row| row < 100));
        assert_ne!(small, sample(&results, 10, 8));
    }

    #[test]
    fn the_interval_covers_the_true_gain_about_95_times_in_100() {
        let results = results(1000, 200);
        for (fixed, broken) in [(100, 100), (150, 50), (190, 10), (80, 30)] {
            let truth = |row| if row < fixed { 1 } else { 2 * u32::from(row >= fixed + broken) };
            let gain = (fixed - broken) as f64 / 1000.0;
            let covers = |&seed: &u64| {
                let answer = |row| Verdict { row, label: Some(truth(row)) };
                let verdicts: Vec<_> = sample(&results, 40, seed).into_iter().map(answer).collect();
                let estimate = estimate(&results, &verdicts).unwrap();
                (estimate.low..=estimate.high).contains(&gain)
            };
            let covered = (0..1000).filter(covers).count();
            assert!((920..=985).contains(&covered), "{fixed} fixed, {broken} broken: {covered}");
        }
    }

    #[test]
    fn answers_on_every_changed_document_give_the_exact_gain() {
        let verdicts = [Some(1), Some(1), Some(1), Some(0), None].into_iter().enumerate();
        let verdicts: Vec<_> = verdicts.map(|(row, label)| Verdict { row, label }).collect();
        let estimate = estimate(&results(20, 5), &verdicts).unwrap();
        assert_eq!((estimate.low, estimate.gain, estimate.high, estimate.neither), (0.1, 0.1, 0.1, 1));
    }

    #[test]
    fn an_answer_that_does_not_fit_is_named() {
        let results = results(20, 5);
        for second in [json!({"id": 0, "label": "a"}), json!({"id": 99, "label": "a"}), json!({"id": 1, "label": "z"})]
        {
            let answers: Vec<Answer> =
                serde_json::from_str(&json!([{"id": 0, "label": "b"}, second]).to_string()).unwrap();
            assert_eq!(verdicts(&results, &answers).unwrap_err().position, 1);
        }
        assert!(estimate(&results, &[Verdict { row: 10, label: None }]).is_err());
    }
}
