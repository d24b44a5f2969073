//! A weighted sum of scorers, and the one way from it to labels:
//!
//! ```text
//! logits = Σ weight · scorer(document) + bias,    probabilities = softmax(scale · logits)
//! ```

use std::sync::Arc;

use ndarray::{Array1, Array2};

use super::kinds;
use super::record::{Record, Stored, Unreadable};
use super::scorer::{Piece, Scorer};
use crate::adapt::predictions::Predictions;
use crate::adapt::sample::Sample;
use crate::adapt::softmax::softmax_rows;
use crate::progress::{Canceled, Progress};

/// Documents whose rows of terms are in memory together.
const PIECE_ROWS: usize = 16_384;
/// Log-odds that no evidence makes up for.
pub(in crate::adapt) const RULED_OUT: f32 = -1e4;

#[derive(Debug, Clone)]
pub(in crate::adapt) struct Ensemble {
    pub(in crate::adapt) members: Vec<Member>,
    /// For each class.
    pub(in crate::adapt) bias: Array1<f32>,
    /// Positive, so it changes the confidence and no label.
    pub(in crate::adapt) scale: f32,
    /// A document of which no scorer is informed keeps the black box's answer.
    pub(in crate::adapt) abstains: bool,
    /// Classes of which nothing was learned, in rising order. Their documents stay, and they get no others.
    pub(in crate::adapt) unlearned: Vec<u32>,
}

#[derive(Debug, Clone)]
pub(in crate::adapt) struct Member {
    pub(in crate::adapt) weight: f32,
    pub(in crate::adapt) scorer: Arc<dyn Scorer>,
}

/// Both have a row for each document.
pub(in crate::adapt) struct Logits {
    pub(in crate::adapt) values: Array2<f32>,
    /// Whether any scorer knows anything of the document beyond the black box's word.
    pub(in crate::adapt) informed: Vec<bool>,
}

impl Logits {
    pub(in crate::adapt) fn zeros(documents: usize, classes: usize) -> Self {
        Self { values: Array2::zeros((documents, classes)), informed: vec![false; documents] }
    }
}

impl Member {
    pub(in crate::adapt) fn new(weight: f32, scorer: impl Scorer + 'static) -> Self {
        Self { weight, scorer: Arc::new(scorer) }
    }
}

impl Ensemble {
    /// Without members, it leaves every answer of the black box as it is.
    pub(in crate::adapt) fn new(members: Vec<Member>, classes: usize) -> Self {
        Self { members, bias: Array1::zeros(classes), scale: 1.0, abstains: true, unlearned: Vec::new() }
    }

    pub(in crate::adapt) fn predict(&self, sample: &Sample, progress: &dyn Progress) -> Result<Predictions, Canceled> {
        Ok(self.decide(self.logits(sample, progress)?, sample))
    }

    /// For every row of the sample.
    pub(in crate::adapt) fn logits(&self, sample: &Sample, progress: &dyn Progress) -> Result<Logits, Canceled> {
        let mut logits = Logits::zeros(sample.len(), self.bias.len());
        self.score(sample, &Vec::from_iter(0..sample.len()), &mut logits, progress).map(|()| logits)
    }

    /// Sets these `rows` of the sample's `logits`.
    pub(in crate::adapt) fn score(
        &self,
        sample: &Sample,
        rows: &[usize],
        logits: &mut Logits,
        progress: &dyn Progress,
    ) -> Result<(), Canceled> {
        for rows in rows.chunks(PIECE_ROWS) {
            let (piece, mut informed) =
                (Piece { sample, rows, corpus: sample.corpus.select(rows) }, vec![false; rows.len()]);
            let mut sums = self.bias.broadcast((rows.len(), self.bias.len())).expect("a row for each").to_owned();
            for Member { weight, scorer } in &self.members {
                sums.scaled_add(*weight, &scorer.score(&piece, &mut informed, progress)?);
                progress.checkpoint()?;
            }
            for ((&row, sums), informed) in rows.iter().zip(sums.rows()).zip(informed) {
                logits.values.row_mut(row).assign(&sums);
                logits.informed[row] = informed;
            }
        }
        Ok(())
    }

    /// `logits` has every row of the sample. A job may bring its own, in which each document is left out of the fit.
    pub(in crate::adapt) fn decide(&self, logits: Logits, sample: &Sample) -> Predictions {
        let Logits { mut values, informed } = logits;
        self.unlearned.iter().for_each(|&class| values.column_mut(class as usize).fill(RULED_OUT / self.scale));
        softmax_rows(&mut values, self.scale);
        let mut predictions = Predictions::most_probable(values, sample);
        if self.abstains && !sample.black_boxes.is_empty() {
            let unlearned = |row: usize| self.unlearned.binary_search(&sample.original_labels[row]).is_ok();
            let stays = |&row: &usize| !informed[row] || (sample.answered[row] && unlearned(row));
            predictions.restore((0..sample.len()).filter(stays), sample);
        }
        predictions
    }
}

impl Stored for Ensemble {
    fn to_record(&self) -> Record {
        let member = |member: &Member| member.scorer.to_record().with("weight", member.weight);
        Record::default()
            .with_records("members", self.members.iter().map(member))
            .with_array("bias", &self.bias)
            .with("scale", self.scale)
            .with("abstains", self.abstains)
            .with("unlearned", &self.unlearned)
    }

    fn from_record(record: &Record) -> Result<Self, Unreadable> {
        let member = |record: &Record| Ok(Member { weight: record.value("weight")?, scorer: kinds::read(record)? });
        Ok(Self {
            members: record.records("members").iter().map(member).collect::<Result<_, _>>()?,
            bias: record.array("bias")?,
            scale: record.value("scale")?,
            abstains: record.value("abstains")?,
            unlearned: record.value::<Option<_>>("unlearned")?.unwrap_or_default(),
        })
    }
}
