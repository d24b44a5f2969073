use unicode_normalization::UnicodeNormalization;

use super::*;

/// Letter for letter into the alphabet that starts at `first`, each letter followed by `mark`.
fn transliterate(text: &str, first: char, mark: &str, space: &str) -> String {
    let letter = |letter: char| format!("{}{mark}", (first..).nth(letter as usize - 'a' as usize).unwrap());
    text.split(' ').map(|word| word.chars().map(letter).collect::<String>()).collect::<Vec<_>>().join(space)
}

/// Each word as `length` characters from `first` on, without spaces.
fn ideographs(text: &str, first: char, length: usize) -> String {
    let character =
        |pair: &[u8]| (first..).nth(usize::from(pair[0] - b'a') * 26 + usize::from(pair[1] - b'a')).unwrap();
    text.split(' ').flat_map(|word| word.as_bytes().windows(2).take(length).map(character)).collect()
}

#[test]
fn a_batch_keeps_most_of_its_gain_in_any_script() {
    let latin = documents(300, 1);
    type Rewrite = fn(&str) -> String;
    let scripts: [(&str, Rewrite); 7] = [
        ("Devanagari", |text| transliterate(text, 'क', "\u{93F}", " ")),
        ("Telugu", |text| transliterate(&text.replace('u', "v"), 'క', "\u{C3F}", " ")),
        ("Arabic", |text| transliterate(text, 'ء', "", " ")),
        ("Thai", |text| transliterate(text, 'ก', "", "")),
        ("Chinese", |text| ideographs(text, '一', 2)),
        ("Chinese in single characters", |text| ideographs(text, '一', 1)),
        ("emoji", |text| ideographs(text, '🌀', 1)),
    ];
    for method in METHODS {
        let whole = gain(&run(method, &latin, json!({})), 300);
        for (script, rewrite) in scripts {
            let kept = gain(&run(method, &rewritten(&latin, |_, text| rewrite(text)), json!({})), 300);
            assert!(whole > 10.0 && kept > 0.6 * whole, "{method} in {script}: {kept} of {whole}");
        }
    }
}

#[test]
fn decomposed_accents_give_the_same_result_as_composed_ones() {
    let composed = rewritten(&documents(150, 2), |_, text| text.replace('a', "ä").replace('e', "É"));
    let mixed = rewritten(&composed, |index, text| if index % 2 == 0 { text.nfd().collect() } else { text.into() });
    for method in METHODS {
        assert_eq!(run(method, &mixed, json!({})).results, run(method, &composed, json!({})).results);
    }
}
