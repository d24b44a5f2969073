//! What later documents must have in common with the job's.

use super::record::{Record, Stored, Unreadable};
use crate::adapt::{Batch, ScoreKind, ScoreScale};
use crate::features::ContentShape;

#[derive(Debug, Clone, PartialEq)]
pub struct Expected {
    pub classes: Vec<String>,
    pub score_kind: Option<ScoreKind>,
    pub shape: ContentShape,
    /// Their names, as in [`crate::adapt::Documents::black_boxes`].
    pub black_boxes: Vec<String>,
    /// As in [`crate::adapt::Interpretation::scales`].
    pub scales: Vec<Option<ScoreScale>>,
    pub numbered_labels: bool,
}

impl Expected {
    pub(in crate::adapt) fn of(batch: &Batch) -> Self {
        Self {
            classes: batch.classes.clone(),
            score_kind: batch.score_kind,
            shape: batch.documents.content.shape(),
            black_boxes: batch.documents.black_boxes.iter().map(|black_box| black_box.name.clone()).collect(),
            scales: batch.interpretation.scales.clone(),
            numbered_labels: batch.interpretation.numbered_labels,
        }
    }
}

impl Stored for Expected {
    fn to_record(&self) -> Record {
        Record::default()
            .with("classes", &self.classes)
            .with("score_kind", self.score_kind)
            .with("texts", self.shape.texts)
            .with("features", self.shape.features)
            .with("vector_length", self.shape.vector_length)
            .with("black_boxes", &self.black_boxes)
            .with_parts("scales", &self.scales)
            .with("numbered_labels", self.numbered_labels)
    }

    fn from_record(record: &Record) -> Result<Self, Unreadable> {
        Ok(Self {
            classes: record.value("classes")?,
            score_kind: record.value("score_kind")?,
            shape: ContentShape {
                texts: record.value("texts")?,
                features: record.value("features")?,
                vector_length: record.value("vector_length")?,
            },
            black_boxes: record.value("black_boxes")?,
            scales: record.parts("scales")?,
            numbered_labels: record.value::<Option<_>>("numbered_labels")?.unwrap_or(false),
        })
    }
}

/// A batch stores its scales in this form too.
impl Stored for Option<ScoreScale> {
    fn to_record(&self) -> Record {
        let Some(ScoreScale { kind, whole, lone }) = self else { return Record::default() };
        Record::default().with("kind", kind).with("whole", whole).with("lone", lone)
    }

    fn from_record(record: &Record) -> Result<Self, Unreadable> {
        let scale = |kind| Ok(ScoreScale { kind, whole: record.value("whole")?, lone: record.value("lone")? });
        record.value::<Option<ScoreKind>>("kind")?.map(scale).transpose()
    }
}
