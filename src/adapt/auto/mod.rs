//! `auto`: weighs what the batch says of each document against what the black box says.
//!
//! 1. `pool`: the black boxes' scores become one set of logits.
//! 2. `words`: each `view` says what the other documents make of each one.
//! 3. `trust`: each view gets a weight in the `blend`.
//! 4. `shares`: class biases keep the size of each class.
//! 5. `topics`: clusters from the `mixture` join the blend, as far as they prove to be the classes.
//! 6. `vectors`, if the documents have them, correct the labels so far.
//! 7. `confidence` scales the blend, and `confirmed` labels correct it.
//! 8. `model` labels the documents, and imposes the user's class shares.

mod blend;
mod calibration;
mod confidence;
mod confirmed;
mod mixture;
mod model;
mod pool;
mod scores;
mod shares;
mod teachers;
mod topics;
mod trust;
mod vectors;
mod view;
mod words;

pub(super) use teachers::MOST_TEACHERS;
pub(super) use words::most_terms;

use self::blend::Blend;
use self::model::Auto;
use self::pool::Pool;
use self::scores::spread;
use self::teachers::{Lesson, Teachers, probe};
use self::trust::{Support, Trust};
use self::view::View;
use self::words::Words;
use super::fitted::{Attempt, Fitted};
use super::sample::{Sample, select_rows};
use super::{Error, Options, Step};
use crate::progress::{Progress, phase};

/// To meet given class shares, documents with equal scores must be told apart, however weak the evidence.
const TIE_BREAKING_WEIGHT: f32 = 1e-3;

pub(super) fn fit(
    sample: &Sample,
    classes: &[String],
    options: &Options,
    progress: &dyn Progress,
) -> Result<Attempt, Error> {
    let (teachers, mut steps) = (Teachers::choose(sample), Vec::new());
    let words =
        phase(progress, "weighing terms", 0.2, || Words::read(&teachers.corpus, options, classes.len(), progress))?;
    let evidence = |targets: &_| words.as_ref().map(|words| words.evidence(targets, progress)).transpose();
    let pool = Pool::fit(sample, &teachers.rows, evidence, &mut steps)?;
    let logits = pool.logits(sample);
    let known = teachers.rows.iter().map(|&row| sample.known_labels[row]).collect();
    let lesson = Lesson::new(select_rows(&logits, &teachers.rows), known, pool.is_bare());

    // The words come first if there are any: the class shares and the topics read their evidence.
    let mut witnesses = Witnesses { blend: Blend::new(classes.len()), trusts: Vec::new() };
    if let Some(words) = &words {
        let (view, support) = phase(progress, "denoising", 0.45, || words.view(&lesson, progress))?;
        let source = format!("{} terms of {} distinct documents", words.term_count(), lesson.len());
        steps.push(witnesses.hear(view, support, &lesson, "denoise", &source));
    }
    let Witnesses { mut blend, trusts } = witnesses;
    if trusts.is_empty() && teachers.corpus.vectors().is_none() {
        return Ok(Attempt::Declined("too few documents share a word".to_owned()));
    }

    let of_words = words.as_ref().map(|words| (words, &blend.views[0].0.evidence, trusts[0]));
    let shared_by_black_box = of_words.filter(|(_, _, trust)| trust.shares_doubts(&lesson));
    let (bias, step) = shares::keep(&blend.scores(lesson.logits.view()), shared_by_black_box.map(|of| of.1), &lesson);
    blend.bias = bias;
    steps.push(step);

    let mut error = confidence::expected_error(&trusts, &lesson);
    if let Some((words, evidence, trust)) = of_words.filter(|(_, _, trust)| trust.slope > 0.0) {
        let scale = spread(blend.scores(probe(&lesson.logits)).view());
        let find = || topics::find(&words.content, evidence, trust, scale, &lesson, progress);
        let topics = phase(progress, "finding topics", 0.65, find)?;
        error += topics.proof * (topics.doubt - error).min(0.0);
        blend.views.push((topics.view, topics.weight));
        steps.push(topics.step);
    }
    drop(words);
    let error = (!trusts.is_empty()).then_some(error);
    error.inspect(|&error| confidence::expect(&mut blend, error, &lesson));
    if let Some(vectors) = teachers.corpus.vectors() {
        let join = || vectors::join(vectors, &mut blend, error, &lesson, progress);
        steps.push(phase(progress, "comparing vectors", 0.7, join)?);
    }
    steps.extend(confirmed::refit(&mut blend, &lesson));
    if let (Some(_), Some((_, weight @ 0.0))) = (&options.class_priors, blend.views.first_mut()) {
        *weight = TIE_BREAKING_WEIGHT;
    }
    if blend.views.iter().all(|&(_, weight)| weight == 0.0) {
        return Ok(Attempt::Declined("the other documents say nothing of a document's class".to_owned()));
    }
    drop(lesson);

    phase(progress, "labelling", 0.85, || {
        let (mut auto, mut scored) = Auto::new(pool, blend, logits, &teachers.of_each_row(sample), sample, progress)?;
        if let Some(priors) = &options.class_priors {
            let priors: Vec<f32> = classes.iter().map(|class| priors[class] as f32).collect();
            auto.impose(&priors, &mut scored, sample);
            steps.retain(|step| step.name != shares::STEP);
            steps.push(Step::taken("class_priors", "Gave each class the share of the documents that you stated."));
        }
        let Auto(ensemble) = auto;
        let predictions = ensemble.decide(scored, sample);
        Ok(Attempt::Fitted(Fitted { predictions, ensemble, steps, warnings: vec![] }))
    })
}

/// The views heard so far, and how far each is trusted.
struct Witnesses {
    blend: Blend,
    trusts: Vec<Trust>,
}

impl Witnesses {
    /// Adds a view to the blend. The step that comes back is called `name`, and says that the view read `source`.
    fn hear(&mut self, view: View, support: Support, lesson: &Lesson, name: &str, source: &str) -> Step {
        let view = view.standardised();
        let trust = Trust::assess(&view.evidence, support, lesson);
        tracing::debug!(name, trust.slope, trust.weight, trust.overlap, trust.coherence, support.quirkiness, "view");
        self.blend.views.push((view, trust.weight * trust.slope));
        self.trusts.push(trust);
        if trust.weight * trust.slope == 0.0 {
            return Step::declined(name, format!("The {source} do not predict the black box's labels."));
        }
        let kind = if trust.overlap > 0.5 { "read the same things" } else { "know more than they show" };
        let reason = format!(
            "Judged each document by the others, from {source}. They agree with the black box on {:.0}% of the \
             documents, and it seems to {kind}, so their evidence counts {:.1} times as much as its own.",
            100.0 * (1.0 - trust.disagreement),
            trust.weight,
        );
        Step::taken(name, reason)
    }
}
