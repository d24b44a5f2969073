//! The votes of a document's nearest neighbours and of theirs, without the vote that would come back to itself.

use ndarray::{Array1, Array2, s};

use crate::adapt::auto::scores::{add_scaled, centre, column_means, rows, rows_mut};
use crate::adapt::auto::teachers::Lesson;
use crate::adapt::auto::view::{Reader, View};
use crate::adapt::model::Neighbours;
use crate::adapt::vector_math::ln;
use crate::denoise::SparseRows;
use crate::features::{Nearest, VectorSpace, nearest_neighbours};
use crate::progress::{Canceled, Progress};

/// A third of a class's documents, within these bounds.
const NEIGHBOURS: (usize, usize) = (3, 20);
/// The share of the vote that the neighbours cast themselves. The rest they pass on from their own.
const FIRST_HOP: f32 = 0.3;
/// The vote that all classes share, so that none is ruled out.
const DOUBT: f32 = 0.5;
/// Later documents look for neighbours among this many teachers of each class, within these bounds in all. Each
/// carries the vote of its own neighbours, so more add little, and they are most of the stored model.
const LANDMARKS_PER_CLASS: usize = 30;
const LANDMARKS: (usize, usize) = (4096, 16_384);

pub(super) struct Graph<'a> {
    space: &'a VectorSpace,
    points: &'a Array2<f32>,
    count: usize,
    pub(super) nearest: Vec<Nearest>,
    /// Two teachers are linked if either is among the other's nearest. Each row sums to 1, or is empty.
    pub(super) links: SparseRows,
    /// The share of two steps along the links that ends where it began.
    returning: Vec<f32>,
}

impl<'a> Graph<'a> {
    pub(super) fn new(
        space: &'a VectorSpace,
        points: &'a Array2<f32>,
        lesson: &Lesson,
        progress: &dyn Progress,
    ) -> Result<Self, Canceled> {
        let count = ((lesson.examples() / 3.0) as usize).clamp(NEIGHBOURS.0, NEIGHBOURS.1);
        let mut nearest = nearest_neighbours(points.view(), count, progress)?;
        nearest.iter_mut().for_each(keep_alike);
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
        Ok(Self { space, points, count, nearest, links, returning })
    }

    pub(super) fn neighbours(&self) -> usize {
        self.count.min(self.nearest.len() - 1)
    }

    pub(super) fn view(&self, beliefs: &Array2<f32>, progress: &dyn Progress) -> Result<View, Canceled> {
        // What each teacher tells those that are linked to it.
        let mut ballots = self.links.dot(beliefs.view(), progress)? * (1.0 - FIRST_HOP);
        ballots.scaled_add(FIRST_HOP, beliefs);
        let (mut evidence, shares) = (self.links.dot(ballots.view(), progress)?, column_means(beliefs.view()).to_vec());
        for ((votes, own), returning) in rows_mut(&mut evidence).zip(rows(beliefs.view())).zip(&self.returning) {
            add_scaled(votes, -(1.0 - FIRST_HOP) * returning, own);
            to_log_odds(votes, &shares);
        }
        let landmarks = (LANDMARKS_PER_CLASS * shares.len()).clamp(LANDMARKS.0, LANDMARKS.1).min(beliefs.nrows());
        let count = (self.count * landmarks).div_ceil(beliefs.nrows()).max(self.count / 2).max(NEIGHBOURS.0);
        let reader = Neighbours {
            space: self.space.clone(),
            points: self.points.slice(s![..landmarks, ..]).to_owned(),
            scores: ballots.slice(s![..landmarks, ..]).to_owned(),
            rank_weights: (0..count).map(closeness).collect(),
            floor: Some(DOUBT / shares.len() as f32),
            fallback: shares.into(),
        };
        Ok(View {
            evidence,
            informed: self.links.rows().map(|links| !links.is_empty()).collect(),
            offset: Array1::zeros(beliefs.ncols()),
            readers: vec![Reader::Neighbours(reader, 1.0)],
        })
    }
}

/// A missing vector is like no other, and so has no neighbours.
fn keep_alike(nearest: &mut Nearest) {
    nearest.retain(|neighbour| neighbour.similarity > 0.0);
}

/// Ranks mean the same in every space, which similarities do not.
fn closeness(rank: usize) -> f32 {
    (rank as f32 + 3.0).recip()
}

/// A document without votes gets the batch's `shares`.
fn to_log_odds(votes: &mut [f32], shares: &[f32]) {
    let (total, floor) = (votes.iter().sum::<f32>(), DOUBT / votes.len() as f32);
    for (vote, share) in votes.iter_mut().zip(shares) {
        *vote = ln(floor + if total > 0.0 { vote.max(0.0) / total } else { *share });
    }
    centre(votes);
}
