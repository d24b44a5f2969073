//! What a column's name says about what it holds.

pub(in crate::batch) const PREDICTED: [&str; 3] = ["predicted", "predicted_label", "prediction"];
pub(in crate::batch) const WHOLE_SCORES: [&str; 3] = ["scores", "score", "probability"];
/// Before a class's name, these alone make a column that class's score.
const PLAIN_PREFIXES: [&str; 6] = ["score", "scores", "prob", "proba", "probability", "p"];
const SCORE_WORDS: [&str; 14] = [
    "certainty",
    "score",
    "scores",
    "prob",
    "probs",
    "proba",
    "probability",
    "probabilities",
    "logit",
    "logits",
    "logprob",
    "logprobs",
    "confidence",
    "conf",
];
const SEPARATORS: [char; 7] = ['_', ' ', '.', '-', ':', '(', '['];
/// A column with one of these in its name is a model's.
const MODELS: [&str; 17] = [
    "pred",
    "preds",
    "predict",
    "predicted",
    "prediction",
    "predictions",
    "classifier",
    "llm",
    "gpt",
    "chatgpt",
    "openai",
    "claude",
    "gemini",
    "llama",
    "mistral",
    "qwen",
    "bert",
];
/// These say so only beside one of [`OUTPUTS`]: a `model` may be a phone's.
const MAYBE_MODELS: [&str; 8] = ["ai", "ml", "model", "auto", "machine", "bot", "suggested", "detected"];
const OUTPUTS: [&str; 11] = [
    "label",
    "category",
    "class",
    "classification",
    "intent",
    "topic",
    "sentiment",
    "tag",
    "output",
    "answer",
    "response",
];
const TRUTHS: [&str; 13] = [
    "true",
    "truth",
    "gold",
    "actual",
    "correct",
    "corrected",
    "human",
    "manual",
    "expected",
    "verified",
    "reviewed",
    "final",
    "known",
];
/// What a model's run leaves beside its answer.
const BYPRODUCTS: [&str; 15] = [
    "reason",
    "reasoning",
    "explanation",
    "rationale",
    "summary",
    "prompt",
    "id",
    "version",
    "date",
    "time",
    "at",
    "latency",
    "tokens",
    "cost",
    "error",
];

/// A column's name, less what differs with who typed it.
pub(in crate::batch) fn key(name: &str) -> String {
    let name = name.trim_matches(|character: char| character.is_whitespace() || matches!(character, '\u{feff}' | '"'));
    name.to_lowercase().replace([' ', '-', '\u{a0}', '\n'], "_")
}

/// `gpt4oLabel` has the words `gpt`, `o` and `label`.
fn words(name: &str) -> Vec<String> {
    let (mut spaced, mut previous) = (String::new(), ' ');
    for letter in name.chars() {
        spaced.extend((previous.is_lowercase() && letter.is_uppercase()).then_some(' '));
        spaced.extend(letter.to_lowercase());
        previous = letter;
    }
    spaced.split(|letter: char| !letter.is_alphabetic()).filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

fn has(name: &str, wanted: &[&str]) -> bool {
    words(name).iter().any(|word| wanted.contains(&word.as_str()))
}

pub(in crate::batch) fn is_models_answer(name: &str) -> bool {
    let is_models = has(name, &MODELS) || (has(name, &MAYBE_MODELS) && has(name, &OUTPUTS));
    let names_the_model = has(name, &["model", "name"]) && !has(name, &OUTPUTS) && !has(name, &MODELS[..6]);
    is_models && !names_the_model && !has(name, &TRUTHS) && !has(name, &BYPRODUCTS) && !has(name, &SCORE_WORDS)
}

pub(in crate::batch) fn is_models_score(name: &str) -> bool {
    let is_models = has(name, &MODELS) || has(name, &MAYBE_MODELS) || has(name, &OUTPUTS);
    let is_alone = || {
        words(name)
            .iter()
            .all(|word| SCORE_WORDS.contains(&word.as_str()) || ["level", "y", "top"].contains(&word.as_str()))
    };
    has(name, &SCORE_WORDS) && (is_models || is_alone()) && !has(name, &TRUTHS)
}

/// A `Sentiment score` may be a customer's as well as a model's.
pub(super) fn is_doubtful_score(name: &str) -> bool {
    has(name, &["score"])
        && !has(name, &["confidence", "probability"])
        && !has(name, &MODELS)
        && !has(name, &MAYBE_MODELS)
}

pub(super) fn is_output(name: &str) -> bool {
    has(name, &OUTPUTS) || has(name, &["result", "results", "outputs", "labels", "intents"])
}

pub(super) fn is_models_text(name: &str) -> bool {
    has(name, &MODELS) || has(name, &["ai", "reason", "reasoning", "explanation", "rationale"])
}

/// A name such as `pred_proba_spam`, `P(spam)` or `spam_score`, in two.
pub(in crate::batch) struct ScoreName<'a> {
    /// The same for each column of a set.
    pub affix: String,
    pub class: &'a str,
    /// The affix leaves no doubt that it is a classifier's score.
    pub is_plain: bool,
}

pub(in crate::batch) fn score_name(name: &str) -> Option<ScoreName<'_>> {
    // R's tidymodels writes `.pred_spam`.
    let name = name.trim().trim_start_matches('.');
    let is_among = |word: &str, known: &[&str]| known.iter().any(|known| known.eq_ignore_ascii_case(word));
    let last_word = |end: usize| name[..end].rsplit(SEPARATORS).next().unwrap_or_default();
    let prefixed = |end: usize, is_plain| {
        let class = name[end + 1..].trim_start();
        let class = if name[end..].starts_with(['(', '[']) { class.trim_end_matches([')', ']']) } else { class };
        Some(ScoreName { affix: key(&name[..end]), class, is_plain }).filter(|_| !class.is_empty())
    };
    let mut breaks = name.match_indices(SEPARATORS).map(|(position, _)| position);
    let first = breaks.clone().next()?;
    if is_among(&name[..first], &PLAIN_PREFIXES) {
        return prefixed(first, true);
    }
    if let Some(end) = breaks.clone().find(|&end| is_among(last_word(end), &SCORE_WORDS)) {
        return prefixed(end, false);
    }
    let last = breaks.next_back()?;
    if is_among(&name[last + 1..], &SCORE_WORDS) {
        return Some(ScoreName { affix: key(&name[last..]), class: name[..last].trim(), is_plain: false });
    }
    prefixed(first, false).filter(|_| is_among(&name[..first], &MODELS))
}
