//! What a method answers: a label and probabilities for each row of a [`Sample`].

use ndarray::Array2;

use super::sample::{Sample, select_rows};
use super::softmax::best_class_or;
use super::{BlackBox, Documents, Method, Results};

pub(super) struct Predictions {
    pub(super) labels: Vec<u32>,
    /// In standard layout.
    pub(super) probabilities: Array2<f32>,
}

impl Predictions {
    /// Each row gets its most probable class; a tie goes to the original label.
    pub(super) fn most_probable(probabilities: Array2<f32>, sample: &Sample) -> Self {
        let rows = probabilities.as_slice().expect("standard layout").chunks_exact(probabilities.ncols());
        let original = |row: usize| sample.original_labels.get(row).copied().filter(|_| sample.answered[row]);
        let label = |(row, scores): (usize, &[f32])| best_class_or(scores, original(row));
        Self { labels: rows.enumerate().map(label).collect(), probabilities }
    }

    /// The black box's own answer.
    pub(super) fn original(sample: &Sample) -> Self {
        let black_boxes = sample.scores(&Vec::from_iter(0..sample.len()));
        Self { labels: sample.original_labels.clone(), probabilities: BlackBox::mean(&black_boxes).into_owned() }
    }

    /// Gives these rows the black box's own answer back.
    pub(super) fn restore(&mut self, rows: impl IntoIterator<Item = usize>, sample: &Sample) {
        let rows = Vec::from_iter(rows);
        let black_boxes = sample.scores(&rows);
        for (row, mean) in rows.into_iter().zip(BlackBox::mean(&black_boxes).rows()) {
            self.labels[row] = sample.original_labels[row];
            self.probabilities.row_mut(row).assign(&mean);
        }
    }

    /// Lets `work` see these as the last black box's, and as the original labels if there are none.
    pub(super) fn beside_black_boxes<T>(&self, sample: &mut Sample, work: impl FnOnce(&Sample) -> T) -> T {
        let stands_in = sample.black_boxes.is_empty();
        // The report must tell the two apart.
        sample.black_boxes.iter_mut().filter(|own| own.name.is_empty()).for_each(|own| own.name = "black box".into());
        let (name, probabilities) = (Method::MdaTr.name().to_owned(), self.probabilities.clone());
        sample.black_boxes.push(BlackBox { name, probabilities, labels_only: false, confidences: None });
        if stands_in {
            sample.original_labels.clone_from(&self.labels);
            sample.answered.fill(true);
        }
        let result = work(sample);
        sample.black_boxes.pop();
        if stands_in {
            sample.original_labels.clear();
            sample.answered.fill(false);
        }
        result
    }

    /// Back in the order sent.
    pub(super) fn into_results(self, positions: &[usize], documents: &Documents, classes: &[String]) -> Results {
        let mut rows = vec![0; positions.len()];
        positions.iter().enumerate().for_each(|(row, &position)| rows[position] = row);
        Results {
            classes: classes.to_vec(),
            ids: documents.ids.clone(),
            labels: rows.iter().map(|&row| self.labels[row]).collect(),
            original_labels: documents.original_labels.clone(),
            probabilities: select_rows(&self.probabilities, &rows),
            confirmed: vec![false; rows.len()],
            prior: None,
        }
    }
}
