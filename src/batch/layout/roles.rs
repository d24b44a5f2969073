//! Which column holds which field: what the request names, then the usual names, then a guess where only one is plain.

use super::column_names::{
    PREDICTED, WHOLE_SCORES, is_doubtful_score, is_models_answer, is_models_score, is_models_text, is_output, key,
    score_name,
};
use super::sample::Sample;
use super::score_columns::{ScoreLayout, Search};
use super::unclaimed::Unclaimed;
use crate::batch::Error;
use crate::batch::classes::{Classes, Names};
use crate::batch::feed::List;
use crate::batch::parameters::ColumnChoice;
use crate::batch::tape::Node;

#[derive(Debug, Clone, Default)]
pub(super) struct Roles {
    pub id: Option<usize>,
    pub texts: Vec<usize>,
    pub features: Option<usize>,
    pub vector: Option<usize>,
    pub scores: Option<ScoreLayout>,
    pub sources: Option<usize>,
    pub source_columns: Vec<(usize, String)>,
    pub predicted: Option<usize>,
    pub confidence: Option<usize>,
    pub known_label: Option<usize>,
    pub label: Option<usize>,
    pub domain: Option<usize>,
    pub truth: Option<usize>,
}

impl Roles {
    pub fn columns(&mut self) -> Vec<&mut usize> {
        let Self { id, features, vector, sources, predicted, confidence, known_label, label, domain, truth, .. } = self;
        let singles = [id, features, vector, sources, predicted, confidence, known_label, label, domain, truth];
        let scores = self.scores.iter_mut().flat_map(ScoreLayout::columns);
        let sources = self.source_columns.iter_mut().map(|(column, _)| column);
        singles.into_iter().flatten().chain(&mut self.texts).chain(scores).chain(sources).collect()
    }
}

/// What the choice of columns leaves to be settled once all the documents are in.
#[derive(Debug, Clone, Default)]
pub(in crate::batch) struct Doubts {
    pub text_guess: Option<String>,
    /// Not empty if the classifier's output is where only a guess would look.
    pub output_guesses: Vec<String>,
    /// The refusal if no document has an output, and there is no source to make up for it.
    pub no_output: Option<Error>,
    /// The labels are from a column named `label`. This is the refusal if the numbers beside them are no confidences.
    pub unproven_label: Option<Error>,
}

pub(super) struct Casting<'a> {
    pub free: Unclaimed,
    pub sample: Sample<'a>,
    pub choice: &'a ColumnChoice,
    pub roles: Roles,
    pub doubts: Doubts,
}

impl Casting<'_> {
    pub fn cast(&mut self, list: List, names: &mut Names) -> Result<(), Error> {
        let (choice, is_json) = (self.choice, self.free.is_json);
        let Self { free, roles, .. } = self;
        // A source's own file need not name its texts as the batch does.
        let is_there =
            |name: &String| list == List::Documents || free.names.iter().any(|other| key(other) == key(name));
        let texts = choice.texts.as_ref().filter(|texts| texts.iter().all(is_there));
        let mut singles: Vec<(_, _, _, &[&str])> = vec![(&mut roles.truth, "--truth", &choice.truth, &[])];
        match list {
            List::Documents => singles.extend([
                (&mut roles.id, "id_column", &choice.id, &["id"][..]),
                (&mut roles.predicted, "predicted_column", &choice.predicted, &PREDICTED),
                (&mut roles.confidence, "confidence_column", &choice.confidence, &["confidence"]),
                (&mut roles.known_label, "known_label_column", &choice.known_label, &["known_label"]),
            ]),
            List::Source => singles.extend([
                (&mut roles.label, "label", &None, &["label"][..]),
                (&mut roles.domain, "domain", &None, &["domain"]),
            ]),
            List::Unlabeled => {}
        }
        // What the request names goes first, so that it may take a column that has another field's usual name.
        let mut chosen = |parameter, names: Option<&Vec<String>>| {
            names.into_iter().flatten().map(|name| free.claim_chosen(parameter, name)).collect::<Result<Vec<_>, _>>()
        };
        for (column, parameter, names, _) in &mut singles {
            **column = chosen(parameter, names.as_ref())?.pop();
        }
        roles.texts = chosen("text_column", texts)?;
        let scores = chosen("score_columns", choice.scores.as_ref())?;
        let sources = chosen("source_columns", choice.sources.as_ref())?;
        roles.source_columns = sources.into_iter().map(|column| (column, free.names[column].clone())).collect();
        let mut usual = |parameter, names: &[&str]| match names.first() {
            Some(name) if is_json => Ok(free.claim_field(name)),
            _ => free.claim_usual(parameter, names),
        };
        for (column, parameter, _, names) in singles.into_iter().filter(|(_, _, chosen, _)| chosen.is_none()) {
            *column = usual(parameter, names)?;
        }
        if texts.is_none() {
            roles.texts.extend(usual("text_column", &["text"])?);
        }
        self.claim_packed(list)?;
        let output = if list == List::Documents { self.cast_output(&scores, names) } else { Ok(()) };
        if texts.is_none() {
            self.guess_text()?;
        }
        if self.roles.texts.is_empty() && self.roles.features.or(self.roles.vector).is_none() {
            return Err(self.free.refusal("no column is named `text`; say which holds the texts with `text_column`"));
        }
        if list == List::Source && self.roles.label.is_none() {
            return Err(self.free.refusal("no column is named `label`, and a source needs one"));
        }
        output
    }

    /// Whether a column is in the file's beginning, and not one that a later JSON document may have.
    fn is_seen(&self, column: Option<usize>) -> bool {
        column.is_some_and(|column| column < self.free.found || self.free.paths.iter().any(|path| path.0 == column))
    }

    /// Claims the columns whose cells hold lists and objects. In a table their names are everyday words, so what is in
    /// them must fit too.
    fn claim_packed(&mut self, list: List) -> Result<(), Error> {
        let is_object = |cell: Node| match cell {
            Node::Text(text) => text.starts_with('{'),
            other => matches!(other, Node::Object(_)),
        };
        let is_vector = |cell: Node| match cell {
            Node::Text(text) => text.ends_with([']', ')']) || (text.len() >= 16 && !text.contains(' ')),
            other => matches!(other, Node::List(_)),
        };
        let Self { free, roles, sample, choice, .. } = self;
        let is_json = free.is_json;
        let mut claim = |name, fits: &dyn Fn(Node) -> bool| match is_json {
            true => Ok(free.claim_field(name)),
            false => {
                free.claim_usual(name, &[name]).map(|column| column.filter(|&column| sample.cells(column).any(fits)))
            }
        };
        roles.features = claim("features", &is_object)?.filter(|_| is_json || roles.texts.is_empty());
        roles.vector = claim("vector", &is_vector)?;
        roles.sources = claim("sources", &is_object)?.filter(|_| list == List::Documents && choice.sources.is_none());
        Ok(())
    }

    fn guess_text(&mut self) -> Result<(), Error> {
        let Roles { features, vector, .. } = self.roles;
        if [self.roles.texts.first().copied(), features, vector].into_iter().any(|column| self.is_seen(column)) {
            return Ok(());
        }
        match self.candidates(|column, name| {
            key(name) == "text" || (!is_models_text(name) && self.sample.is_free_text(column))
        })[..]
        {
            [] => Ok(()),
            [only] => {
                self.doubts.text_guess = Some(self.sentence("texts", only, "text_column"));
                self.roles.texts = vec![only];
                Ok(())
            }
            ref several => Err(self.free.refusal(&format!(
                "{} all hold free text; name one with `text_column`, or repeat it to join several",
                self.free.quoted(several)
            ))),
        }
    }

    fn cast_output(&mut self, chosen_scores: &[usize], names: &mut Names) -> Result<(), Error> {
        let (choice, is_json) = (self.choice, self.free.is_json);
        let search = Search {
            sample: self.sample,
            predicted: self.roles.predicted,
            classes: choice.classes.clone().map(Classes::new),
        };
        self.roles.scores = match &choice.scores {
            Some(_) => search.chosen(chosen_scores, &self.free, names)?,
            None if is_json && self.roles.source_columns.is_empty() => {
                self.free.claim_field("scores").map(ScoreLayout::Whole)
            }
            None => None,
        };
        let scores = self.roles.scores.as_mut().map(|scores| *scores.columns()[0]);
        let has_label =
            self.is_seen(self.roles.predicted) || choice.predicted.as_ref().is_some_and(|names| !names.is_empty());
        let has_scores = self.is_seen(scores)
            || self.is_seen(self.roles.sources)
            || !chosen_scores.is_empty()
            || !self.roles.source_columns.is_empty();
        let fault = "no column holds the classifier's output; name its scores with `score_columns` or its labels with \
                     `predicted_column`";
        self.doubts.no_output = (!has_label && !is_json).then(|| self.free.refusal(fault));
        // A JSON document that has our own fields means nothing by its others.
        if has_scores || (is_json && has_label) {
            return Ok(());
        }
        let search = Search { predicted: self.roles.predicted.filter(|_| has_label), ..search };
        match self.guess_output(search, names) {
            Err(refusal) if is_json => self.doubts.no_output = Some(refusal),
            other => other?,
        }
        Ok(())
    }

    fn guess_output(&mut self, mut search: Search, names: &mut Names) -> Result<(), Error> {
        let (choice, is_json, sample) = (self.choice, self.free.is_json, self.sample);
        let may_guess_label = search.predicted.is_none() && choice.predicted.is_none();
        let answers =
            self.candidates(|column, name| may_guess_label && is_models_answer(name) && !self.is_class_score(column));
        search.predicted = search.predicted.or(answers.first().copied().filter(|_| answers.len() == 1));
        let mut scores = if choice.scores.is_none() { search.find(&mut self.free, names)? } else { None };
        let lone = match scores {
            Some(ScoreLayout::Unproven(column, None)) if !sample.is_packed(column) => Some(column),
            _ => None,
        };
        if let Some(scores) = scores.as_mut().filter(|_| is_json) {
            let columns: Vec<_> = scores.columns().into_iter().map(|column| *column).collect();
            self.doubts.output_guesses.push(format!(
                "The scores were taken from {}; `score_columns` chooses others.",
                self.free.quoted(&columns)
            ));
        }
        let is_enough = scores.is_some() && lone.is_none();
        self.roles.scores = scores.or(self.roles.scores.take());
        match answers[..] {
            _ if is_enough => return Ok(()),
            [] => {}
            [only] => {
                self.roles.predicted = Some(self.free.claim(only));
                self.doubts.output_guesses.push(self.sentence("classifier's output", only, "predicted_column"));
            }
            _ if lone.is_some() && choice.classes.is_some() => {}
            _ => {
                self.doubts.no_output = Some(self.free.refusal(&format!(
                    "{} may each be a classifier's output; name one with `predicted_column`, or all with `source_columns`",
                    self.free.quoted(&answers)
                )));
                return Ok(());
            }
        }
        let has_confidence = self.is_seen(self.roles.confidence);
        let numbers = self.candidates(|column, name| {
            // What would have been the scores was switched off with them.
            let is_off = choice.scores.is_some() && WHOLE_SCORES.contains(&key(name).as_str());
            is_models_score(name) && !is_off && (sample.is_numeric(column) || sample.is_packed(column))
        });
        if search.predicted.is_some() {
            if let ([only], false, None, None) = (&numbers[..], has_confidence, lone, &choice.confidence) {
                self.guess_scores(*only);
            }
            // Beside a confidence, a `score` that nothing else recommends is something else.
            self.roles.scores.take_if(|_| has_confidence && lone.is_some());
            return Ok(());
        }
        let is_number = lone.or(self.roles.confidence).is_some_and(|column| sample.is_numeric(column));
        match (self.candidates(|_, name| may_guess_label && key(name) == "label").pop(), lone) {
            (Some(label), _) if is_number => self.try_label(label),
            (_, Some(column)) if is_number && choice.classes.is_none() && !is_json => {
                return Err(self.free.refusal(&format!(
                    "{} is one number; name the label that it is the confidence of with `predicted_column`, or list two \
                     `classes`, of which it scores the second",
                    self.free.quoted(&[column])
                )));
            }
            (_, None) if choice.scores.is_none() && numbers.len() == 1 && sample.is_packed(numbers[0]) => {
                self.guess_scores(numbers[0])
            }
            (_, None)
                if let [only] =
                    self.candidates(|column, name| is_output(name) && sample.has_named_scores(column))[..] =>
            {
                self.guess_scores(only)
            }
            _ => {}
        }
        Ok(())
    }

    /// A list is a document's scores, and a number its label's confidence.
    fn guess_scores(&mut self, column: usize) {
        let is_number = self.sample.is_numeric(column);
        if is_number && !is_doubtful_score(&self.free.names[column]) {
            self.roles.confidence = Some(column);
            self.doubts.output_guesses.push(self.sentence("confidence", column, "confidence_column"));
        } else if self.choice.scores.is_none() {
            self.roles.scores =
                Some(if is_number { ScoreLayout::Unproven(column, None) } else { ScoreLayout::Whole(column) });
            self.doubts.output_guesses.push(self.sentence("scores", column, "score_columns"));
        }
    }

    /// A `label` may as well be the truth, and the `score` beside it a class's. Only all the scores can tell.
    fn try_label(&mut self, label: usize) {
        self.roles.predicted = Some(self.free.claim(label));
        self.doubts.unproven_label = Some(self.free.refusal(
            "`label` may be the truth, since the number beside it cannot be shown to be its confidence; if it is the \
             classifier's, name it with `predicted_column`, or else list two `classes`, of which the number scores the \
             second",
        ));
    }

    /// As in `pred_spam`, beside `pred_ham`.
    fn is_class_score(&self, column: usize) -> bool {
        let affix = |name| score_name(name).map(|split| split.affix);
        let own = affix(&self.free.names[column]);
        own.is_some()
            && self.sample.numbers(column).any(|number| number.fract() != 0.0)
            && self.free.columns().any(|(other, name)| other != column && affix(name) == own)
    }

    fn candidates(&self, fits: impl Fn(usize, &str) -> bool) -> Vec<usize> {
        self.free.columns().filter(|&(column, name)| fits(column, name)).map(|(column, _)| column).collect()
    }

    fn sentence(&self, what: &str, column: usize, parameter: &str) -> String {
        format!("{} was taken for the {what}; `{parameter}` chooses another column.", self.free.quoted(&[column]))
    }
}
