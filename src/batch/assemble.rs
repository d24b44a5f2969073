//! Collected columns → a batch: what can be settled only when every document and the request are in.

use super::classes::{Classes, Meanings, Names, Use};
use super::content::{check_shape, sorted};
use super::documents::{Collector, Source, Targets, describe_collected, positions};
use super::error::{Faults, quoted_list};
use super::scores::{Scale, ScoreColumn};
use super::{Error, Limits, Request, options};
use crate::adapt::{Batch, BlackBox, Documents, Expected, Method, ScoreKind, SourceDocuments};
use crate::features::ContentShape;

/// With fewer labels than this, their disagreement with the scores says nothing of the classes' order.
const LABELS_TO_JUDGE_ORDER: usize = 3;
/// A vendor's own thresholds never overrule this share of its scores.
const CONTRADICTION_TO_REFUSE: f64 = 0.9;

pub(super) fn batch(collector: Collector, request: &Request, limits: &Limits) -> Result<Batch, Error> {
    let (method, mut options) = (request.method()?, request.options()?);
    let Collector { names, targets, source, unlabeled, .. } = collector;
    check_scored(&targets, !source.places.is_empty() && method != Method::Tpa)?;
    let classes = classes(request, &names, &targets.scores.columns, limits)?;
    options::resolve_classes(&mut options, &classes)?;
    let meanings = Meanings::new(&names, &classes);
    let mut warnings = Vec::new();
    let (documents, score_kind) = documents(targets, &meanings, options.score_kind, Some(&mut warnings), limits)?;
    let shape = documents.content.shape();
    let mut source = source_documents(source, &meanings, shape)?;
    if method == Method::Tpa && source.take().is_some() {
        warnings.push("The method tpa does not use `source_documents`; mda, mda-tr and auto do.".to_owned());
    }
    let unlabeled = unlabeled.finish();
    if let Some(unlabeled) = &unlabeled {
        check_list_shape("unlabeled_documents", unlabeled.shape(), shape, "`documents`")?;
    }
    let classes = classes.names().to_vec();
    let batch = Batch {
        classes,
        documents,
        source,
        unlabeled,
        method,
        options,
        score_kind,
        interpretation: Default::default(),
        warnings,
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
    let Collector { names, targets, .. } = collector;
    check_scored(&targets, expected.black_boxes.is_empty())?;
    let given = targets.scores.columns.iter().map(|column| &column.name);
    if !expected.black_boxes.is_empty() && !given.eq(&expected.black_boxes) {
        return Err(Error::invalid_document(match expected.black_boxes.as_slice() {
            [only] if only.is_empty() => "the job had `scores` or `predicted`, not `sources`; send the same".to_owned(),
            names => format!("the job had the `sources` {}; send the same", quoted_list(names)),
        }));
    }
    let classes = Classes::new(expected.classes.clone());
    let (documents, _) = documents(targets, &Meanings::new(&names, &classes), expected.score_kind, None, limits)?;
    check_list_shape("documents", documents.content.shape(), expected.shape, "the job's documents")?;
    Ok(documents)
}

fn check_list_shape(list: &str, shape: ContentShape, expected: ContentShape, others: &str) -> Result<(), Error> {
    check_shape(shape, expected, others).map_err(|fault| Error::invalid_document(fault).at(format_args!("{list}[0]")))
}

fn check_scored(targets: &Targets, may_be_unscored: bool) -> Result<(), Error> {
    if targets.places.is_empty() {
        return Err(Error::invalid_request("there are no `documents`; send at least one"));
    }
    if may_be_unscored && targets.scores.columns.is_empty() {
        return Ok(());
    }
    let (mut faults, ids) = (Faults::default(), targets.ids.strings());
    for &row in &targets.scores.unscored {
        let fault = "`scores` is missing, empty or NaN; give the classifier's `scores`, or its label as `predicted`";
        faults.add(describe_collected(&targets.places, ids, row as usize), Error::invalid_document(fault))?;
    }
    faults.check()
}

fn classes(request: &Request, names: &Names, columns: &[ScoreColumn], limits: &Limits) -> Result<Classes, Error> {
    let classes = match (request.classes()?, columns.iter().find(|column| column.relies_on_order())) {
        (Some(stated), _) => Classes::stated(stated)?,
        (None, Some(column)) => {
            return Err(Error::invalid_request(format!(
                "`{}` are bare numbers, which do not say what class each is for; list the `classes` in their order \
                 (one number alone is the second class's)",
                column.field()
            )));
        }
        (None, None) => {
            let scored = names.count_used_as(Use::Scored);
            Classes::inferred(names, columns.iter().any(|column| column.names_all(scored)))
        }
    };
    limits.check_classes(classes.names().len())?;
    Ok(classes)
}

/// Also returns the kind of the scores, if the black boxes agree on one. Only a whole batch has `warnings`.
fn documents(
    targets: Targets,
    meanings: &Meanings,
    stated_kind: Option<ScoreKind>,
    warnings: Option<&mut Vec<String>>,
    limits: &Limits,
) -> Result<(Documents, Option<ScoreKind>), Error> {
    let Targets { places, ids, content, scores, mut predicted, mut known_labels, .. } = targets;
    let (ids, classes) = (ids.into_strings(), meanings.classes.names());
    let cells = places.len() as u64 * classes.len() as u64 * scores.columns.len().max(1) as u64;
    limits.check_scores(cells)?;
    limits.memory.take(cells * size_of::<f32>() as u64)?;

    let mut faults = Faults::default();
    let mut refuse =
        |row, fault: String| faults.add(describe_collected(&places, &ids, row), Error::invalid_document(fault));
    for label in &mut known_labels {
        label.take_if(|name| meanings.is_missing_mark(*name));
    }
    for (field, labels) in [("predicted", &mut predicted), ("known_label", &mut known_labels)] {
        for (row, label) in labels.iter_mut().enumerate() {
            let Some(name) = label else { continue };
            meanings.class(field, *name).map(|class| *name = class).or_else(|fault| refuse(row, fault))?;
        }
    }
    let (mut black_boxes, mut scales) = (Vec::new(), Vec::new());
    for column in &scores.columns {
        let scale = Scale::of(column, stated_kind, classes.len(), |name| meanings.class("", name).ok());
        let probabilities = column.probabilities(scale, meanings, &mut refuse)?;
        black_boxes.push(BlackBox {
            name: column.name.clone(),
            probabilities,
            labels_only: column.is_labels_only(),
            confidences: None,
        });
        scales.extend(scale.map(|scale| (column, scale)));
    }
    faults.check()?;

    let mut original_labels = best_classes(&black_boxes);
    if let Some(warnings) = warnings {
        warnings.extend(scales.iter().filter_map(|(column, scale)| scale.warning(&column.field(), classes)));
        if let Some(best) = &original_labels
            && scales.iter().any(|(column, scale)| column.relies_on_order() || scale.is_signed())
        {
            check_class_order(best, &predicted, &known_labels, classes, warnings)?;
        }
    }
    for (original, predicted) in original_labels.iter_mut().flatten().zip(predicted) {
        *original = predicted.unwrap_or(*original);
    }
    let original_labels =
        original_labels.map_or_else(|| vec![None; places.len()], |labels| labels.into_iter().map(Some).collect());
    let mut kinds = scales.iter().map(|(_, scale)| scale.kind);
    let score_kind = kinds.next().filter(|&first| kinds.all(|kind| kind == first));
    let ids = if ids.is_empty() { positions(places.len()) } else { ids };
    let content = content.finish().expect("there is a document");
    Ok((Documents { ids, content, black_boxes, original_labels, known_labels }, score_kind))
}

/// The best class of the black boxes' mean; the first of those that tie.
fn best_classes(black_boxes: &[BlackBox]) -> Option<Vec<u32>> {
    let (first, others) = black_boxes.split_first()?;
    let mut sum = ndarray::CowArray::from(first.probabilities.view());
    others.iter().for_each(|other| sum += &other.probabilities);
    let best = |row: &[f32]| {
        let highest = row.iter().copied().fold(0.0, f32::max);
        row.iter().position(|&score| score == highest).unwrap_or(0) as u32
    };
    Some(sum.as_slice().expect("standard layout").chunks_exact(sum.ncols()).map(best).collect())
}

fn check_class_order(
    best: &[u32],
    predicted: &[Option<u32>],
    known_labels: &[Option<u32>],
    classes: &[String],
    warnings: &mut Vec<String>,
) -> Result<(), Error> {
    for (field, labels) in [("predicted", predicted), ("known_label", known_labels)] {
        let count = labels.iter().flatten().count();
        let against =
            labels.iter().zip(best).filter(|(label, best)| label.is_some_and(|label| label != **best)).count();
        if count < LABELS_TO_JUDGE_ORDER || 2 * against <= count {
            continue;
        }
        let message = format!(
            "`{field}` contradicts the scores in {against} of {count} documents, so `classes` may be in the wrong \
             order: the scores were read as those of {}.",
            quoted_list(classes)
        );
        // People confirm the labels that they doubt, so theirs may well contradict a sound classifier.
        if field == "predicted" && against as f64 >= CONTRADICTION_TO_REFUSE * count as f64 {
            return Err(Error::invalid_request(message));
        }
        warnings.push(message);
    }
    Ok(())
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
