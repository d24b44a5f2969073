//! Answers that a person volunteers are seldom a fair sample. People report the mistakes and pass over the rest, or
//! list the members of one class. Taken at face value, either teaches that the labels are always wrong.

use super::given::Answer;

/// Where three labels in four are right, a reported mistake stands for this many that were passed over.
const PASSED_OVER: usize = 3;

/// How many unanswered documents should count as confirming the method, whose label for a row is `label_of`.
pub(super) fn implied_confirmations(answers: &[Answer], label_of: impl Fn(usize) -> u32) -> usize {
    let volunteered: Vec<_> = answers.iter().filter(|answer| !answer.asked).collect();
    if volunteered.iter().all(|answer| answer.label == volunteered[0].label) {
        return PASSED_OVER * volunteered.len();
    }
    let agreeing = volunteered.iter().filter(|answer| answer.label == Some(label_of(answer.row))).count();
    PASSED_OVER * volunteered.len().saturating_sub(2 * agreeing)
}
