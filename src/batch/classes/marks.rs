//! What programs and language models write where they have no label.

use super::spelling::loose_key;

/// What R, pandas, Excel, JavaScript and databases write in a cell that has no value.
const MISSING: [&str; 11] = ["", "na", "n/a", "#n/a", "<na>", "nan", "null", "\\n", "undefined", "#value!", "#error!"];
const FAILURES: [&str; 6] = ["error", "err", "parse failed", "rate limit", "rate limited", "rate limit exceeded"];
/// What fails in the program that calls a classifier, and not in a customer's world as a payment does.
const CALLERS_PARTS: [&str; 6] = ["api", "api timeout", "parse", "parsing", "json", "llm"];
const ABSTENTIONS: [&str; 20] = [
    "none",
    "unknown",
    "unsure",
    "uncertain",
    "unclear",
    "unclassified",
    "no answer",
    "no response",
    "failed",
    "failure",
    "invalid",
    "refused",
    "refusal",
    "exception",
    "timeout",
    "timed out",
    "-1",
    "-",
    "--",
    "?",
];
const APOLOGIES: [&str; 5] = ["sorry", "i apologi", "as an ai", "as a language model", "traceback"];
const INABILITIES: [&str; 9] =
    ["cannot", "can't", "can not", "could not", "couldn't", "unable", "not able", "won't", "not possible"];
/// The stems of what a model says that it cannot do.
const TASKS: [&str; 12] = [
    "classif", "categor", "determin", "decide", "choose", "assist", "help", "provide", "answer", "comply", "fulfil",
    "label",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Mark {
    /// Never a class, unless the request lists it.
    Missing,
    /// Seldom a class.
    Failure,
    /// As often a class as not.
    Abstention,
}

pub(super) fn mark(name: &str) -> Option<Mark> {
    let key = loose_key(name).replace('_', " ");
    let word = key.trim_matches(['[', ']', '(', ')']);
    [(&MISSING[..], Mark::Missing), (&FAILURES, Mark::Failure), (&ABSTENTIONS, Mark::Abstention)]
        .into_iter()
        .find_map(|(words, mark)| words.contains(&word).then_some(mark))
        .or_else(|| is_error_with_cause(word).then_some(Mark::Failure))
}

/// Such as `ERROR_TIMEOUT`, `api-error` or `RateLimitError`.
fn is_error_with_cause(word: &str) -> bool {
    let letters = |name: &str| name.replace([' ', '-'], "");
    let cause = ["error", "err"].iter().find_map(|error| word.strip_prefix(error).or(word.strip_suffix(error)));
    let mut known = FAILURES.iter().chain(&ABSTENTIONS).chain(&CALLERS_PARTS);
    cause.map(letters).is_some_and(|cause| known.any(|known| letters(known) == cause))
}

pub(in crate::batch) fn is_missing_mark(name: &str) -> bool {
    MISSING.iter().any(|mark| name.trim().eq_ignore_ascii_case(mark))
}

/// An apology, or an error's message.
pub(super) fn is_refusal(text: &str) -> bool {
    let text = text.trim().to_lowercase().replace('’', "'");
    let declines = |(start, inability): (usize, &str)| {
        let mut next_words = text[start + inability.len()..].split_whitespace().take(3);
        next_words.any(|word| TASKS.iter().any(|task| word.starts_with(task)))
    };
    let first_word = text.split([' ', ':']).next().unwrap_or_default();
    let rest = text[first_word.len()..].trim_start();
    let is_error = ["error", "exception"].iter().any(|word| first_word.ends_with(word))
        && (rest.starts_with("code") || rest.starts_with(|next: char| next == ':' || next.is_ascii_digit()));
    is_error
        || (text.contains(' ') && APOLOGIES.iter().any(|apology| text.contains(apology)))
        || INABILITIES.iter().flat_map(|inability| text.match_indices(inability)).any(declines)
}

/// Whether a text that stands where a number should says that there is none.
pub(in crate::batch) fn is_no_answer(text: &str) -> bool {
    mark(text).is_some() || is_refusal(text)
}
