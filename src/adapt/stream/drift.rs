//! Whether a batch is like the ones before it: in its words, and in its labels.

use std::collections::BTreeMap;
use std::ops::Range;

use super::joined::Joined;
use crate::adapt::{Error, Results};
use crate::denoise::SparseRows;
use crate::features::{Corpus, StopList, TermRules, Tokenizer, Vocabulary, Weighting};
use crate::progress::Progress;

/// More documents than this, on either side, would hardly sharpen a comparison.
pub const DOMAIN_SAMPLE: usize = 1000;
/// Two sets are of different domains if documents across them are less than this share as similar as those within
/// either. Reviews of books and of films reach 0.8, and a batch that only dwells on some of the old subjects 0.95.
const LEAST_LIKENESS: f64 = 0.9;
/// And if they are this many standard errors apart. The statistic's tail is longer than a normal one's.
const SURELY_APART: f64 = 6.0;
/// With fewer on either side, a chance word could decide.
const FEWEST_DOCUMENTS: usize = 20;
/// Standard errors. With a hundred classes and a batch a day, chance goes this far about once in four years.
const SIGNIFICANT: f64 = 4.5;
/// A share that has moved by less is not worth a warning, however sure.
const NOTABLE_SHARE: f64 = 0.05;

/// Whether the batch uses other words than the earlier documents do, by the maximum mean discrepancy of their tf-idf
/// rows (Gretton and others, 2012). Only documents with the same label from the black box are compared, so a change
/// in the classes' shares is no change of domain.
pub fn is_another_domain(joined: &Joined, progress: &dyn Progress) -> Result<bool, Error> {
    let (documents, own) = (&joined.batch.documents, joined.own_documents());
    let corpus = Corpus::read(&[&documents.content], Tokenizer::suited_to(&[&documents.content]), progress)?;
    let (corpus, mut seen) = (corpus.without_vectors(), foldhash::HashSet::default());
    let fingerprints = corpus.fingerprints_of_terms(progress)?;
    let sample = (0..own).step_by(own.div_ceil(DOMAIN_SAMPLE)).chain(own..documents.len());
    let sample = Vec::from_iter(sample.filter(|&row| seen.insert(fingerprints[row])));
    let corpus = corpus.select(&sample);
    let rules = TermRules { pairs: false, min_df: 2, max_features: None, stop_words: StopList::Automatic, only: None };
    let (_, rows) = Vocabulary::fit_with_rows(&corpus, rules, Weighting::Idf, progress)?;

    let mut by_label = BTreeMap::<_, [Vec<usize>; 2]>::new();
    for (position, &row) in sample.iter().enumerate() {
        by_label.entry(documents.original_labels[row]).or_default()[usize::from(row >= own)].push(position);
    }
    // Mean similarities and the variance of their contrast, summed with each label weighed by its share of the batch.
    let (mut within_own, mut within_earlier, mut across, mut variance) = (0.0, 0.0, 0.0, 0.0);
    for [own, earlier] in by_label.values().filter(|sets| sets.iter().all(|set| set.len() > 1)) {
        progress.checkpoint()?;
        let (n, m, (mean, spread)) = (own.len() as f64, earlier.len() as f64, similarity(&rows, own, earlier));
        within_own += n * similarity(&rows, own, own).0;
        within_earlier += n * similarity(&rows, earlier, earlier).0;
        across += n * mean;
        variance += 2.0 * n * n * spread * (1.0 / (n * (n - 1.0)) + 1.0 / (m * (m - 1.0)) + 2.0 / (n * m));
    }
    let discrepancy = within_own + within_earlier - 2.0 * across;
    let is_enough =
        by_label.values().map(|[own, earlier]| own.len().min(earlier.len())).sum::<usize>() >= FEWEST_DOCUMENTS;
    Ok(is_enough
        && across < LEAST_LIKENESS * within_own.min(within_earlier)
        && discrepancy > SURELY_APART * variance.sqrt())
}

/// The mean and the variance of the cosines between two different rows, one from each set.
fn similarity(rows: &SparseRows, these: &[usize], those: &[usize]) -> (f64, f64) {
    let (mut dense, mut count, mut sum, mut squares) = (vec![0.0; rows.width()], 0.0, 0.0, 0.0);
    for &this in these {
        rows.row(this).iter().for_each(|entry| dense[entry.column as usize] = entry.value);
        for &that in those.iter().filter(|&&that| that != this) {
            let cosine: f32 = rows.row(that).iter().map(|entry| entry.value * dense[entry.column as usize]).sum();
            (count, sum, squares) = (count + 1.0, sum + f64::from(cosine), squares + f64::from(cosine * cosine));
        }
        rows.row(this).iter().for_each(|entry| dense[entry.column as usize] = 0.0);
    }
    (sum / count, (squares / count - (sum / count).powi(2)).max(0.0))
}

/// A sentence, if a class's share or the agreement with the black box differs between two runs of rows. One fit has
/// labelled both, so the model's own growth moves neither.
pub(super) fn of_labels(results: &Results, now: Range<usize>, before: Range<usize>) -> Option<String> {
    let moved = |counts: &dyn Fn(usize) -> bool| {
        // A share, and Anscombe's arcsine of it, whose variance is 1 / (4n + 2) even near 0 and 1.
        let [(from, angle, variance), (to, new_angle, new_variance)] = [&before, &now].map(|rows| {
            let (count, all) = (rows.clone().filter(|&row| counts(row)).count() as f64, rows.len() as f64);
            (count / all, ((count + 0.375) / (all + 0.75)).sqrt().asin(), 1.0 / (4.0 * all + 2.0))
        });
        let errors = (new_angle - angle).abs() / (variance + new_variance).sqrt();
        let change = format!("from {:.0}% to {:.0}%", 100.0 * from, 100.0 * to);
        (errors > SIGNIFICANT && (to - from).abs() >= NOTABLE_SHARE).then_some((errors, change))
    };
    let of_class = |(class, name): (u32, &String)| {
        let (errors, change) = moved(&|row| results.labels[row] == class)?;
        Some((errors, format!("The share of the class {name:?} has moved {change}.")))
    };
    let share = (0..).zip(&results.classes).filter_map(of_class).max_by(|a, b| a.0.total_cmp(&b.0));
    let agreement = moved(&|row| !results.changed(row))
        .map(|(errors, change)| (errors, format!("The agreement with the black box has moved {change}.")));
    let sentences = Vec::from_iter(share.into_iter().chain(agreement).map(|(_, sentence)| sentence));
    (!sentences.is_empty()).then(|| sentences.join(" "))
}
