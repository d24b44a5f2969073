//! Options as users write them → options that the methods can rely on.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value};

use super::Error;
use super::classes::Classes;
use super::error::{quoted, quoted_list, unknown_name};
use crate::adapt::{Batch, FitOn, Method, Options, StopWords};
use crate::features::encoder::NO_ENCODER;
use crate::features::is_stop_word_language;

pub(super) const OPTION_NAMES: [&str; 18] = [
    "noise",
    "ridge",
    "ngrams",
    "min_df",
    "max_features",
    "stop_words",
    "weighting",
    "score_kind",
    "min_change_confidence",
    "protected_classes",
    "class_priors",
    "encoder",
    "vocabulary",
    "layers",
    "fit_on",
    "regularizer",
    "alpha",
    "lambda",
];
/// How far the shares in `class_priors` may sum from a whole, for rounding.
const PRIOR_ROUNDING: f64 = 0.025;
/// Penalties above this overflow the solvers' single precision.
const LARGEST_PENALTY: f64 = 1e12;

/// An option's value from a query or a command line: JSON, or a plainer spelling.
pub(super) fn from_text(name: &str, text: &str) -> Value {
    let share = |pair: &str| {
        let (class, share) = pair.rsplit_once([':', '='])?;
        Some((class.trim().to_owned(), serde_json::from_str(share).ok()?))
    };
    match (name, serde_json::from_str(text)) {
        ("protected_classes" | "vocabulary", _) => list_from_text(text),
        (_, Ok(value)) => value,
        ("stop_words", _) if text.contains(',') => list_from_text(text),
        ("class_priors", _) => text.split(',').map(share).collect::<Option<_>>().map_or(text.into(), Value::Object),
        _ => text.into(),
    }
}

pub(super) fn list_from_text(text: &str) -> Value {
    serde_json::from_str(text).ok().filter(Value::is_array).unwrap_or_else(|| text.split(',').map(str::trim).collect())
}

/// A list of names, in which numbers and booleans count as their text.
pub(super) fn names(list: &Value) -> Option<Vec<String>> {
    list.as_array()?.iter().map(name).collect()
}

pub(super) fn name(value: &Value) -> Option<String> {
    match value {
        Value::String(name) => Some(name.clone()),
        Value::Number(number) if number.is_f64() => number.as_f64().map(|number| number.to_string()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

/// Checks everything that does not depend on the documents.
pub(super) fn parse(mut given: Map<String, Value>) -> Result<Options, Error> {
    if let Some(protected) = given.get_mut("protected_classes")
        && let Some(names) = names(protected)
    {
        *protected = names.into();
    }
    for (name, value) in &given {
        if !OPTION_NAMES.contains(&name.as_str()) {
            return Err(unknown_name("option", name, &OPTION_NAMES));
        }
        // One at a time, because serde does not say which field it refuses.
        let alone = Value::from_iter([(name.clone(), value.clone())]);
        if let Err(cause) = Options::deserialize(alone) {
            let cause: String = cause.to_string().chars().take(200).collect();
            let cause = cause.replace("f64", "a number").replace("u32", "a whole number").replace("u8", "1, 2, …");
            return Err(invalid(name, &format!("cannot be read: {cause}")));
        }
    }
    let options = Options::deserialize(Value::Object(given)).expect("each option was read alone");
    check_ranges(&options)?;
    Ok(options)
}

fn invalid(name: &str, fault: &str) -> Error {
    Error::invalid_option(format!("the option `{name}` {fault}"))
}

fn check_ranges(options: &Options) -> Result<(), Error> {
    let check = |name, value: Option<f64>, holds: fn(f64) -> bool, range| match value {
        Some(value) if !holds(value) => Err(invalid(name, &format!("must be {range}, not {value}"))),
        _ => Ok(()),
    };
    let penalty = |value| (0.0..=LARGEST_PENALTY).contains(&value);
    check("noise", options.noise, |noise| noise > 0.0 && noise < 1.0, "above 0 and below 1")?;
    check("ridge", options.ridge, penalty, "from 0 to 1e12")?;
    check("lambda", options.lambda, penalty, "from 0 to 1e12")?;
    check("alpha", options.alpha, |alpha| alpha > 0.0 && alpha <= LARGEST_PENALTY, "above 0 and at most 1e12")?;
    check("ngrams", options.ngrams.map(f64::from), |length| (1.0..=2.0).contains(&length), "1 or 2")?;
    check("min_df", options.min_df.map(f64::from), |count| count >= 1.0, "at least 1")?;
    check("max_features", options.max_features.map(f64::from), |count| count >= 1.0, "at least 1")?;
    check("layers", options.layers.map(f64::from), |count| (1.0..=5.0).contains(&count), "from 1 to 5")?;
    check("min_change_confidence", options.min_change_confidence, |least| (0.0..=1.0).contains(&least), "from 0 to 1")?;
    match (&options.stop_words, &options.vocabulary) {
        (Some(StopWords::Language(language)), _) if !is_stop_word_language(language) => Err(invalid(
            "stop_words",
            &format!("has no list for {}; give a language code such as \"de\", or a list of words", quoted(language)),
        )),
        (_, Some(terms)) if terms.is_empty() => Err(invalid("vocabulary", "is empty; list terms, or leave it out")),
        _ => Ok(()),
    }
}

/// Checks that the method and its options suit the documents.
pub(super) fn check_against(batch: &Batch) -> Result<(), Error> {
    let (options, method, has_source) = (&batch.options, batch.method, batch.source.is_some());
    let auto_on_source = method == Method::Auto && has_source;
    let is_tr = method == Method::MdaTr || auto_on_source;
    let denoises_source = method == Method::Mda || is_tr;
    let (mda, tr) = ("mda, mda-tr, and auto with `source_documents`", "mda-tr, and auto with `source_documents`");
    if denoises_source && !has_source {
        return Err(Error::invalid_request(format!(
            "the method {} learns from labelled documents; send `source_documents` (--source), or use auto",
            method.name()
        )));
    }
    if batch.unlabeled.is_some() && !denoises_source {
        return Err(Error::invalid_request(format!(
            "`unlabeled_documents` are used only by {mda}; leave them out, or put them in `documents` with scores"
        )));
    }
    let names_encoder = options.encoder.as_ref().is_some_and(|name| name != NO_ENCODER);
    for (name, is_set, applies, methods) in [
        ("class_priors", options.class_priors.is_some(), method == Method::Auto, "auto"),
        ("encoder", names_encoder, method == Method::Auto, "auto"),
        ("vocabulary", options.vocabulary.is_some(), method == Method::Tpa, "tpa"),
        ("layers", options.layers.is_some(), denoises_source, mda),
        ("fit_on", options.fit_on.is_some(), denoises_source, mda),
        ("regularizer", options.regularizer.is_some(), is_tr, tr),
        ("alpha", options.alpha.is_some(), is_tr, tr),
        ("lambda", options.lambda.is_some(), is_tr, tr),
    ] {
        if is_set && !applies {
            return Err(invalid(name, &format!("does not apply to the method {}; it is for {methods}", method.name())));
        }
    }
    if options.fit_on == Some(FitOn::Unlabeled) && batch.unlabeled.is_none() {
        return Err(invalid("fit_on", "is `unlabeled`, but there are no `unlabeled_documents` (--unlabeled)"));
    }
    if names_encoder && batch.documents.content.texts().is_none() {
        return Err(invalid("encoder", "reads each document's `text`, and these have none"));
    }
    if names_encoder && batch.documents.content.vectors.is_some() {
        return Err(invalid("encoder", "makes each document's `vector`, and these have one; leave out one of the two"));
    }
    Ok(())
}

/// Spells the classes in the options as the batch does, and makes the priors sum to 1.
pub(super) fn resolve_classes(options: &mut Options, classes: &Classes) -> Result<(), Error> {
    let spelled = |option, name: &str| match classes.find(name) {
        Some(class) => Ok(classes.names()[class as usize].clone()),
        None => Err(invalid(option, &format!("names {}", classes.stranger(name)))),
    };
    for name in options.protected_classes.iter_mut().flatten() {
        *name = spelled("protected_classes", name)?;
    }
    let Some(priors) = &mut options.class_priors else { return Ok(()) };
    let mut shares = BTreeMap::new();
    for (name, &share) in priors.iter() {
        if share < 0.0 || shares.insert(spelled("class_priors", name)?, share).is_some() {
            return Err(invalid("class_priors", &format!("must give {} one share, of 0 or more", quoted(name))));
        }
    }
    let missing: Vec<_> = classes.names().iter().filter(|name| !shares.contains_key(*name)).collect();
    if !missing.is_empty() {
        return Err(invalid(
            "class_priors",
            &format!("has no share for {}; give each class one", quoted_list(missing)),
        ));
    }
    let sum: f64 = shares.values().sum();
    if ![1.0, 100.0].iter().any(|whole| (sum / whole - 1.0).abs() <= PRIOR_ROUNDING) {
        return Err(invalid("class_priors", &format!("has shares that sum to {sum}; they must sum to 1, or to 100")));
    }
    shares.values_mut().for_each(|share| *share /= sum);
    *priors = shares;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_option_is_known_by_name() {
        let fields = serde_json::to_value(Options::default()).unwrap();
        assert_eq!(fields.as_object().unwrap().keys().collect::<Vec<_>>(), OPTION_NAMES);
    }
}
