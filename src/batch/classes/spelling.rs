//! What differs between spellings of one name.

use unicode_normalization::UnicodeNormalization;

use crate::batch::error::quoted;

const FASTTEXT_PREFIX: &str = "__label__";
/// Every row of the results repeats every class's name.
const NAME_BYTES: usize = 1024;
/// Quotes, and Markdown's emphasis.
const WRAPPERS: [(char, char); 8] =
    [('*', '*'), ('_', '_'), ('`', '`'), ('"', '"'), ('\'', '\''), ('“', '”'), ('‘', '’'), ('「', '」')];
/// What a language model calls its answer, as in `Category: billing`.
pub(super) const ANSWER_NOUNS: [&str; 12] = [
    "answer",
    "category",
    "class",
    "classification",
    "intent",
    "label",
    "output",
    "prediction",
    "result",
    "sentiment",
    "topic",
    "verdict",
];

pub(in crate::batch) fn check_name(name: &str) -> Result<(), String> {
    if tidy(name).is_empty() {
        return Err("a class's name is empty; name it".to_owned());
    }
    if name.len() > NAME_BYTES {
        return Err(format!("the class {} has a name of more than {NAME_BYTES} bytes; shorten it", quoted(name)));
    }
    Ok(())
}

pub(super) fn tidy(name: &str) -> &str {
    let name = name.trim();
    name.strip_prefix(FASTTEXT_PREFIX).unwrap_or(name)
}

/// `billing`, from `**"billing"**`.
pub(super) fn unwrapped(name: &str) -> &str {
    let mut name = tidy(name);
    loop {
        let closed = name.strip_suffix('.').unwrap_or(name);
        let inside = WRAPPERS.iter().find_map(|&(opener, closer)| closed.strip_prefix(opener)?.strip_suffix(closer));
        // A row of stars may be a rating.
        match inside.filter(|inside| inside.contains(char::is_alphanumeric)) {
            Some(inside) => name = inside.trim(),
            None => return name,
        }
    }
}

/// The same for `Positive`, `POSITIVE ` and a language model's `**positive**.`, and for `1` and the `1.0` that pandas
/// makes of it.
pub(in crate::batch) fn loose_key(name: &str) -> String {
    let name = unwrapped(name);
    let name = name.strip_suffix('.').unwrap_or(name);
    let whole = name.strip_suffix(".0").or(name.strip_suffix(",0")).filter(|digits| digits.parse::<i64>().is_ok());
    whole.unwrap_or(name).nfkc().flat_map(char::to_lowercase).collect()
}

/// What follows a reasoning model's thoughts.
pub(super) fn after_thoughts(answer: &str) -> &str {
    answer.rsplit("</think>").next().unwrap_or(answer)
}

/// Without the tags and a model's special tokens around it, as in `<label>billing</label></s>`.
fn untagged(mut answer: &str) -> &str {
    let is_tag = |tag: &str| tag.bytes().all(|byte| byte.is_ascii_alphabetic() || b"/|_".contains(&byte));
    loop {
        let opened = answer.strip_prefix('<').and_then(|rest| rest.split_once('>')).filter(|(tag, _)| is_tag(tag));
        let closed = answer.strip_suffix('>').and_then(|rest| rest.rsplit_once('<'));
        let closed = closed.filter(|(_, tag)| is_tag(tag) && tag.starts_with(['/', '|']));
        let rest = closed.map(|(rest, _)| rest).or(opened.map(|(_, rest)| rest));
        match rest.filter(|rest| rest.contains(char::is_alphanumeric)) {
            Some(rest) => answer = rest.trim(),
            None => return answer,
        }
    }
}

/// Without a confidence after it, as in `billing (0.9)` or `billing, confidence: high`.
fn without_confidence(answer: &str) -> &str {
    let is_confidence = |remark: &str| {
        let remark = remark.trim().trim_end_matches(')').to_ascii_lowercase();
        let is_fraction = remark.starts_with("0.") && remark.parse::<f64>().is_ok();
        is_fraction || remark.starts_with("confidence:") || remark.ends_with("% confidence")
    };
    let parts =
        answer.rsplit_once(['(', ',']).filter(|(name, remark)| !name.trim().is_empty() && is_confidence(remark));
    parts.map_or(answer, |(name, _)| name.trim_end())
}

/// What is left without a bullet, a list's number, brackets or an exclamation mark. A class's own name may have them.
pub(super) fn undecorated(name: &str) -> &str {
    let is_bullet = |start: &str| {
        ["-", "*", "•", "#", "##", "###"].contains(&start)
            || start.strip_suffix(['.', ')']).is_some_and(|digits| digits.parse::<u32>().is_ok())
    };
    let name = name.split_once(' ').filter(|(start, _)| is_bullet(start)).map_or(name, |(_, rest)| rest);
    name.trim_start_matches(['[', '(', '{', '<']).trim_end_matches([']', ')', '}', '>', '!', ',', ';'])
}

/// An answer without its frame and its explanation: `billing`, from `Category: billing. It is about a fee.`
pub(super) fn core(answer: &str) -> &str {
    let answer = unwrapped(untagged(after_thoughts(answer).trim()));
    if !answer.contains([' ', ':', '\n']) {
        return answer;
    }
    let lower = answer.to_ascii_lowercase();
    let after_noun = |(start, noun): (usize, &str)| {
        let rest = lower[start + noun.len()..].trim_start_matches(['*', '"']);
        let is_heading = lower[..start].trim_end().ends_with('#');
        let mut links = [" is:", " is ", ":", " ->"].into_iter().chain(is_heading.then_some("\n"));
        let rest = links.find_map(|link| rest.strip_prefix(link))?;
        let begins_word = !lower[..start].ends_with(char::is_alphanumeric);
        begins_word.then_some(lower.len() - rest.len())
    };
    let start = ANSWER_NOUNS.iter().flat_map(|noun| lower.match_indices(noun)).filter_map(after_noun).min();
    let rest = start.map_or(answer, |start| answer[start..].trim_start_matches(['*', '`', ' ', '\n']));
    let quoted = rest.strip_prefix('"').filter(|_| start.is_some());
    let rest = quoted.map_or(rest, |inside| inside.split('"').next().unwrap_or(inside));
    let line = rest.lines().next().unwrap_or(rest).trim_end();
    // An abbreviation has a full stop too, but no sentence after it.
    let sentence = line.split_once(". ").filter(|_| line.ends_with('.')).map_or(line, |(first, _)| first);
    let core = if start.is_some() { sentence.trim_end_matches(['*', '"', '`', '.']) } else { sentence };
    if core.is_empty() { answer } else { unwrapped(without_confidence(core)) }
}
