//! `auto` with source documents: `mda-tr` joins the black boxes, or stands in for one, and is corrected like them.

use foldhash::HashSet;

use super::Mda;
use crate::adapt::model::Learned;
use crate::adapt::sample::Sample;
use crate::adapt::verdicts::{Fitted, Verdicts};
use crate::adapt::{Batch, BlackBox, Error, Method, Step};
use crate::features::Tokenizer;
use crate::progress::Progress;

/// The shares of an `auto` job that `mda-tr` takes, and that each correction takes.
const SPAN: f32 = 0.8;
const CORRECTION_SPAN: f32 = 0.07;
/// The corrected labels grew out of the black box's, so an equally good classifier contradicts more of them.
const MOST_RELATIVE_DISSENT: f64 = 1.5;

/// Runs the batch's method on its source. `correct` is what `auto` does with a sample that has a black box.
pub(in crate::adapt) fn fit(
    batch: &Batch,
    sample: &mut Sample,
    tokenizer: Tokenizer,
    progress: &dyn Progress,
    correct: impl Fn(&Sample, &dyn Progress) -> Result<Fitted<Learned>, Error>,
) -> Result<Fitted<Learned>, Error> {
    if batch.method != Method::Auto {
        return super::fit(batch, sample, tokenizer, 1.0, progress).map(alone);
    }
    let correct = |sample: &Sample, start: f32| correct(sample, &Part { whole: progress, start });
    if sample.black_boxes.is_empty() {
        let first = super::fit(batch, sample, tokenizer, SPAN, progress)?;
        let second = beside(&first.verdicts, sample, |sample| correct(sample, SPAN))?;
        return Ok(if matches!(second.learned, Learned::Nothing) { alone(first) } else { chained(first, second) });
    }

    let source_labels: HashSet<_> = batch.source.iter().flat_map(|source| &source.labels).collect();
    // Its certainty that no document has such a class would outvote the black box.
    let first = match sample.original_labels.iter().filter(|label| !source_labels.contains(label)).min() {
        Some(&class) => {
            Err(Error::Unsolvable(format!("none of them has the class {:?}", batch.classes[class as usize])))
        }
        None => super::fit(batch, sample, tokenizer, SPAN, progress),
    };
    progress.checkpoint()?;
    let mut without = correct(sample, SPAN)?;
    let reason = match first {
        Ok(first) => match weakness(&first.verdicts.labels, &sample.original_labels, &without.verdicts.labels) {
            Some(reason) => reason,
            None => match beside(&first.verdicts, sample, |sample| correct(sample, SPAN + CORRECTION_SPAN))? {
                Fitted { learned: Learned::Nothing, .. } => {
                    "the batch cannot show which of the two to trust".to_owned()
                }
                second => return Ok(chained(first, second)),
            },
        },
        Err(Error::Unsolvable(reason)) => reason,
        Err(error) => return Err(error),
    };
    let warning = format!("The source documents were not used, because {reason}.");
    without.steps.insert(0, Step::declined("mda", &warning));
    without.warnings.insert(0, warning);
    Ok(without)
}

/// Why the source's classifier would only drag the black box down, if it would.
///
/// `auto` weighs black boxes by how well the words bear them out, which flatters a classifier made of words. Here
/// each is held against the `corrected` labels of the black box alone, which stay close to one that is already good.
fn weakness(own: &[u32], original: &[u32], corrected: &[u32]) -> Option<String> {
    let [own, original] = [own, original].map(|labels| {
        100.0 * labels.iter().zip(corrected).filter(|(a, b)| a != b).count() as f64 / labels.len() as f64
    });
    (own > MOST_RELATIVE_DISSENT * original).then(|| {
        format!(
            "a classifier trained on them does not seem better than the black box: it contradicts {own:.1}% of the \
             adapted labels, and the black box {original:.1}%"
        )
    })
}

fn alone(Fitted { verdicts, learned, steps, warnings }: Fitted<Mda>) -> Fitted<Learned> {
    Fitted { verdicts, learned: Learned::Source { mda: learned.into(), then: None }, steps, warnings }
}

fn chained(first: Fitted<Mda>, second: Fitted<Learned>) -> Fitted<Learned> {
    Fitted {
        verdicts: second.verdicts,
        learned: Learned::Source { mda: first.learned.into(), then: Some(second.learned.into()) },
        steps: [first.steps, second.steps].concat(),
        warnings: [first.warnings, second.warnings].concat(),
    }
}

/// Lets `work` see `verdicts` as the last black box's, and as the original labels if there are none.
pub(in crate::adapt) fn beside<T>(verdicts: &Verdicts, sample: &mut Sample, work: impl FnOnce(&mut Sample) -> T) -> T {
    let stands_in = sample.black_boxes.is_empty();
    // The report must tell the two apart.
    sample.black_boxes.iter_mut().filter(|own| own.name.is_empty()).for_each(|own| own.name = "black box".to_owned());
    let probabilities = verdicts.probabilities.clone();
    sample.black_boxes.push(BlackBox {
        name: Method::MdaTr.name().to_owned(),
        probabilities,
        labels_only: false,
        confidences: None,
    });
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

/// The progress of a correction, which counts as if it were the whole job.
struct Part<'a> {
    whole: &'a dyn Progress,
    start: f32,
}

impl Progress for Part<'_> {
    fn step(&self, name: &'static str, fraction: f32) {
        self.whole.step(name, self.start + CORRECTION_SPAN * fraction);
    }

    fn is_canceled(&self) -> bool {
        self.whole.is_canceled()
    }
}
