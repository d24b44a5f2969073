//! Fits the layers of denoisers, and the classifier on top of them.

use std::sync::Arc;

use ndarray::{Array1, Array2, Axis, s};
use rayon::prelude::*;

use super::inputs::Training;
use super::logistic::{Classifier, Examples};
use super::tuning::{self, Trial};
use crate::adapt::{Error, Options, Regularizer, Step};
use crate::denoise::{Correction, DomainTerm, Dropout, Layer, Reconstruction, Rows};
use crate::progress::{Progress, phase};

const DROPOUT: Dropout = Dropout { noise: 0.9, ridge: 0.01 };
/// The paper's grid.
const ALPHAS: [f64; 7] = [0.1, 1.0, 50.0, 100.0, 150.0, 200.0, 300.0];
const LAMBDAS: [f64; 4] = [0.01, 0.1, 1.0, 10.0];
/// The setting that the paper fixes where it does not search.
const PREFERRED: DomainPenalty = DomainPenalty { alpha: 100.0, lambda: 1.0 };

/// The strength of the domain term.
#[derive(Clone, Copy)]
struct DomainPenalty {
    alpha: f64,
    lambda: f64,
}

pub(super) struct Stack {
    pub(super) layers: Vec<Layer>,
    pub(super) classifier: Classifier,
    /// Of the activation, for each of the classifier's features.
    pub(super) mean_slopes: Array1<f32>,
    pub(super) steps: Vec<Step>,
}

struct Fitting<'a> {
    training: &'a Training,
    options: &'a Options,
    /// `None` for plain `mda`.
    domain_labels_and_targets: Option<[Array2<f32>; 2]>,
    progress: &'a dyn Progress,
}

/// The first layer's correction, and what was learned in choosing it.
struct Choice<'a> {
    domain_penalty: Option<DomainPenalty>,
    correction: Correction,
    tried: Option<(Examples<'a>, Trial)>,
}

/// `regularised` adds the domain term in place of a bias. `span` is the share of the whole job that this has.
pub(super) fn fit(
    training: &Training,
    options: &Options,
    regularised: bool,
    span: f32,
    progress: &dyn Progress,
) -> Result<Stack, Error> {
    let regularizer = options.regularizer.unwrap_or(Regularizer::Target);
    let domain_labels_and_targets = regularised.then(|| training.domain_labels_and_targets(regularizer));
    let fitting = Fitting { training, options, domain_labels_and_targets, progress };
    let depth = usize::from(options.layers.unwrap_or(1));
    let done = |layers: f32| span * (0.1 + 0.7 * layers / depth as f32);

    let (plain, reconstructed) = phase(progress, "denoising", done(0.0), || {
        let plain = Reconstruction::factorise(&training.fitted, options.dropout(DROPOUT), progress)?;
        plain.apply(&training.labelled, progress).map(|reconstructed| (plain, reconstructed)).map_err(Error::from)
    })?;
    let Choice { domain_penalty, correction, tried } =
        phase(progress, "cross-validating", done(0.7), || fitting.choose(&plain, &reconstructed))?;
    let mut layers = vec![Layer { plain, correction }];
    let (examples, trial) = match tried.filter(|_| depth == 1) {
        Some((examples, trial)) => (examples, Some(trial)),
        None => {
            let mut features = layers[0].correction.activate(reconstructed, &training.labelled, progress)?;
            if depth > 1 {
                features = fitting.deepen(&mut layers, features, domain_penalty, depth, &done)?;
            }
            let examples = fitting.examples(features);
            let choose = || training.folds.as_ref().map(|folds| folds.choose_penalty(&examples, progress)).transpose();
            let trial = phase(progress, "cross-validating", done(depth as f32 - 0.2), choose)?;
            (examples, trial)
        }
    };
    let classifier = phase(progress, "training the classifier", done(depth as f32), || {
        tuning::train(&examples, training.labels.len(), trial.as_ref(), progress)
    })?;
    let steps = fitting.steps(depth, domain_penalty, trial.as_ref());
    Ok(Stack { layers, classifier, mean_slopes: examples.mean_slopes(), steps })
}

impl<'a> Fitting<'a> {
    /// Takes the setting nearest to the paper's own, among those that classify the source as well as the best does.
    ///
    /// The domain term is there to help on the target, so most settings tie on the source, and the luckiest of them
    /// would be a random one. The settings differ mainly in how far they move the documents, so they are put in that
    /// order, and the grid's two ends show whether it is worth a walk toward one of them.
    fn choose(&self, plain: &Reconstruction, reconstructed: &Array2<f32>) -> Result<Choice<'a>, Error> {
        let Self { training, progress, .. } = *self;
        if self.domain_labels_and_targets.is_none() {
            return Ok(Choice {
                domain_penalty: None,
                correction: self.correction(plain, &training.fitted, None)?,
                tried: None,
            });
        }
        let candidates = |given: Option<f64>, grid: &[f64], preferred: f64| match (given, &training.folds) {
            (None, Some(_)) => grid.to_vec(),
            _ => vec![given.unwrap_or(preferred)],
        };
        let alphas = candidates(self.options.alpha, &ALPHAS, PREFERRED.alpha);
        let lambdas = candidates(self.options.lambda, &LAMBDAS, PREFERRED.lambda);
        let terms = alphas.par_iter().map(|&alpha| self.domain_term(plain, &training.fitted, alpha));
        let terms: Vec<DomainTerm> = terms.collect::<Result<_, _>>()?;
        let mut grid = Vec::new();
        for (term, &alpha) in terms.iter().zip(&alphas) {
            for &lambda in &lambdas {
                grid.push((
                    term.correction(lambda)?.reach(&training.labelled, progress)?,
                    term,
                    DomainPenalty { alpha, lambda },
                ));
            }
        }
        grid.sort_by(|a, b| a.0.total_cmp(&b.0));

        let choice = |&(_, term, domain_penalty): &(f32, &DomainTerm, DomainPenalty)| {
            term.correction(domain_penalty.lambda).map(|correction| Choice {
                domain_penalty: Some(domain_penalty),
                correction,
                tried: None,
            })
        };
        let examples = |choice: &Choice| {
            choice
                .correction
                .activate(reconstructed.clone(), &training.labelled, progress)
                .map(|all| self.examples(all))
        };
        let is_preferred = |domain_penalty: &DomainPenalty| {
            domain_penalty.alpha == self.options.alpha.unwrap_or(PREFERRED.alpha)
                && domain_penalty.lambda == self.options.lambda.unwrap_or(PREFERRED.lambda)
        };
        let mut place =
            grid.iter().position(|(_, _, domain_penalty)| is_preferred(domain_penalty)).expect("it is on the grid");
        let mut current = choice(&grid[place])?;
        let Some(folds) = training.folds.as_ref().filter(|_| grid.len() > 1) else { return Ok(current) };
        let mut tried = examples(&current)?;
        let mut trial = folds.choose_penalty(&tried, progress)?;
        let (mut best_place, mut best) = (place, trial.clone());
        for end in [0, grid.len() - 1] {
            let at_end = folds.repeat(&trial, &examples(&choice(&grid[end])?)?, progress)?;
            if at_end.loss < best.loss {
                (best_place, best) = (end, at_end);
            }
        }
        while place != best_place && !trial.is_as_good_as(&best) {
            place = if best_place < place { place - 1 } else { place + 1 };
            current = choice(&grid[place])?;
            tried = examples(&current)?;
            trial = folds.repeat(&trial, &tried, progress)?;
        }
        Ok(Choice { tried: Some((tried, trial)), ..current })
    }

    /// Adds layers up to `depth`, and returns the labelled documents' outputs of them all, side by side.
    fn deepen(
        &self,
        layers: &mut Vec<Layer>,
        first_outputs: Array2<f32>,
        domain_penalty: Option<DomainPenalty>,
        depth: usize,
        done: &dyn Fn(f32) -> f32,
    ) -> Result<Array2<f32>, Error> {
        let Self { training, progress, .. } = *self;
        let width = first_outputs.ncols();
        let mut features = Array2::zeros((first_outputs.nrows(), depth * width));
        features.slice_mut(s![.., ..width]).assign(&first_outputs);
        let (mut fitted, mut labelled) = (training.fitted.clone(), Rows::from_dense(first_outputs));
        for mut outputs in features.axis_chunks_iter_mut(Axis(1), width).skip(1) {
            phase(progress, "denoising", done(layers.len() as f32), || {
                fitted = Arc::new(Rows::from_dense(layers[layers.len() - 1].apply(&fitted, progress)?));
                let plain = Reconstruction::factorise(&fitted, self.options.dropout(DROPOUT), progress)?;
                let layer = Layer { correction: self.correction(&plain, &fitted, domain_penalty)?, plain };
                labelled = Rows::from_dense(layer.apply(&labelled, progress)?);
                outputs.assign(&labelled.dense);
                layers.push(layer);
                Ok::<_, Error>(())
            })?;
        }
        Ok(features)
    }

    fn correction(
        &self,
        plain: &Reconstruction,
        rows: &Arc<Rows>,
        domain_penalty: Option<DomainPenalty>,
    ) -> Result<Correction, Error> {
        Ok(match domain_penalty {
            Some(DomainPenalty { alpha, lambda }) => self.domain_term(plain, rows, alpha)?.correction(lambda)?,
            None => Correction::bias(plain, rows, self.progress)?,
        })
    }

    fn domain_term(&self, plain: &Reconstruction, rows: &Arc<Rows>, alpha: f64) -> Result<DomainTerm, Error> {
        let [domain_labels, targets] = self.domain_labels_and_targets.as_ref().expect("only mda-tr has a domain term");
        Ok(DomainTerm::new(plain, rows, [domain_labels.view(), targets.view()], alpha, self.progress)?)
    }

    fn examples(&self, features: Array2<f32>) -> Examples<'a> {
        Examples::new(features, &self.training.labels, self.training.classes.len())
    }

    fn steps(&self, depth: usize, domain_penalty: Option<DomainPenalty>, trial: Option<&Trial>) -> Vec<Step> {
        let (fitted, labelled) = (&self.training.fitted, self.training.labels.len());
        let layers = if depth == 1 { "one layer".to_owned() } else { format!("{depth} layers") };
        let denoised = format!("Fitted {layers} on {} features of {} documents.", fitted.width(), fitted.len());
        let origin = |given: Option<f64>| match (given, trial) {
            (Some(_), _) => "as given",
            (None, Some(_)) => "by cross-validation",
            (None, None) => "by default",
        };
        let domain_term = domain_penalty.map(|DomainPenalty { alpha, lambda }| {
            let [of_alpha, of_lambda] = [self.options.alpha, self.options.lambda].map(origin);
            Step::taken("domain_term", format!("Used alpha {alpha} {of_alpha}, and lambda {lambda} {of_lambda}."))
        });
        let validated = match trial {
            Some(Trial { inverse_penalty, accuracy, .. }) => Step::taken(
                "cross_validation",
                format!(
                    "With C {inverse_penalty:.3}, {:.1}% of the held-out labelled documents were right.",
                    100.0 * accuracy
                ),
            ),
            None => Step::declined("cross_validation", "There are too few labelled documents to hold some out."),
        };
        let trained = Step::taken("classifier", format!("Trained a logistic regression on {labelled} documents."));
        [Step::taken("mda", denoised)].into_iter().chain(domain_term).chain([validated, trained]).collect()
    }
}
