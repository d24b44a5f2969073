//! Whether a batch is one for an encoder that reads only English.
//!
//! Names, titles and keywords show no language, and such an encoder reads them well. So a batch counts as English until
//! its words say otherwise.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};
use xxhash_rust::xxh3::xxh3_64_with_seed;

const SAMPLED_TEXTS: usize = 300;
const SAMPLED_WORDS: usize = 40;
/// Running text has three or four times this share of words that show its language; stray names have less.
const TELLING_SHARE: f64 = 0.1;

static ENGLISH: LazyLock<HashSet<&str>> = LazyLock::new(|| stop_words::get("en").iter().copied().collect());

/// For each stop word of other languages, which they are. One letter alone is as likely a size or an initial.
static OTHERS: LazyLock<HashMap<&str, BTreeSet<&str>>> = LazyLock::new(|| {
    let mut languages = HashMap::<_, BTreeSet<_>>::default();
    for &code in stop_words::available_languages().iter().filter(|&&code| code.len() == 2 && code != "en") {
        for &word in stop_words::get(code).iter().filter(|word| word.len() > 1) {
            languages.entry(word).or_default().insert(code);
        }
    }
    languages
});

/// A word speaks for another language if it has a letter outside ASCII, or is that language's stop word and no English
/// one. The language for which most words speak must outnumber the stop words that English does not share with it.
pub(super) fn is_english<'a>(texts: impl Iterator<Item = &'a str>) -> bool {
    let (mut words, mut english, mut beyond_ascii) = (0, 0, 0);
    let mut foreign_and_shared = HashMap::<&str, (usize, usize)>::default();
    for (_, text) in sample(texts) {
        let letters = text.split(|letter: char| !letter.is_alphabetic()).filter(|word| !word.is_empty());
        for word in letters.take(SAMPLED_WORDS).map(str::to_lowercase) {
            words += 1;
            if !word.is_ascii() {
                beyond_ascii += 1;
                continue;
            }
            let is_english = ENGLISH.contains(word.as_str());
            english += usize::from(is_english);
            for &language in OTHERS.get(word.as_str()).into_iter().flatten() {
                let (foreign, shared) = foreign_and_shared.entry(language).or_default();
                *if is_english { shared } else { foreign } += 1;
            }
        }
    }
    let (foreign, shared) = foreign_and_shared.into_values().max().unwrap_or_default();
    beyond_ascii + foreign <= (english - shared).max((TELLING_SHARE * words as f64) as usize)
}

/// The same texts in any order give the same sample.
fn sample<'a>(texts: impl Iterator<Item = &'a str>) -> BTreeSet<(u64, &'a str)> {
    const HASHED_BYTES: usize = 64;
    let mut sample = BTreeSet::new();
    for text in texts {
        let entry = (xxh3_64_with_seed(&text.as_bytes()[..text.len().min(HASHED_BYTES)], text.len() as u64), text);
        if sample.len() < SAMPLED_TEXTS {
            sample.insert(entry);
        } else if sample.last().is_some_and(|last| entry < *last) && sample.insert(entry) {
            sample.pop_last();
        }
    }
    sample
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_batch_is_english_until_its_words_say_otherwise() {
        for (expected, texts) in [
            (true, ["My card has not arrived", "Why was I charged twice at the café?"]),
            (true, ["USB-C cable 2 m black braided", "Garden hose reel XL wall mounted, Müller steel series"]),
            (true, ["", "12345 😀"]),
            (false, ["Meine Karte ist nicht angekommen", "Warum wurde das in der App doppelt abgebucht?"]),
            (false, ["No me ha llegado la tarjeta", "Quiero cancelar el pedido de ayer"]),
            (false, ["Mijn pas is nog niet binnen", "Waarom is het bedrag in de app twee keer afgeschreven?"]),
            (false, ["Moja karta jeszcze nie dotarła", "Proszę o zwrot pieniędzy"]),
            (false, ["我的卡还没有到", "为什么 app 扣了两次款？"]),
            (false, ["Моя карта не пришла", "Почему списали дважды?"]),
        ] {
            assert_eq!(is_english(texts.into_iter()), expected, "{texts:?}");
        }
    }
}
