//! Finds texts that are nearly the same, such as one template with another name in it, by MinHash.

use foldhash::HashMap;
use multiversion::multiversion;
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use super::constants::{NEAR_COPY_COSINE, NEAR_COPY_TERMS};
use crate::denoise::{Entry, SparseRows};

/// Two rows are compared if they have all the minima of one band in common.
const BANDS: usize = 4;
const HASHES: usize = 4 * BANDS;

/// For each row, the earlier one that stands for it, or else itself. Rows have unit length. Two are near-copies only
/// if `agree` says so too.
pub(super) fn representatives(rows: &SparseRows, agree: impl Fn(usize, usize) -> bool) -> Vec<usize> {
    let factors: [u32; HASHES] = std::array::from_fn(|hash| xxh3_64(&[hash as u8]) as u32 | 1);
    let signatures: Vec<_> =
        (0..rows.len()).into_par_iter().with_min_len(512).map(|row| minima(rows.row(row), &factors)).collect();
    let (mut representatives, mut firsts) = (Vec::from_iter(0..rows.len()), HashMap::default());
    for row in (0..rows.len()).filter(|&row| rows.row(row).len() >= NEAR_COPY_TERMS) {
        for band in signatures[row].chunks(HASHES / BANDS) {
            let first = representatives[*firsts.entry(band).or_insert(row)];
            if first != row && dot(rows.row(first), rows.row(row)) >= NEAR_COPY_COSINE && agree(first, row) {
                representatives[row] = first;
                break;
            }
        }
    }
    representatives
}

#[multiversion(targets("x86_64+avx2"))]
fn minima(entries: &[Entry], factors: &[u32; HASHES]) -> [u32; HASHES] {
    let mut minima = [u32::MAX; HASHES];
    for entry in entries {
        let mixed = (entry.column + 1).wrapping_mul(0x9E37_79B1);
        for hash in 0..HASHES {
            minima[hash] = minima[hash].min((mixed ^ (mixed >> 15)).wrapping_mul(factors[hash]));
        }
    }
    minima
}

fn dot(first: &[Entry], second: &[Entry]) -> f32 {
    let values: HashMap<u32, f32> = first.iter().map(|entry| (entry.column, entry.value)).collect();
    second.iter().filter_map(|entry| Some(entry.value * values.get(&entry.column)?)).sum()
}
