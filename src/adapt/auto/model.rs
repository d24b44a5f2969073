//! What `auto` learned, and the labels that it gives: to the batch, and to documents that arrive later.

use ndarray::{Array1, Array2};

use super::blend::Blend;
use super::pool::Pool;
use super::scores::{add_scaled, add_to_rows, rows_mut};
use super::shares::{SEARCHES_FOR_PRIORS, matching_bias, rule_out_absent};
use crate::adapt::model::{Ensemble, Logits};
use crate::adapt::sample::{Sample, class_counts, select_rows};
use crate::progress::{Canceled, Progress};

pub(super) struct Auto(pub(super) Ensemble);

impl Auto {
    /// The model, and its scores for the batch. A teacher and its copies get the evidence that leaves it out.
    pub(super) fn new(
        pool: Pool,
        blend: Blend,
        logits: Array2<f32>,
        teacher_of: &[Option<u32>],
        sample: &Sample,
        progress: &dyn Progress,
    ) -> Result<(Self, Logits), Canceled> {
        let mut scored = Logits { values: logits * blend.logit_weight, informed: vec![false; sample.len()] };
        let classes = blend.bias.len();
        add_to_rows(&mut scored.values, &blend.bias);
        let (mut readers, mut offset) = (Vec::new(), Array1::zeros(classes));
        for (view, weight) in blend.views.into_iter().filter(|&(_, weight)| weight != 0.0) {
            let evidence = view.evidence.as_slice().expect("standard layout");
            for ((scores, informed), teacher) in rows_mut(&mut scored.values).zip(&mut scored.informed).zip(teacher_of)
            {
                if let &Some(teacher) = teacher {
                    add_scaled(scores, weight, &evidence[teacher as usize * classes..]);
                    *informed |= view.informed[teacher as usize];
                }
            }
            offset.scaled_add(weight, &view.offset);
            for mut reader in view.readers {
                reader.scale(weight);
                readers.push(reader.into_member());
            }
        }
        let mut ensemble = Ensemble { bias: offset, ..Ensemble::new(readers, classes) };
        let others: Vec<usize> = (0..sample.len()).filter(|&row| teacher_of[row].is_none()).collect();
        for some in others.chunks(16_384) {
            let read = ensemble.logits(sample, some, progress)?;
            for ((&row, sums), informed) in some.iter().zip(read.values.rows()).zip(read.informed) {
                scored.values.row_mut(row).scaled_add(1.0, &sums);
                scored.informed[row] = informed;
            }
        }
        ensemble.bias += &blend.bias;
        ensemble.members.extend(pool.members(blend.logit_weight));
        Ok((Self(ensemble), scored))
    }

    /// Moves the class biases until the whole batch has these shares, as far as the documents that are free to move
    /// allow.
    pub(super) fn impose(&mut self, priors: &[f32], scored: &mut Logits, sample: &Sample) {
        let fixed =
            |row: usize| sample.known_labels[row].or((!scored.informed[row]).then(|| sample.original_labels[row]));
        let taken = class_counts(&(0..sample.len()).filter_map(fixed).collect::<Vec<_>>(), priors.len());
        let room = |(share, taken): (&f32, usize)| (share * sample.len() as f32 - taken as f32).max(0.0);
        let room: Array1<f32> = priors.iter().zip(taken).map(room).collect();
        let free: Vec<usize> = (0..sample.len()).filter(|&row| fixed(row).is_none()).collect();
        let mut bias = rule_out_absent(priors);
        if !free.is_empty() && room.sum() > 0.0 {
            let shares = (&room / room.sum()).to_vec();
            bias += &matching_bias(select_rows(&scored.values, &free).view(), &shares, SEARCHES_FOR_PRIORS);
        }
        add_to_rows(&mut scored.values, &bias);
        self.0.bias += &bias;
    }
}
