//! A batch and documents of earlier ones, as one batch with the classes of them all.

use ndarray::{Array2, s};

use crate::adapt::{
    Answer, Answers, Batch, BlackBox, Documents, Embeddings, Evidence, estimated_memory, memory_for_vectors,
};
use crate::features::Content;

/// Some documents of an earlier batch.
pub struct Earlier {
    classes: Vec<String>,
    documents: Documents,
    embeddings: Option<Embeddings>,
    /// Where each stands in its batch, ascending.
    rows: Vec<usize>,
}

impl Earlier {
    pub fn new(batch: &Batch, embeddings: Option<&Embeddings>, rows: Vec<usize>) -> Self {
        let (documents, embeddings) = (batch.documents.select(&rows), embeddings.map(|all| all.select(&rows)));
        Self { classes: batch.classes.clone(), documents, embeddings, rows }
    }

    pub fn bytes(&self) -> u64 {
        let vectors = self.embeddings.as_ref().map_or(0, |own| 4 * own.vectors.len());
        bytes_of(&self.documents) + vectors as u64
    }
}

pub(super) fn bytes_of(documents: &Documents) -> u64 {
    let scores: usize = documents.black_boxes.iter().map(|black_box| 4 * black_box.probabilities.len()).sum();
    (documents.content.bytes() + documents.ids.joined().len() + 32 * documents.len() + scores) as u64
}

/// The batch's own documents come first, so a row means the same here as in its job.
pub struct Joined {
    /// It has no known labels: those are answers, like any others.
    pub(super) batch: Batch,
    /// For the batch and then each earlier one, its first row here and the rows that it gave.
    parts: Vec<(usize, Vec<usize>)>,
    /// The earlier vectors, each with its first row.
    vectors: Vec<(usize, Embeddings)>,
}

impl Joined {
    /// `earlier` are the newest first, and have the same shape and black boxes as `own`, whose options hold.
    pub fn new(own: &Batch, earlier: Vec<Earlier>) -> Self {
        let mut classes = own.classes.clone();
        let lists = [&own.classes].into_iter().chain(earlier.iter().map(|part| &part.classes));
        let places: Vec<Vec<u32>> = lists.map(|names| places_in(&mut classes, names)).collect();
        let all = [&own.documents].into_iter().chain(earlier.iter().map(|part| &part.documents));
        let documents = concatenate(&Vec::from_iter(all.zip(places.iter().map(Vec::as_slice))), classes.len());
        let mut options = own.options.clone();
        if let Some(shares) = &mut options.class_priors {
            shares.extend(classes[own.classes.len()..].iter().map(|class| (class.clone(), 0.0)));
        }
        let mut start = own.documents.len();
        let (mut parts, mut vectors) = (vec![(0, Vec::from_iter(0..start))], Vec::new());
        for Earlier { embeddings, rows, .. } in earlier {
            vectors.extend(embeddings.map(|embeddings| (start, embeddings)));
            start += rows.len();
            parts.push((start - rows.len(), rows));
        }
        let batch = Batch {
            classes,
            documents,
            options,
            source: own.source.clone(),
            unlabeled: own.unlabeled.clone(),
            method: own.method,
            score_kind: own.score_kind,
            interpretation: own.interpretation.clone(),
            warnings: own.warnings.clone(),
            table: None,
        };
        Self { batch, parts, vectors }
    }

    pub fn documents(&self) -> usize {
        self.batch.documents.len()
    }

    pub(super) fn own_documents(&self) -> usize {
        self.parts[0].1.len()
    }

    /// The memory that fitting it takes, with an encoder's vectors of this `width`.
    pub fn bytes_to_fit(&self, width: usize) -> u64 {
        estimated_memory(&self.batch) + if width > 0 { memory_for_vectors(&self.batch, width) } else { 0 }
    }

    /// The memory that its evidence keeps, likewise.
    pub fn bytes_of_evidence(&self, width: usize) -> u64 {
        Evidence::bytes_for(&self.batch, self.batch.documents.content.shape().vector_length.unwrap_or(width))
    }

    /// One list from that of the batch and of each earlier one. Of two answers on one text, the later batch's holds.
    pub fn answers(&self, of_each: &[Answers]) -> Answers {
        let mut joined = Answers { classes: self.batch.classes.clone(), given: Vec::new() };
        for ((start, rows), answers) in self.parts.iter().zip(of_each).rev() {
            let places = places_in(&mut joined.classes, &answers.classes);
            joined.given.extend(answers.given.iter().filter_map(|answer| {
                let row = start + rows.binary_search(&answer.row).ok()?;
                Some(Answer { row, label: answer.label.map(|class| places[class as usize]), ..*answer })
            }));
        }
        joined
    }

    /// A row for each document. One that another encoder read, or none, is zero, as past the budget of tokens.
    pub(super) fn take_embeddings(&mut self, own: Option<&Embeddings>) -> Option<Embeddings> {
        let (earlier, own) = (std::mem::take(&mut self.vectors), own?);
        let mut vectors = Array2::zeros((self.documents(), own.vectors.ncols()));
        let all = earlier.iter().map(|(start, part)| (*start, part)).chain([(0, own)]);
        for (start, part) in all.filter(|(_, part)| part.encoder == own.encoder) {
            vectors.slice_mut(s![start..start + part.vectors.nrows(), ..]).assign(&part.vectors);
        }
        Some(Embeddings { encoder: own.encoder.clone(), vectors })
    }
}

/// Where each of `names` is among `classes`, which gain those that they lack. Another day may spell a name in capitals.
fn places_in(classes: &mut Vec<String>, names: &[String]) -> Vec<u32> {
    if classes.starts_with(names) {
        return (0..names.len() as u32).collect();
    }
    let place = |name: &String| {
        let alike = |class: &String| class.eq_ignore_ascii_case(name) && !names.contains(class);
        let found = classes.iter().position(|class| class == name).or_else(|| classes.iter().position(alike));
        found.unwrap_or_else(|| {
            classes.push(name.clone());
            classes.len() - 1
        }) as u32
    };
    names.iter().map(place).collect()
}

/// Each part comes with the places of its classes among all the `classes`.
fn concatenate(parts: &[(&Documents, &[u32])], classes: usize) -> Documents {
    let every_row = Vec::from_iter(0..parts.iter().map(|(part, _)| part.len()).max().unwrap_or(0));
    let contents = Vec::from_iter(parts.iter().map(|(part, _)| (&part.content, &every_row[..part.len()])));
    let documents = || parts.iter().flat_map(|&(part, places)| (0..part.len()).map(move |row| (part, places, row)));
    let count = documents().count();
    let black_box = |(index, first): (usize, &BlackBox)| {
        let mut probabilities = Array2::zeros((count, classes));
        for (mut joined, (part, places, row)) in probabilities.rows_mut().into_iter().zip(documents()) {
            let own = &part.black_boxes[index];
            if own.has_answer(row) {
                places.iter().zip(own.probabilities.row(row)).for_each(|(&at, share)| joined[at as usize] += share);
            } else {
                joined.fill(1.0 / classes as f32);
            }
        }
        let stated = |part: &Documents, row: usize| part.black_boxes[index].confidences.as_ref().map(|all| all[row]);
        let is_stated = parts.iter().any(|(part, _)| part.black_boxes[index].confidences.is_some());
        let confidences = documents().map(|(part, _, row)| stated(part, row).unwrap_or(f32::NAN));
        let (name, labels_only) = (first.name.clone(), first.labels_only);
        BlackBox { name, probabilities, labels_only, confidences: is_stated.then(|| confidences.collect()) }
    };
    let label = |(part, places, row): (&Documents, &[u32], usize)| Some(places[part.original_labels[row]? as usize]);
    Documents {
        ids: documents().map(|(part, _, row)| part.ids.get(row)).collect(),
        content: Content::gather(&contents),
        black_boxes: parts[0].0.black_boxes.iter().enumerate().map(black_box).collect(),
        original_labels: documents().map(label).collect(),
        known_labels: vec![None; count],
    }
}
