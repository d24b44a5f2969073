//! Collected columns → a batch: what can be settled only when every document and the request are in.

use super::classes::{self, Classes, Meanings, Names, Use};
use super::content::{check_shape, sorted};
use super::documents::{Collector, Source, Targets};
use super::error::{Faults, quoted, quoted_list};
use super::notes::Notes;
use super::request::Request;
use super::scores::{Numbers, ScoreColumn};
use super::targets::{self, Scales};
use super::{Error, Limits, options};
use crate::adapt::{Batch, Documents, Expected, Interpretation, LoneScore, Method, SourceDocuments};
use crate::features::ContentShape;

pub(super) fn batch(collector: Collector, request: &Request, limits: &Limits) -> Result<Batch, Error> {
    let (method, mut options) = (request.method()?, request.options()?);
    let Collector { mut names, mut targets, source, unlabeled, mut doubts, .. } = collector;
    let needs_output = source.places.is_empty() || method == Method::Tpa;
    let mut notes = Notes::default();
    notes.guesses.extend(doubts.text_guess.take());
    if !needs_output && (!doubts.output_guesses.is_empty() || doubts.unproven_label.is_some()) {
        // Documents that come with a source need no classifier, and their other columns may be anything.
        targets.forget_output(&mut names);
        doubts = Default::default();
    }
    notes.guesses.append(&mut doubts.output_guesses);
    check_output(&mut targets, needs_output, doubts.no_output)?;

    let stated = request.classes()?.map(Classes::stated).transpose()?;
    let mut numbered_labels = stated.as_ref().is_some_and(|classes| classes::are_numbered(&names, classes));
    targets.settle_numbers(
        &names,
        stated.as_ref(),
        |_| if numbered_labels { Numbers::Labels } else { Numbers::Unknown },
    );
    let is_stated = stated.is_some();
    let classes = stated.map_or_else(|| inferred_classes(&names, &targets.scores.columns, &mut notes, limits), Ok)?;
    limits.check_classes(classes.names().len())?;
    if let Some(refusal) = doubts.unproven_label {
        numbered_labels &= settle_label(&mut targets, &mut names, &classes, is_stated, &mut notes).ok_or(refusal)?;
    }
    if numbered_labels {
        notes.guess("Numbered labels were read as positions in `classes`, from 0.");
    }
    let meanings = Meanings::new(&names, &classes, numbered_labels);
    let read = targets::read(targets, &meanings, Scales::Inferred(options.score_kind), Some(&mut notes), limits)?;
    options::resolve_classes(&mut options, &classes)?;
    let shape = read.documents.content.shape();
    let mut source = source_documents(source, &meanings, shape)?;
    if method == Method::Tpa && source.take().is_some() {
        notes.warnings.push("The method tpa does not use `source_documents`; mda, mda-tr and auto do.".to_owned());
    }
    let unlabeled = unlabeled.finish();
    if let Some(unlabeled) = &unlabeled {
        check_list_shape("unlabeled_documents", unlabeled.shape(), shape, "`documents`")?;
    }
    let mut kinds =
        read.scales.iter().flatten().filter(|scale| scale.lone != LoneScore::Unrelated).map(|scale| scale.kind);
    let score_kind = kinds.next().filter(|&first| kinds.all(|kind| kind == first));
    let Notes { guesses, warnings } = notes;
    let interpretation =
        Interpretation { scales: read.scales, numbered_labels, guesses, non_answers: read.non_answers };
    let (classes, documents) = (classes.names().to_vec(), read.documents);
    let batch = Batch {
        classes,
        documents,
        source,
        unlabeled,
        method,
        options,
        score_kind,
        interpretation,
        warnings,
        table: None,
    };
    options::check_against(&batch)?;
    Ok(batch)
}

/// Documents that arrive after a job, read as the job's were.
pub(super) fn documents_for_model(
    collector: Collector,
    expected: &Expected,
    limits: &Limits,
) -> Result<Documents, Error> {
    let Collector { mut names, mut targets, doubts, .. } = collector;
    let needs_output = !expected.black_boxes.is_empty();
    if !needs_output && (!doubts.output_guesses.is_empty() || doubts.unproven_label.is_some()) {
        targets.forget_output(&mut names);
    }
    check_output(&mut targets, needs_output, None)?;
    match_black_boxes(&mut targets, &expected.black_boxes)?;
    let classes = Classes::new(expected.classes.clone());
    targets.settle_numbers(&names, Some(&classes), |black_box| match expected.scales.get(black_box) {
        _ if expected.numbered_labels => Numbers::Labels,
        Some(Some(scale)) if scale.lone == LoneScore::OfClass(1) => Numbers::Scores,
        Some(None) => Numbers::Labels,
        _ => Numbers::Unknown,
    });
    // The job has shown what a `label` is: a number that was its second class's stands alone again.
    if doubts.unproven_label.is_some()
        && expected.scales.iter().flatten().any(|scale| scale.lone == LoneScore::OfClass(1))
    {
        targets.forget_labels(&mut names);
    }
    let meanings = Meanings::new(&names, &classes, expected.numbered_labels);
    let documents = targets::read(targets, &meanings, Scales::Of(expected), None, limits)?.documents;
    check_list_shape("documents", documents.content.shape(), expected.shape, "the job's documents")?;
    Ok(documents)
}

/// A classifier of the job's that later documents leave out has no answer for them.
fn match_black_boxes(targets: &mut Targets, expected: &[String]) -> Result<(), Error> {
    let Some(stranger) = targets.scores.columns.iter().find(|column| !expected.contains(&column.name)) else {
        targets.scores.add_silent(expected);
        return Ok(());
    };
    Err(Error::invalid_document(match expected {
        [] => format!(
            "the job learned from source documents alone, and cannot use `{}`; leave it out, or make a job that has both",
            stranger.field()
        ),
        [only] if only.is_empty() => "the job had `scores` or `predicted`, not `sources`; send the same".to_owned(),
        names => format!("the job had the `sources` {}; send the same", quoted_list(names)),
    }))
}

fn check_list_shape(list: &str, shape: ContentShape, expected: ContentShape, others: &str) -> Result<(), Error> {
    check_shape(shape, expected, others).map_err(|fault| Error::invalid_document(fault).at(format_args!("{list}[0]")))
}

fn check_output(targets: &mut Targets, is_needed: bool, refusal: Option<Error>) -> Result<(), Error> {
    if targets.places.is_empty() {
        return Err(Error::invalid_request("there are no `documents`; send at least one"));
    }
    targets.scores.finish();
    if !is_needed && targets.scores.columns.iter().all(ScoreColumn::is_silent) {
        targets.scores.columns.clear();
    }
    if !is_needed || !targets.scores.columns.is_empty() {
        return Ok(());
    }
    Err(refusal.unwrap_or_else(|| {
        let fault = "`scores` is missing; give the classifier's `scores`, or its label as `predicted`, or choose another field with `score_columns` or `predicted_column`";
        Error::invalid_document(fault).at(targets.describe(0))
    }))
}

fn inferred_classes(
    names: &Names,
    columns: &[ScoreColumn],
    notes: &mut Notes,
    limits: &Limits,
) -> Result<Classes, Error> {
    if let Some(column) = columns.iter().find(|column| column.relies_on_order()) {
        return Err(Error::invalid_request(format!(
            "`{}` holds bare numbers, which do not say what class each is for; list the `classes` in their order (one \
             number alone is the second class's)",
            column.field()
        )));
    }
    let scored = names.used_as(Use::Scored).count();
    let classes = classes::infer(names, columns.iter().any(|column| column.names_all(scored)), notes, limits)?;
    match classes.names() {
        [only] if columns.iter().any(ScoreColumn::is_one_probability) => {
            let other = format!("not {only}");
            notes.guess(format!(
                "The scores name one class, so the other was called {}; `classes` names it.",
                quoted(&other)
            ));
            Ok(Classes::new(vec![other, only.clone()]))
        }
        _ => Ok(classes),
    }
}

/// Whether a column named `label` is the classifier's. If it is not, `None` says that nothing else is either.
fn settle_label(
    targets: &mut Targets,
    names: &mut Names,
    classes: &Classes,
    is_stated: bool,
    notes: &mut Notes,
) -> Option<bool> {
    let (column, class_count) = (targets.scores.columns.first()?, classes.names().len());
    if column.could_be_confidences(class_count) {
        notes.warn(format!(
            "The column `label` was taken for the classifier's, because `{}` is always high enough to be its \
             confidence. If it holds the truth, set `predicted_column` to nothing.",
            column.field()
        ));
        return Some(true);
    }
    (is_stated && class_count == 2 && column.field() == "scores").then(|| {
        targets.forget_labels(names);
        false
    })
}

fn source_documents(
    source: Source,
    meanings: &Meanings,
    shape: ContentShape,
) -> Result<Option<SourceDocuments>, Error> {
    let Source { places, content, mut labels, domain_names, mut domains } = source;
    let Some(content) = content.finish() else { return Ok(None) };
    check_list_shape("source_documents", content.shape(), shape, "`documents`")?;
    let mut faults = Faults::default();
    for (label, place) in labels.iter_mut().zip(places) {
        let refuse = |fault| faults.add(format!("the source's {place}"), Error::invalid_document(fault));
        meanings.class("label", *label).map(|class| *label = class).or_else(refuse)?;
    }
    faults.check()?;
    if labels.iter().all(|&label| label == labels[0]) {
        return Err(Error::invalid_request("`source_documents` all have one `label`; send at least two classes"));
    }
    let (_, ranks) = sorted(domain_names.strings());
    domains.iter_mut().for_each(|domain| *domain = ranks[*domain as usize]);
    Ok(Some(SourceDocuments { content, labels, domains }))
}
