//! `auto` with source documents: `mda-tr` joins the black boxes, or stands in for one, and is corrected like them.

use super::Mda;
use crate::adapt::model::Learned;
use crate::adapt::sample::Sample;
use crate::adapt::verdicts::{Fitted, Verdicts};
use crate::adapt::{Batch, BlackBox, Error, Method, Step};
use crate::features::Tokenizer;
use crate::progress::Progress;

/// The share of an `auto` job that `mda-tr` takes.
const SPAN: f32 = 0.8;

/// Runs the batch's method on its source. `correct` is what `auto` does with a sample that has a black box.
pub(in crate::adapt) fn fit(
    batch: &Batch,
    sample: &mut Sample,
    tokenizer: Tokenizer,
    progress: &dyn Progress,
    correct: impl Fn(&Sample, &dyn Progress) -> Result<Fitted<Learned>, Error>,
) -> Result<Fitted<Learned>, Error> {
    let alone = |Fitted { verdicts, learned, steps, warnings }: Fitted<Mda>| Fitted {
        verdicts,
        learned: Learned::Source { mda: learned.into(), then: None },
        steps,
        warnings,
    };
    if batch.method != Method::Auto {
        return super::fit(batch, sample, tokenizer, 1.0, progress).map(alone);
    }
    let has_black_box = !sample.black_boxes.is_empty();
    let without_source = |sample: &Sample, reason: &str| {
        let mut fitted = correct(sample, &Remainder(progress))?;
        let warning = format!("The source documents were not used, because {reason}.");
        fitted.steps.insert(0, Step::declined("mda", &warning));
        fitted.warnings.insert(0, warning);
        Ok(fitted)
    };
    let source_labels = batch.source.iter().flat_map(|source| &source.labels).collect::<foldhash::HashSet<_>>();
    // Its certainty that no document has such a class would outvote the black box.
    if let Some(&class) = sample.original_labels.iter().filter(|label| !source_labels.contains(label)).min() {
        return without_source(sample, &format!("none of them has the class {:?}", batch.classes[class as usize]));
    }
    let first = match super::fit(batch, sample, tokenizer, SPAN, progress) {
        Err(Error::Unsolvable(reason)) if has_black_box => return without_source(sample, &reason),
        other => other?,
    };
    let second = beside(&first.verdicts, sample, |sample| correct(sample, &Remainder(progress)))?;
    match second.learned {
        Learned::Nothing if has_black_box => without_source(sample, "the batch cannot show which of the two to trust"),
        Learned::Nothing => Ok(alone(first)),
        then => Ok(Fitted {
            verdicts: second.verdicts,
            learned: Learned::Source { mda: first.learned.into(), then: Some(then.into()) },
            steps: [first.steps, second.steps].concat(),
            warnings: [first.warnings, second.warnings].concat(),
        }),
    }
}

/// Lets `work` see `verdicts` as the last black box's, and as the original labels if there are none.
pub(in crate::adapt) fn beside<T>(verdicts: &Verdicts, sample: &mut Sample, work: impl FnOnce(&mut Sample) -> T) -> T {
    let stands_in = sample.black_boxes.is_empty();
    // The report must tell the two apart.
    sample.black_boxes.iter_mut().filter(|own| own.name.is_empty()).for_each(|own| own.name = "black box".to_owned());
    let probabilities = verdicts.probabilities.clone();
    sample.black_boxes.push(BlackBox { name: Method::MdaTr.name().to_owned(), probabilities, labels_only: false });
    if stands_in {
        sample.original_labels.clone_from(&verdicts.labels);
    }
    let result = work(sample);
    sample.black_boxes.pop();
    if stands_in {
        sample.original_labels.clear();
    }
    result
}

/// The progress of what follows `mda-tr`, which counts as if it were the whole job.
struct Remainder<'a>(&'a dyn Progress);

impl Progress for Remainder<'_> {
    fn step(&self, name: &'static str, fraction: f32) {
        self.0.step(name, SPAN + (0.95 - SPAN) * fraction);
    }

    fn is_canceled(&self) -> bool {
        self.0.is_canceled()
    }
}
