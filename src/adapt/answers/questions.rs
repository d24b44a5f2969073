//! Which documents to ask about: one after another, the one whose answer most lowers the regression's variance on the
//! doubtful documents. Each choice lowers the variance of its like, so the next is unlike it.

use ndarray::{Array1, Array2, Axis, s};
use serde::Deserialize;
use utoipa::ToSchema;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::evidence::Evidence;
use super::given::Answers;
use super::regression::NOISE;
use crate::adapt::{Error, Results};
use crate::denoise::{invert, product};
use crate::progress::Progress;

/// A document's doubt is the odds of its second class against its first, to this power.
const DOUBT_EXPONENT: f32 = 0.35;
/// So that documents have an order even where the method claims certainty.
const LEAST_PROBABILITY: f32 = 1e-6;
/// Questions are chosen among this many documents, drawn by their doubt. More gain nothing.
const CANDIDATES: usize = 600;
/// The variance allows for this many of the latest answers. The others still count, through the doubt.
const LATEST_ANSWERS: usize = 400;

/// What questions are for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, ToSchema, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Purpose {
    /// The documents whose answers would teach most.
    #[default]
    Learn,
    /// A random sample, which measures the accuracy.
    Audit,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Question {
    pub row: usize,
    /// Every class.
    pub choices: Vec<u32>,
}

struct Candidate {
    row: usize,
    doubt: f32,
    /// The doubt of all its copies.
    weight: f32,
    priority: f32,
}

impl Evidence {
    /// The unanswered documents that would teach most, each with its likeliest classes first. `current` is what
    /// `answers` have made of the batch. Documents past its last row are of earlier jobs, and are not asked about.
    pub fn questions(
        &self,
        answers: &Answers,
        current: &Results,
        size: usize,
        progress: &dyn Progress,
    ) -> Result<Vec<Question>, Error> {
        let candidates = self.candidates(answers, current, CANDIDATES.max(2 * size));
        if candidates.is_empty() {
            return Ok(Vec::new());
        }
        let mut covariance = self.covariance(answers, &candidates, progress)?;
        let weights = Array1::from_iter(candidates.iter().map(|candidate| candidate.weight));
        let (mut open, mut questions) = (Vec::from_iter(0..candidates.len()), Vec::new());
        while questions.len() < size && !open.is_empty() {
            progress.checkpoint()?;
            let worth = |&index: &usize| {
                let shared = covariance.row(index);
                (&shared * &shared).dot(&weights) / (shared[index] + NOISE) * candidates[index].doubt.sqrt()
            };
            let best = open.iter().map(worth).enumerate().max_by(|a, b| a.1.total_cmp(&b.1));
            let chosen = open.remove(best.map_or(0, |(position, _)| position));
            let shared = &covariance.row(chosen) / (covariance[[chosen, chosen]] + NOISE).sqrt();
            covariance.rows_mut().into_iter().zip(&shared).for_each(|(mut row, own)| row.scaled_add(-own, &shared));
            let row = candidates[chosen].row;
            let mut choices = Vec::from_iter(0..current.classes.len() as u32);
            let probability = |class: &u32| current.probabilities[[row, *class as usize]];
            choices.sort_by(|a, b| probability(b).total_cmp(&probability(a)));
            questions.push(Question { row, choices });
        }
        Ok(questions)
    }

    /// A priority sample (Duffield, Lund and Thorup, 2007), whose weights stand for all the unanswered documents.
    fn candidates(&self, answers: &Answers, current: &Results, count: usize) -> Vec<Candidate> {
        let answered = self.answer_of_each(answers);
        let candidate = |(copies, position): (&[usize], u64)| {
            let row = *copies.iter().find(|&&row| row < current.len() && answered[row].is_none())?;
            let best_two = |(first, second): (f32, f32), &next: &f32| (first.max(next), second.max(first.min(next)));
            let (first, second) = current.probabilities.row(row).fold((LEAST_PROBABILITY, LEAST_PROBABILITY), best_two);
            let doubt = (second / first).powf(DOUBT_EXPONENT);
            let luck = xxh3_64_with_seed(&position.to_le_bytes(), answers.given.len() as u64) as f32 / u64::MAX as f32;
            let weight = doubt * copies.len() as f32;
            Some(Candidate { row, doubt, weight, priority: weight / luck.max(f32::EPSILON) })
        };
        let mut candidates: Vec<_> = self.groups().zip(0..).filter_map(candidate).collect();
        if candidates.len() > count {
            let bar = candidates.select_nth_unstable_by(count, |a, b| b.priority.total_cmp(&a.priority)).1.priority;
            candidates.truncate(count);
            candidates.iter_mut().for_each(|candidate| candidate.weight = candidate.weight.max(bar));
        }
        candidates
    }

    /// Of the candidates' residuals, given the answers.
    fn covariance(
        &self,
        answers: &Answers,
        candidates: &[Candidate],
        progress: &dyn Progress,
    ) -> Result<Array2<f32>, Error> {
        let latest = answers.given.iter().rev().take(LATEST_ANSWERS).map(|answer| answer.row);
        let rows: Vec<_> = candidates.iter().map(|candidate| candidate.row).chain(latest).collect();
        let (kernel, count) = (self.features(&rows, progress)?.kernel(progress)?, candidates.len());
        let mut covariance = Array2::from_shape_fn((count, count), |(a, b)| kernel[[a.max(b), a.min(b)]]);
        if rows.len() > count {
            let (across, among) = kernel.slice(s![count.., ..]).split_at(Axis(1), count);
            let inverse = invert(&among + Array2::eye(among.nrows()) * NOISE, progress)?;
            covariance -= &product(across.t(), product(inverse.view(), across).view());
        }
        Ok(covariance)
    }
}
