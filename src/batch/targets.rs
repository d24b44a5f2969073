//! The documents to label, once their classes are known: each black box's probabilities, and the original labels.

use super::classes::Meanings;
use super::documents::{Targets, positions};
use super::error::{Faults, cut_short, quoted, quoted_list};
use super::notes::Notes;
use super::scores::{self, Converted, ScoreColumn};
use super::{Error, Limits, class_order};
use crate::adapt::{BlackBox, DocumentId, Documents, Expected, LoneScore, NonAnswer, ScoreKind, ScoreScale};

const EXAMPLES: usize = 10;

#[derive(Clone, Copy)]
pub(super) enum Scales<'a> {
    /// With the kind that the request states.
    Inferred(Option<ScoreKind>),
    Of(&'a Expected),
}

pub(super) struct Read {
    pub documents: Documents,
    pub scales: Vec<Option<ScoreScale>>,
    pub non_answers: Vec<NonAnswer>,
}

/// Only a whole batch has `notes`, and is judged as a whole.
pub(super) fn read(
    targets: Targets,
    meanings: &Meanings,
    scales: Scales,
    mut notes: Option<&mut Notes>,
    limits: &Limits,
) -> Result<Read, Error> {
    let (columns, count) = (&targets.scores.columns, targets.places.len());
    if meanings.class_count() == 0 {
        let first = meanings.names.all().next().map(|name| (0, name));
        return Err(unanswered(&targets, meanings, count, first));
    }
    let cells = (count * meanings.class_count()) as u64 * columns.len().max(1) as u64;
    limits.check_scores(cells)?;
    limits.memory.take(cells * size_of::<f32>() as u64 * if columns.len() > 1 { 2 } else { 1 })?;

    let mut faults = Faults::default();
    let mut refuse = |row, fault: String| faults.add(targets.describe(row), Error::invalid_document(fault));
    let mut known_labels = Vec::with_capacity(count);
    for (row, name) in targets.known_labels.iter().enumerate() {
        let class =
            name.filter(|&name| !meanings.is_missing_mark(name)).map(|name| meanings.class("known_label", name));
        known_labels.push(class.transpose().or_else(|fault| refuse(row, fault).map(|()| None))?);
    }
    let mut unheard = Notes::default();
    let scale_of = |(index, column)| {
        let (remembered, stated) = match scales {
            Scales::Inferred(stated) => (None, stated),
            Scales::Of(expected) if expected.scales.is_empty() => (None, expected.score_kind),
            Scales::Of(expected) => (expected.scales.get(index).copied().flatten(), None),
        };
        remembered
            .or_else(|| scores::infer_scale(column, stated, meanings, notes.as_deref_mut().unwrap_or(&mut unheard)))
    };
    let scales: Vec<_> = columns.iter().enumerate().map(scale_of).collect();
    let converted =
        columns.iter().zip(&scales).map(|(column, &scale)| scores::convert(column, scale, meanings, &mut refuse));
    let converted = converted.collect::<Result<Vec<_>, _>>()?;
    faults.check()?;

    let best = best_classes(&converted, count);
    // A label that never varies is no verdict.
    let is_verdict = scales.iter().flatten().all(|scale| scale.lone != LoneScore::OfLabel);
    let class = |name: &Option<u32>| meanings.answer(name.filter(|_| is_verdict)?).first().copied();
    let predicted: Vec<_> = targets.scores.predicted.iter().map(class).collect();
    let original_labels: Vec<_> = predicted.iter().zip(&best).map(|(predicted, &best)| predicted.or(best)).collect();
    let mut worded: Vec<_> = converted.iter().flat_map(|converted| converted.non_answers.iter().copied()).collect();
    worded.sort_unstable();
    if let Some(notes) = notes.filter(|_| !columns.is_empty()) {
        check_answers(&targets, meanings, &original_labels, &predicted, &worded, notes)?;
        let is_signed =
            |scale: &ScoreScale| scale.lone == LoneScore::OfClass(1) && scale.kind != ScoreKind::Probability;
        if columns.iter().any(ScoreColumn::relies_on_order) || scales.iter().flatten().any(is_signed) {
            for (field, labels) in [("predicted", &predicted), ("known_label", &known_labels)] {
                notes.warnings.extend(class_order::check(field, labels, &best, meanings.classes.names())?);
            }
        }
    }

    let ids = targets.ids.into_strings();
    let ids = if ids.is_empty() { positions(count) } else { ids };
    let mut seen = foldhash::HashSet::default();
    let example =
        |(row, name)| NonAnswer { id: DocumentId::new(ids.get(row)), answer: cut_short(meanings.names.get(name)) };
    let non_answers = worded.into_iter().filter(|&(_, name)| seen.insert(name)).take(EXAMPLES).map(example).collect();
    let content = targets.content.finish().expect("there is a document");
    let black_boxes = converted.into_iter().map(|converted| converted.black_box).collect();
    Ok(Read { documents: Documents { ids, content, black_boxes, original_labels, known_labels }, scales, non_answers })
}

/// The best class of the black boxes' mean; the first of those that tie.
fn best_classes(converted: &[Converted], count: usize) -> Vec<Option<u32>> {
    let black_boxes: Vec<_> = match converted {
        [] => return vec![None; count],
        [only] => return only.labels.clone(),
        several => several.iter().map(|converted| converted.black_box.clone().into_scores()).collect(),
    };
    let mean = BlackBox::mean(&black_boxes);
    let best = |(row, scores): (usize, &[f32])| {
        let highest = scores.iter().copied().fold(0.0, f32::max);
        let is_answered = converted.iter().any(|converted| converted.labels[row].is_some());
        scores.iter().position(|&score| score == highest).filter(|_| is_answered).map(|class| class as u32)
    };
    mean.as_slice().expect("standard layout").chunks_exact(mean.ncols()).enumerate().map(best).collect()
}

/// Refuses a column that is mostly no answers, and says what was made of the rest.
fn check_answers(
    targets: &Targets,
    meanings: &Meanings,
    original_labels: &[Option<u32>],
    predicted: &[Option<u32>],
    worded: &[(usize, u32)],
    notes: &mut Notes,
) -> Result<(), Error> {
    let (count, name) = (original_labels.len(), |name| meanings.names.get(name));
    let silent = original_labels.iter().filter(|label| label.is_none()).count();
    if 2 * silent > count {
        return Err(unanswered(targets, meanings, silent, worded.first().map(|&(row, number)| (row, name(number)))));
    }
    let given = targets.scores.predicted.iter().zip(predicted).enumerate();
    let strangers = given.filter_map(|(row, (&name, class))| {
        Some((row, name.filter(|&name| class.is_none() && meanings.answer(name).is_empty())?))
    });
    if let Some((row, first)) = strangers.clone().next().filter(|_| 2 * strangers.clone().count() > count) {
        let fault = meanings.class("predicted", first).err().unwrap_or_default();
        return Err(Error::invalid_document(format!("{fault}. {} documents are like it", strangers.count()))
            .at(targets.describe(row)));
    }
    if silent > 0 {
        notes.warn(format!(
            "The classifier has no answer for {silent} of {count} documents, which are labelled from the others. The \
             report shows what stood there; if any of that is a class, list them all in `classes`."
        ));
    }
    for (amount, what) in [
        (meanings.mentioning(false), "answers were more than a name, and were read as the one class that they name"),
        (meanings.mentioning(true), "answers name several classes, which share the probability"),
    ] {
        notes
            .guesses
            .extend((amount > 0).then(|| format!("{amount} {what}; a name that is in `classes` stays as it is.")));
    }
    if targets.scores.worded_confidences > 0 {
        notes.guess(format!(
            "`confidence` is no number in {} documents, and was left out there.",
            targets.scores.worded_confidences
        ));
    }
    Ok(())
}

fn unanswered(targets: &Targets, meanings: &Meanings, silent: usize, first: Option<(usize, &str)>) -> Error {
    let field = targets.scores.columns.first().map_or_else(|| "predicted".to_owned(), ScoreColumn::field);
    let example =
        first.map(|(row, name)| format!("; {} has {}", targets.describe(row), quoted(name))).unwrap_or_default();
    let classes = match meanings.classes.names() {
        [] => "no class".to_owned(),
        names => format!("none of the classes ({})", quoted_list(names)),
    };
    Error::invalid_document(format!(
        "in {silent} of {} documents, `{field}` is missing or names {classes}{example}. Check that it holds the \
         classifier's output, or choose with `predicted_column` or `score_columns`, and list every class in `classes`",
        targets.places.len()
    ))
}
