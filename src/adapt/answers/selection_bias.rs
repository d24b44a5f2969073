//! Answers that a person volunteers are seldom a fair sample. People report the mistakes and pass over the rest, or
//! list the members of a few classes. Taken at face value, either teaches that the labels are always wrong. So the
//! documents that the person must have passed over count as confirming the method.

use super::given::Answer;
use crate::adapt::Results;
use crate::adapt::sample::class_counts;
use crate::adapt::softmax::best_class;

/// Where three labels in four are right, a reported mistake stands for this many that were passed over.
const PASSED_OVER: usize = 3;
/// In a fair sample, the method is right at least once in so many answers, and so is the black box.
const METHOD_RIGHT_ONCE_IN: usize = 2;
const BLACK_BOX_RIGHT_ONCE_IN: usize = 5;
/// Standard errors by which a label may be more common in a fair sample than in the batch.
const FAIR_DEVIATION: f32 = 3.5;
/// Bounds the work.
const MOST_PER_ANSWER: usize = 10;

/// Which of the `unanswered` rows, a fair sample of the batch's, stand for those passed over. They may repeat.
pub(super) fn passed_over(answers: &[Answer], unanswered: &[usize], first: &Results) -> Vec<usize> {
    let volunteered: Vec<_> = answers.iter().filter(|answer| !answer.asked).collect();
    if volunteered.is_empty() || unanswered.is_empty() {
        return Vec::new();
    }
    let label_of = |row: usize| best_class(first.prior().row(row).to_slice().expect("standard layout"));
    let beyond_chance = |once_in: usize, label: &dyn Fn(usize) -> Option<u32>| {
        let agreeing =
            volunteered.iter().filter(|answer| label(answer.row).is_none_or(|own| answer.label == Some(own)));
        volunteered.len().saturating_sub(once_in * agreeing.count())
    };
    let mistakes = if volunteered.iter().all(|answer| answer.label == volunteered[0].label) {
        volunteered.len()
    } else {
        beyond_chance(METHOD_RIGHT_ONCE_IN, &|row| Some(label_of(row)))
            .max(beyond_chance(BLACK_BOX_RIGHT_ONCE_IN, &|row| first.original_label(row)))
    };

    // The person read on until the label that they favour had come up as often as it has among the answers.
    let classes = first.prior().ncols();
    let mut picked = class_counts(&Vec::from_iter(volunteered.iter().map(|answer| label_of(answer.row))), classes);
    let left = class_counts(&Vec::from_iter(unanswered.iter().map(|&row| label_of(row))), classes);
    let sizes = (volunteered.len(), unanswered.len());
    let read = picked.iter().zip(left).filter_map(|(&picked, left)| documents_read((picked, left), sizes)).max();
    let is_unpicked = |row: &usize| {
        let left = &mut picked[label_of(*row) as usize];
        std::mem::replace(left, left.saturating_sub(1)) == 0
    };
    let rows = || unanswered.iter().copied().cycle();
    let mut passed_over: Vec<_> = rows().take(read.unwrap_or(0)).filter(is_unpicked).collect();
    passed_over.extend(rows().skip(read.unwrap_or(0)).take((PASSED_OVER * mistakes).saturating_sub(passed_over.len())));
    passed_over.truncate(first.len() - answers.len());
    passed_over
}

/// How many documents it takes to find a label `picked` times, if it is too common among the answers for chance.
fn documents_read((picked, left): (usize, usize), (answers, unanswered): (usize, usize)) -> Option<usize> {
    // The arcsine gives a share one variance, however small it is.
    let angle = |count: usize, size: usize| 2.0 * (count as f32 / size as f32).sqrt().asin();
    let error = (1.0 / answers as f32 + 1.0 / unanswered as f32).sqrt();
    let is_favoured = angle(picked, answers) - angle(left, unanswered) > FAIR_DEVIATION * error;
    is_favoured.then(|| (picked * unanswered / left.max(1)).min(MOST_PER_ANSWER * answers))
}
