//! What `auto` learned, and the labels that it gives: to the batch, and to documents that arrive later.

use ndarray::{Array1, Array2};
use serde::{Deserialize, Serialize};

use super::blend::Blend;
use super::pool::Pool;
use super::scores::{add_scaled, add_to_rows, rows, rows_mut};
use super::shares::{SEARCHES_FOR_PRIORS, matching_bias, rule_out_absent};
use super::view::Reader;
use crate::adapt::sample::{Sample, class_counts, select_rows};
use crate::adapt::softmax::softmax_rows;
use crate::adapt::verdicts::Verdicts;
use crate::adapt::word_weights::WordWeights;
use crate::progress::{Canceled, Progress};

/// Documents whose rows of terms are in memory together.
const READ_AT_A_TIME: usize = 16_384;

/// A document's scores are its pooled logits times `logit_weight`, plus what each reader reads, plus `bias`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(in crate::adapt) struct Auto {
    pool: Pool,
    logit_weight: f32,
    readers: Vec<Reader>,
    bias: Array1<f32>,
}

/// Adapted scores for each row of a sample.
pub(super) struct Scored {
    scores: Array2<f32>,
    /// Whether any view sees anything in the document.
    informed: Vec<bool>,
}

impl Auto {
    /// The model, and its scores for the batch. A teacher and its copies get the evidence that leaves it out.
    pub(super) fn new(
        pool: Pool,
        blend: Blend,
        logits: Array2<f32>,
        teacher_of: &[Option<u32>],
        sample: &Sample,
        progress: &dyn Progress,
    ) -> Result<(Self, Scored), Canceled> {
        let mut scored = Scored { scores: logits * blend.logit_weight, informed: vec![false; sample.len()] };
        let classes = blend.bias.len();
        add_to_rows(&mut scored.scores, &blend.bias);
        let (mut readers, mut offset) = (Vec::new(), Array1::zeros(classes));
        for (view, weight) in blend.views.into_iter().filter(|&(_, weight)| weight != 0.0) {
            let evidence = view.evidence.as_slice().expect("standard layout");
            for ((scores, informed), teacher) in rows_mut(&mut scored.scores).zip(&mut scored.informed).zip(teacher_of)
            {
                if let &Some(teacher) = teacher {
                    add_scaled(scores, weight, &evidence[teacher as usize * classes..]);
                    *informed |= view.informed[teacher as usize];
                }
            }
            offset.scaled_add(weight, &view.offset);
            for mut reader in view.readers {
                reader.scale(weight);
                readers.push(reader);
            }
        }
        let model = Self { pool, logit_weight: blend.logit_weight, readers, bias: blend.bias + &offset };
        let others: Vec<usize> = (0..sample.len()).filter(|&row| teacher_of[row].is_none()).collect();
        model.read(&others, &offset, sample, &mut scored, progress)?;
        Ok((model, scored))
    }

    pub(in crate::adapt) fn predict(&self, sample: &Sample, progress: &dyn Progress) -> Result<Verdicts, Canceled> {
        let scores = self.pool.logits(sample) * self.logit_weight;
        let mut scored = Scored { scores, informed: vec![false; sample.len()] };
        self.read(&Vec::from_iter(0..sample.len()), &self.bias, sample, &mut scored, progress)?;
        Ok(scored.into_verdicts(sample))
    }

    pub(in crate::adapt) fn word_weights(&self) -> Vec<&WordWeights> {
        self.readers.iter().filter_map(Reader::word_weights).collect()
    }

    /// Adds `bias`, and what the readers read, to these rows of `scored`.
    fn read(
        &self,
        wanted: &[usize],
        bias: &Array1<f32>,
        sample: &Sample,
        scored: &mut Scored,
        progress: &dyn Progress,
    ) -> Result<(), Canceled> {
        let cells = scored.scores.as_slice_mut().expect("standard layout");
        for some in wanted.chunks(READ_AT_A_TIME) {
            let (corpus, mut informed) = (sample.corpus.select(some), vec![false; some.len()]);
            let mut sums = Array2::zeros((some.len(), bias.len()));
            add_to_rows(&mut sums, bias);
            for reader in &self.readers {
                sums += &reader.read(&corpus, &mut informed, progress)?;
            }
            for ((&row, sums), informed) in some.iter().zip(rows(sums.view())).zip(informed) {
                add_scaled(&mut cells[row * bias.len()..], 1.0, sums);
                scored.informed[row] = informed;
            }
        }
        Ok(())
    }

    /// Moves the class biases until the whole batch has these shares, as far as the documents that are free to move
    /// allow.
    pub(super) fn impose(&mut self, priors: &[f32], scored: &mut Scored, sample: &Sample) {
        let fixed =
            |row: usize| sample.known_labels[row].or((!scored.informed[row]).then(|| sample.original_labels[row]));
        let taken = class_counts(&(0..sample.len()).filter_map(fixed).collect::<Vec<_>>(), priors.len());
        let room = |(share, taken): (&f32, usize)| (share * sample.len() as f32 - taken as f32).max(0.0);
        let room: Array1<f32> = priors.iter().zip(taken).map(room).collect();
        let free: Vec<usize> = (0..sample.len()).filter(|&row| fixed(row).is_none()).collect();
        let mut bias = rule_out_absent(priors);
        if !free.is_empty() && room.sum() > 0.0 {
            let shares = (&room / room.sum()).to_vec();
            bias += &matching_bias(select_rows(&scored.scores, &free).view(), &shares, SEARCHES_FOR_PRIORS);
        }
        add_to_rows(&mut scored.scores, &bias);
        self.bias += &bias;
    }
}

impl Scored {
    /// A document in which no view sees anything keeps the black box's answer.
    pub(super) fn into_verdicts(mut self, sample: &Sample) -> Verdicts {
        softmax_rows(&mut self.scores, 1.0);
        let mut verdicts = Verdicts::most_probable(self.scores, sample);
        verdicts.restore((0..sample.len()).filter(|&row| !self.informed[row]), sample);
        verdicts
    }
}
