//! Chosen documents of several contents, as one content that keeps nothing of the others.

use ndarray::Array2;

use super::content::{Content, Terms};
use super::interner::Interner;
use crate::denoise::SparseRows;

impl Content {
    /// The given rows of each of `parts`, which have one shape. There is at least one part.
    pub fn gather(parts: &[(&Self, &[usize])]) -> Self {
        let documents = || parts.iter().flat_map(|&(content, rows)| rows.iter().map(move |&row| (content, row)));
        let terms = parts[0].0.terms.as_ref().map(|terms| match terms {
            Terms::Texts(_) => {
                Terms::Texts(documents().filter_map(|(content, row)| Some(content.texts()?.get(row))).collect())
            }
            Terms::Features { .. } => gather_features(documents()),
        });
        let vectors = parts[0].0.vectors.as_ref().map(|first| {
            let mut vectors = Array2::zeros((documents().count(), first.ncols()));
            let given = documents().filter_map(|(content, row)| Some(content.vectors.as_ref()?.row(row)));
            vectors.rows_mut().into_iter().zip(given).for_each(|(mut vector, given)| vector.assign(&given));
            vectors
        });
        Self { terms, vectors }
    }
}

fn gather_features<'a>(documents: impl Iterator<Item = (&'a Content, usize)>) -> Terms {
    let (mut used, mut gathered) = (Interner::default(), SparseRows::new(0));
    for (content, row) in documents {
        let Some(Terms::Features { names, rows }) = &content.terms else { continue };
        let entries = rows.row(row).iter().map(|entry| (used.intern(names.get(entry.column as usize)), entry.value));
        let entries = Vec::from_iter(entries);
        gathered.widen(used.strings().len());
        gathered.push_row(entries);
    }
    Terms::Features { names: used.into_strings(), rows: gathered }
}
