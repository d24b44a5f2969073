//! A stratified random sample in a fixed order, any beginning of which is a random sample too.

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::adapt::Results;

/// The rows that nobody had confirmed, each stratum in its random order.
pub struct Strata {
    pub(super) changed: Vec<usize>,
    unchanged: Vec<usize>,
}

/// A stratum, and how many of its first rows are the sample.
#[derive(Clone, Copy)]
pub(super) struct Stratum<'a> {
    pub rows: &'a [usize],
    pub sampled: usize,
}

impl Strata {
    pub fn new(results: &Results, seed: u64) -> Self {
        let open = (0..results.len()).filter(|&row| !results.confirmed[row]);
        let mut ranked: Vec<_> = open.map(|row| (xxh3_64_with_seed(results.ids.bytes(row), seed), row)).collect();
        ranked.sort_unstable();
        let (changed, unchanged) = ranked.into_iter().map(|(_, row)| row).partition(|&row| results.changed(row));
        Self { changed, unchanged }
    }

    /// Every row, with the strata interleaved in proportion to their sizes.
    pub fn order(&self) -> impl Iterator<Item = usize> {
        let (mut changed, mut unchanged) = (0, 0);
        std::iter::from_fn(move || {
            let is_due = changed * self.unchanged.len() < unchanged * self.changed.len();
            if is_due || unchanged == self.unchanged.len() {
                changed += 1;
                self.changed.get(changed - 1).copied()
            } else {
                unchanged += 1;
                Some(self.unchanged[unchanged - 1])
            }
        })
    }

    /// Only a stratum's longest fully answered beginning is random: the answers past it were picked for a reason.
    pub(super) fn sampled(&self, is_answered: impl Fn(usize) -> bool) -> [Stratum<'_>; 2] {
        [&self.changed, &self.unchanged]
            .map(|rows| Stratum { rows, sampled: rows.iter().take_while(|&&row| is_answered(row)).count() })
    }
}

impl<'a> Stratum<'a> {
    /// Each sampled row, and the number of rows that it stands for.
    pub fn weighted(self) -> impl Iterator<Item = (usize, f64)> + 'a {
        self.rows[..self.sampled].iter().map(move |&row| (row, self.rows.len() as f64 / self.sampled as f64))
    }
}
