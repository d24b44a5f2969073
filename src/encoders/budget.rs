//! Which of a batch's texts are encoded, when there are more than the budget of tokens pays for.
//!
//! The choice depends on the texts and their labels alone: not on their order, nor on which vectors are stored.

use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_128;

use crate::progress::{Canceled, Progress};

/// Tokens are counted for this many texts at a time, so that those past the budget are not read.
const COUNTED_TOGETHER: usize = 4096;

/// Stands for a text.
pub type Key = u128;

/// The documents that share a text.
pub(super) struct Copies<'a> {
    pub key: Key,
    documents: &'a [(Key, u32)],
}

impl Copies<'_> {
    pub(super) fn first(&self) -> usize {
        self.documents[0].1 as usize
    }

    pub(super) fn positions(&self) -> impl Iterator<Item = usize> {
        self.documents.iter().map(|&(_, position)| position as usize)
    }
}

/// The key and position of each text that is not blank, by key: as good as shuffled, with copies side by side.
pub(super) fn keyed(texts: &[&str]) -> Vec<(Key, u32)> {
    let keyed = texts.par_iter().enumerate().filter(|(_, text)| !text.trim().is_empty());
    let mut keyed: Vec<_> = keyed.map(|(position, text)| (xxh3_128(text.as_bytes()), position as u32)).collect();
    keyed.par_sort_unstable();
    keyed
}

pub(super) fn distinct(keyed: &[(Key, u32)]) -> Vec<Copies<'_>> {
    keyed.chunk_by(|a, b| a.0 == b.0).map(|documents| Copies { key: documents[0].0, documents }).collect()
}

/// Keeps every text if the budget allows. Otherwise half of it goes to a sample, from which the classes are learned, and
/// the rest to the texts whose documents have the least `confidence`.
pub(super) fn keep_within<E: From<Canceled>>(
    budget: usize,
    texts: &mut Vec<Copies>,
    tokens: impl Fn(&Copies) -> usize + Sync,
    confidence: impl FnOnce() -> Result<Vec<f32>, E>,
    progress: &dyn Progress,
) -> Result<(), E> {
    let affordable = |texts: &[Copies], budget: usize| {
        let (mut count, mut spent) = (0, 0);
        for some in texts.chunks(COUNTED_TOGETHER) {
            progress.checkpoint()?;
            for tokens in some.par_iter().map(&tokens).collect::<Vec<_>>() {
                if spent + tokens > budget {
                    return Ok((count, spent));
                }
                (count, spent) = (count + 1, spent + tokens);
            }
        }
        Ok::<_, Canceled>((count, spent))
    };
    let (sampled, spent) = affordable(texts, budget / 2)?;
    let (rest, left) = (&mut texts[sampled..], budget - spent);
    if affordable(rest, left)?.0 < rest.len() {
        let confidence = confidence()?;
        // The bits of positive floats are in their order. The sort is stable, so ties stay shuffled.
        rest.par_sort_by_cached_key(|copies| copies.positions().map(|position| confidence[position].to_bits()).min());
        let doubtful = affordable(rest, left)?.0;
        texts.truncate(sampled + doubtful);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::progress::Unwatched;

    /// Of 100 texts that cost 10 each and are sent twice, with a confidence that rises with their number.
    fn kept(budget: usize, order: fn(usize) -> usize) -> Vec<usize> {
        let numbers: Vec<usize> = (0..200).map(|position| order(position) % 100).collect();
        let texts: Vec<String> = numbers.iter().map(usize::to_string).collect();
        let keyed = keyed(&texts.iter().map(String::as_str).collect::<Vec<_>>());
        let confidence = || Ok::<_, Canceled>(numbers.iter().map(|&number| number as f32 / 100.0).collect());
        let mut texts = distinct(&keyed);
        keep_within(budget, &mut texts, |_| 10, confidence, &Unwatched).unwrap();
        texts.iter().map(|copies| numbers[copies.first()]).collect()
    }

    #[test]
    fn the_budget_goes_to_a_sample_and_to_the_doubtful_in_any_order() {
        assert_eq!(kept(1000, |position| position).len(), 100);
        let some = kept(409, |position| position);
        assert_eq!(some.len(), 40);
        assert!((0..20).all(|doubtful| some.contains(&doubtful)));
        assert!(some.iter().any(|&number| number > 70));
        assert_eq!(some, kept(409, |position| 199 - position));
    }
}
