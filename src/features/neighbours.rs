//! Each vector's nearest neighbours, in time that grows almost in proportion to their number.
//!
//! A few trees each cut the vectors into leaves of like ones, and every pair in a leaf is compared with one matrix
//! product. Neighbours that one tree parts usually share a leaf in another. The cuts depend on the rows alone, so the
//! answer is the same on any number of threads.

use ndarray::{Array1, Array2, ArrayView2, Axis};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;
use rayon::prelude::*;

use crate::denoise::product;
use crate::progress::{Canceled, Progress};

const TREES: usize = 8;
const LEAF_ROWS: usize = 640;
/// A cut runs between the two means of a sample of this size, found in this many rounds.
const CUT_SAMPLE: usize = 64;
const CUT_ROUNDS: usize = 3;
/// Similarities that are held at once, by each thread.
const BLOCK_CELLS: usize = 1 << 19;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Neighbour {
    pub row: u32,
    pub similarity: f32,
}

/// The rows most like one vector, the nearest first.
pub type Nearest = Vec<Neighbour>;

/// For each row, the `count` others with the largest dot product: exactly while that is no more work than the trees.
pub fn nearest_neighbours(
    vectors: ArrayView2<f32>,
    count: usize,
    progress: &dyn Progress,
) -> Result<Vec<Nearest>, Canceled> {
    // Each row is a candidate for itself until the end.
    let mut found = if vectors.nrows() <= TREES * LEAF_ROWS {
        nearest_among(vectors, vectors, count + 1, progress)?
    } else {
        search_trees(vectors, count + 1, progress)?
    };
    for (row, nearest) in found.iter_mut().enumerate() {
        nearest.retain(|neighbour| neighbour.row as usize != row);
        nearest.truncate(count);
    }
    Ok(found)
}

/// For each of `queries`, the `count` rows of `candidates` with the largest dot product, by comparing it with all.
pub fn nearest_among(
    queries: ArrayView2<f32>,
    candidates: ArrayView2<f32>,
    count: usize,
    progress: &dyn Progress,
) -> Result<Vec<Nearest>, Canceled> {
    let block = (BLOCK_CELLS / candidates.nrows().max(1)).max(32);
    let mut found = vec![Nearest::new(); queries.nrows()];
    found.par_chunks_mut(block).zip(queries.axis_chunks_iter(Axis(0), block)).try_for_each(|(found, queries)| {
        offer(found, &product(queries, candidates.t()), |column| column as u32, count);
        progress.checkpoint()
    })?;
    Ok(found)
}

fn search_trees(vectors: ArrayView2<f32>, count: usize, progress: &dyn Progress) -> Result<Vec<Nearest>, Canceled> {
    let mut found = vec![Nearest::new(); vectors.nrows()];
    for tree in 0..TREES {
        let mut members: Vec<Member> =
            (0..).zip(&mut found).map(|(row, nearest)| Member { row, side: 0.0, nearest }).collect();
        Search { vectors, count, progress }.within(&mut members, Pcg32::seed_from_u64(tree as u64))?;
    }
    Ok(found)
}

struct Member<'a> {
    row: u32,
    /// Where it lies across the latest cut.
    side: f32,
    nearest: &'a mut Nearest,
}

struct Search<'a, 'vectors> {
    vectors: ArrayView2<'vectors, f32>,
    count: usize,
    progress: &'a dyn Progress,
}

impl Search<'_, '_> {
    /// `members` are in the order of their rows, which keeps the reading of `vectors` in order too.
    fn within(&self, members: &mut [Member], mut random: Pcg32) -> Result<(), Canceled> {
        self.progress.checkpoint()?;
        let leaves = members.len().div_ceil(LEAF_ROWS);
        if leaves == 1 {
            let rows: Vec<usize> = members.iter().map(|member| member.row as usize).collect();
            let leaf = self.vectors.select(Axis(0), &rows);
            let lists = members.iter_mut().map(|member| &mut *member.nearest);
            offer(lists, &product(leaf.view(), leaf.t()), |column| rows[column] as u32, self.count);
            return Ok(());
        }
        let across = self.direction(members, &mut random);
        let place = |member: &mut Member| member.side = dot(self.row(member.row), across.as_slice().expect("owned"));
        members.par_iter_mut().with_min_len(4096).for_each(place);
        // Sides in proportion to their leaves make all leaves the same size, however the vectors lie.
        let middle = members.len() * (leaves / 2) / leaves;
        members.select_nth_unstable_by(middle, |a, b| a.side.total_cmp(&b.side).then(a.row.cmp(&b.row)));
        let (first, second) = members.split_at_mut(middle);
        let side = |members: &mut [Member], seed| {
            members.sort_unstable_by_key(|member| member.row);
            self.within(members, Pcg32::seed_from_u64(seed))
        };
        let seeds: [u64; 2] = random.random();
        let (first, second) = rayon::join(|| side(first, seeds[0]), || side(second, seeds[1]));
        first.and(second)
    }

    fn direction(&self, members: &[Member], random: &mut Pcg32) -> Array1<f32> {
        let rows = [(); CUT_SAMPLE].map(|()| members[random.random_range(0..members.len())].row as usize);
        let mut sample = self.vectors.select(Axis(0), &rows);
        sample -= &sample.mean_axis(Axis(0)).expect("the sample is not empty");
        let mut across = sample.row(0).to_owned();
        for _ in 0..CUT_ROUNDS {
            let sides = product(sample.view(), across.view().insert_axis(Axis(1))).mapv(f32::signum);
            across = product(sides.t(), sample.view()).remove_axis(Axis(0));
        }
        across
    }

    fn row(&self, row: u32) -> &[f32] {
        self.vectors.row(row as usize).to_slice().expect("standard layout")
    }
}

/// Keeps in each list the best `count` of what it had and of its row of `similarities`.
fn offer<'a>(
    lists: impl IntoIterator<Item = &'a mut Nearest>,
    similarities: &Array2<f32>,
    row_of: impl Fn(usize) -> u32,
    count: usize,
) {
    const GROUP: usize = 16;
    for (nearest, similarities) in lists.into_iter().zip(similarities.rows()) {
        nearest.reserve_exact(count - nearest.len());
        let to_beat = |nearest: &Nearest| nearest.get(count - 1).map_or(f32::MIN, |last| last.similarity);
        let mut bar = to_beat(nearest);
        for (group, similarities) in similarities.to_slice().expect("standard layout").chunks(GROUP).enumerate() {
            // Few groups hold a better one, and this test has no branches.
            if !similarities.iter().fold(false, |any, &similarity| any | (similarity > bar)) {
                continue;
            }
            for (column, &similarity) in (group * GROUP..).zip(similarities) {
                if similarity > bar && nearest.iter().all(|known| known.row != row_of(column)) {
                    nearest.truncate(count - 1);
                    let place = nearest.partition_point(|known| known.similarity >= similarity);
                    nearest.insert(place, Neighbour { row: row_of(column), similarity });
                    bar = to_beat(nearest);
                }
            }
        }
    }
}

/// Several sums at once, which the compiler can then keep in vector registers.
fn dot(left: &[f32], right: &[f32]) -> f32 {
    let ((left, left_rest), (right, right_rest)) = (left.as_chunks::<16>(), right.as_chunks::<16>());
    let mut sums = [0.0; 16];
    for (left, right) in left.iter().zip(right) {
        (0..16).for_each(|lane| sums[lane] += left[lane] * right[lane]);
    }
    sums.iter().sum::<f32>() + left_rest.iter().zip(right_rest).map(|(a, b)| a * b).sum::<f32>()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::progress::Unwatched;

    fn points_on_a_sphere(count: usize) -> Array2<f32> {
        let mut random = Pcg32::seed_from_u64(3);
        let mut points = Array2::from_shape_simple_fn((count, 6), || random.random_range(-1.0..1.0_f32));
        for mut point in points.rows_mut() {
            point /= point.mapv(|number| number * number).sum().sqrt();
        }
        points
    }

    fn rows(nearest: &Nearest) -> Vec<u32> {
        nearest.iter().map(|neighbour| neighbour.row).collect()
    }

    fn by_sorting(points: &Array2<f32>, row: usize, count: usize) -> Vec<u32> {
        let similarities = points.dot(&points.row(row));
        let mut others: Vec<u32> = (0..points.nrows() as u32).filter(|&other| other as usize != row).collect();
        others.sort_by(|&a, &b| similarities[b as usize].total_cmp(&similarities[a as usize]));
        others.into_iter().take(count).collect()
    }

    #[test]
    fn few_vectors_get_their_exact_neighbours() {
        for points in [points_on_a_sphere(3), points_on_a_sphere(100)] {
            for (row, nearest) in nearest_neighbours(points.view(), 5, &Unwatched).unwrap().iter().enumerate() {
                assert_eq!(rows(nearest), by_sorting(&points, row, 5));
            }
        }
    }

    #[test]
    fn the_trees_find_nearly_all_and_the_same_on_any_number_of_threads() {
        let points = points_on_a_sphere(TREES * LEAF_ROWS + 1);
        let [alone, shared] = [1, 3].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| nearest_neighbours(points.view(), 5, &Unwatched).unwrap())
        });
        assert_eq!(alone, shared);
        let exact = (0..100).filter(|&row| rows(&alone[row]) == by_sorting(&points, row, 5)).count();
        assert!(exact >= 95, "{exact}");
    }
}
