//! The votes of a document's nearest neighbours and of theirs, without the vote that would come back to itself.
//!
//! They find a class that is a few tight clusters, such as an intent.

use ndarray::{Array1, Array2, s};

use super::source::{Evidence, Reading, Source};
use crate::adapt::Error;
use crate::adapt::auto::constants::{DOUBT_OF_VOTES, FEWEST_NEIGHBOURS, FIRST_HOP, MOST_NEIGHBOURS};
use crate::adapt::auto::scores::{add_scaled, column_means, rows, rows_mut};
use crate::adapt::auto::training::Points;
use crate::adapt::model::{Member, Neighbours};
use crate::adapt::vector_math::ln;
use crate::denoise::SparseRows;
use crate::features::nearest_neighbours;
use crate::progress::{Canceled, Progress};

/// Later documents look for neighbours among this many training rows of each class, within these bounds in all. Each
/// carries the vote of its own neighbours, so more add little, and they are most of the stored model.
const LANDMARKS_PER_CLASS: usize = 30;
const FEWEST_LANDMARKS: usize = 4096;
const MOST_LANDMARKS: usize = 16_384;

pub(super) struct Graph<'a> {
    points: &'a Points,
    count: usize,
    /// Two rows are linked if either is among the other's nearest. Each row sums to 1, or is empty.
    links: SparseRows,
    /// The share of two steps along the links that ends where it began.
    returning: Vec<f32>,
}

impl<'a> Graph<'a> {
    pub(super) fn new(points: &'a Points, class_size: f32, progress: &dyn Progress) -> Result<Self, Canceled> {
        let count = ((class_size / 3.0) as usize).clamp(FEWEST_NEIGHBOURS, MOST_NEIGHBOURS);
        let mut nearest = nearest_neighbours(points.rows.view(), count, progress)?;
        nearest.iter_mut().for_each(|nearest| nearest.retain(|neighbour| neighbour.similarity > 0.0));
        let mut edges = vec![Vec::new(); nearest.len()];
        for (row, nearest) in nearest.iter().enumerate() {
            for (rank, neighbour) in nearest.iter().enumerate() {
                edges[row].push((neighbour.row, closeness(rank)));
                edges[neighbour.row as usize].push((row as u32, closeness(rank)));
            }
        }
        let totals: Vec<f32> = edges.iter().map(|edges| edges.iter().map(|edge| edge.1).sum()).collect();
        let (mut links, mut returning) = (SparseRows::new(nearest.len()), Vec::new());
        for (mut edges, total) in edges.into_iter().zip(&totals) {
            edges.sort_unstable_by_key(|edge| edge.0);
            let both_ways = |same: &[(u32, f32)]| (same[0].0, same.iter().map(|edge| edge.1).sum::<f32>());
            let merged = || edges.chunk_by(|a, b| a.0 == b.0).map(both_ways);
            returning.push(merged().map(|(other, weight)| weight * weight / (total * totals[other as usize])).sum());
            links.push_row(merged().map(|(other, weight)| (other, weight / total)));
        }
        Ok(Self { points, count, links, returning })
    }
}

impl Source for Graph<'_> {
    fn name(&self) -> &'static str {
        "neighbours"
    }

    fn describe(&self) -> String {
        format!("the {} nearest in meaning", self.count.min(self.links.len() - 1))
    }

    fn reads(&self) -> Reading {
        Reading::Vector
    }

    fn fit(&self, targets: &Array2<f32>, progress: &dyn Progress) -> Result<Evidence<'_>, Error> {
        let ((len, width), shares) = (targets.dim(), column_means(targets.view()).to_vec());
        let floor = DOUBT_OF_VOTES / width as f32;
        // What each row tells those that are linked to it.
        let mut ballots = self.links.dot(targets.view(), progress)? * (1.0 - FIRST_HOP);
        ballots.scaled_add(FIRST_HOP, targets);
        let mut scores = self.links.dot(ballots.view(), progress)?;
        for ((votes, own), returning) in rows_mut(&mut scores).zip(rows(targets.view())).zip(&self.returning) {
            add_scaled(votes, -(1.0 - FIRST_HOP) * returning, own);
            let total: f32 = votes.iter().sum();
            for (vote, &share) in votes.iter_mut().zip(&shares) {
                *vote = ln(floor + if total > 0.0 { vote.max(0.0) / total } else { share });
            }
        }
        Ok(Evidence::new(scores, Array1::zeros(width), move |classes| {
            let landmarks = (LANDMARKS_PER_CLASS * width).clamp(FEWEST_LANDMARKS, MOST_LANDMARKS).min(len);
            let count = (self.count * landmarks).div_ceil(len).max(self.count / 2).max(FEWEST_NEIGHBOURS);
            let neighbours = Neighbours {
                space: self.points.space.clone(),
                points: self.points.rows.slice(s![..landmarks, ..]).to_owned(),
                scores: classes.widen(ballots.slice(s![..landmarks, ..]).to_owned()),
                rank_weights: (0..count).map(closeness).collect(),
                floor: Some(floor),
                fallback: classes.widen_row(&shares),
            };
            Member::new(1.0, neighbours)
        }))
    }
}

/// Ranks mean the same in every space, which similarities do not.
fn closeness(rank: usize) -> f32 {
    (rank as f32 + 3.0).recip()
}
