//! Turns texts into word numbers at speed.
//!
//! A text is first cut at ASCII separators, 64 bytes at a time and without a branch for each byte. Only a piece that
//! has not been seen before goes to the [`Tokenizer`]; after that it costs one look-up.

use foldhash::{HashMap, HashMapExt};

use super::{Interner, Strings, Tokenizer};

/// A piece up to this long is its own key, as two integers.
const SHORT: usize = 16;
/// A piece longer than this, such as an unspaced sentence, is unlikely to come again.
const LONGEST_REMEMBERED: usize = 64;
/// Beyond this, growing the tables costs less than the cache misses in ones that turn out too large.
const MOST_WORDS_RESERVED: usize = 100_000;
/// Marks a piece that is not exactly one word; the other bits are then its place in `Scanner::several`.
const SEVERAL: u32 = 1 << 31;

pub(super) struct Scanner {
    tokenizer: Tokenizer,
    words: Interner,
    short: HashMap<[u64; 2], u32>,
    long: HashMap<Box<str>, u32>,
    /// For each piece that is not exactly one word: how many it is, then their numbers.
    several: Vec<u32>,
    /// The current text in lower case, with zeros for separators and for padding.
    folded: Vec<u8>,
    /// Where each piece of the current text starts and ends.
    edges: Vec<u32>,
}

impl Scanner {
    /// For about this many bytes of text, whose distinct words grow as Heaps' law says.
    pub(super) fn new(tokenizer: Tokenizer, bytes: usize) -> Self {
        let words = ((3.0 * (bytes as f64).powf(0.6)) as usize).min(MOST_WORDS_RESERVED);
        Self {
            tokenizer,
            words: Interner::with_capacity(words),
            short: HashMap::with_capacity(words),
            long: HashMap::default(),
            several: Vec::new(),
            folded: Vec::new(),
            edges: Vec::new(),
        }
    }

    /// By their numbers.
    pub(super) fn words(&self) -> &Strings {
        self.words.strings()
    }

    pub(super) fn into_words(self) -> Interner {
        self.words
    }

    /// Appends the number of each word of `text`.
    pub(super) fn scan(&mut self, text: &str, numbers: &mut Vec<u32>) {
        let mut edges = std::mem::take(&mut self.edges);
        let edge_count = find_edges(text.as_bytes(), &mut self.folded, &mut edges);
        numbers.reserve(edge_count / 2);
        for &[start, end] in edges[..edge_count].as_chunks().0 {
            let (start, end) = (start as usize, end as usize);
            let known = if end - start <= SHORT {
                self.short.get(&self.short_key(start, end))
            } else {
                self.long.get(&text[start..end])
            };
            match known {
                Some(&number) if number < SEVERAL => numbers.push(number),
                Some(&marked) => {
                    let at = (marked - SEVERAL) as usize;
                    numbers.extend_from_slice(&self.several[at + 1..][..self.several[at] as usize]);
                }
                None => self.learn(text, start, end, numbers),
            }
        }
        self.edges = edges;
    }

    #[inline(always)]
    fn short_key(&self, start: usize, end: usize) -> [u64; 2] {
        let bytes = *self.folded[start..].first_chunk().expect("the folded text is padded");
        let key = u128::from_le_bytes(bytes) & (u128::MAX >> (8 * (SHORT - (end - start))));
        [key as u64, (key >> 64) as u64]
    }

    #[cold]
    fn learn(&mut self, text: &str, start: usize, end: usize, numbers: &mut Vec<u32>) {
        let (piece, first) = (&text[start..end], numbers.len());
        let folded = &self.folded[start..end];
        if folded.iter().all(u8::is_ascii_alphanumeric) {
            numbers.push(self.words.intern(str::from_utf8(folded).expect("ASCII is UTF-8")));
        } else {
            self.tokenizer.for_each_word(piece, &mut |word| numbers.push(self.words.intern(word)));
        }
        if piece.len() > LONGEST_REMEMBERED {
            return;
        }
        let meaning = match numbers[first..] {
            [number] => number,
            ref several => {
                let at = self.several.len() as u32;
                self.several.push(several.len() as u32);
                self.several.extend_from_slice(several);
                SEVERAL + at
            }
        };
        if piece.len() <= SHORT {
            self.short.insert(self.short_key(start, end), meaning);
        } else {
            self.long.insert(piece.into(), meaning);
        }
    }
}

/// Writes `folded` and the start of `edges`, and returns how many edges there are.
#[multiversion::multiversion(targets("x86_64+avx2+bmi1+popcnt"))]
fn find_edges(text: &[u8], folded: &mut Vec<u8>, edges: &mut Vec<u32>) -> usize {
    let scanned = (text.len() + 1).next_multiple_of(64);
    folded.clear();
    folded.extend_from_slice(text);
    folded.resize(scanned + SHORT, 0);
    if edges.len() < scanned + 64 {
        edges.resize(scanned + 64, 0);
    }
    let (mut count, mut inside) = (0, 0);
    for (index, chunk) in folded[..scanned].as_chunks_mut::<64>().0.iter_mut().enumerate() {
        let mut flags = [0_u8; 64];
        for (byte, flag) in chunk.iter_mut().zip(&mut flags) {
            *flag = u8::from(!Tokenizer::always_separates(*byte));
            *byte = byte.to_ascii_lowercase() & flag.wrapping_neg();
        }
        // The multiplication gathers the low bit of each of eight bytes into the top byte.
        let gather = |flags: &[u8; 8]| (u64::from_le_bytes(*flags).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8;
        let in_piece = u64::from_le_bytes(std::array::from_fn(|byte| gather(&flags.as_chunks().0[byte])));
        let mut changes = in_piece ^ (in_piece << 1 | inside);
        inside = in_piece >> 63;
        let found = changes.count_ones() as usize;
        // Whole groups keep the loop predictable; what they write past `found` is overwritten or ignored.
        for group in edges[count..][..found.next_multiple_of(16)].as_chunks_mut::<16>().0 {
            for edge in group {
                *edge = 64 * index as u32 + changes.trailing_zeros();
                changes &= changes.wrapping_sub(1);
            }
        }
        count += found;
    }
    count
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn scanning_finds_the_tokenizers_words(texts in prop::collection::vec("([a-cA-C']{1,20}|[ .!?\\x00é’好用👍]|किता){0,40}", 1..4)) {
            let tokenizer = Tokenizer::suited_to(&[]);
            let mut scanner = Scanner::new(tokenizer, 0);
            for text in texts.iter().chain(&texts) {
                let mut numbers = Vec::new();
                scanner.scan(text, &mut numbers);
                let words: Vec<_> = numbers.iter().map(|&number| scanner.words.strings().get(number as usize)).collect();
                prop_assert_eq!(words, tokenizer.words(text));
            }
        }
    }
}
