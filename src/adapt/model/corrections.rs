//! The stored form of what answers add to a model.

use super::record::{Record, Stored, Unreadable};
use crate::adapt::answers::{Confirmed, Corrections, Link, Scales, Weights};

impl Stored for Corrections {
    fn to_record(&self) -> Record {
        let mut confirmed: Vec<_> = self.confirmed.0.iter().map(|(&hash, &label)| (hash, label)).collect();
        confirmed.sort_unstable();
        let (hashes, labels): (Vec<_>, Vec<_>) = confirmed.into_iter().unzip();
        Record::default()
            .with("classes", &self.classes)
            .with_part("words", &self.words)
            .with_parts("space", &self.scales.space)
            .with_array("quantiles", &self.scales.quantiles)
            .with_array("vector_weights", &self.weights.vectors)
            .with_array("opinion_weights", &self.weights.opinions)
            .with_array("slopes", &self.weights.slopes)
            .with("share", self.link.share)
            .with("exponent", self.link.exponent)
            .with_array("bias", &self.link.bias)
            .with("by_vector", self.by_vector)
            .with_list("confirmed_hashes", &hashes)
            .with_list("confirmed_labels", &labels)
    }

    fn from_record(record: &Record) -> Result<Self, Unreadable> {
        let (hashes, labels) = (record.list::<u64>("confirmed_hashes")?, record.list::<u32>("confirmed_labels")?);
        Ok(Self {
            classes: record.value("classes")?,
            words: record.part("words")?,
            scales: Scales { space: record.parts("space")?.pop(), quantiles: record.array("quantiles")? },
            weights: Weights {
                vectors: record.array("vector_weights")?,
                opinions: record.array("opinion_weights")?,
                slopes: record.array("slopes")?,
            },
            link: Link {
                share: record.value("share")?,
                exponent: record.value("exponent")?,
                bias: record.array("bias")?,
            },
            by_vector: record.value("by_vector")?,
            confirmed: Confirmed(hashes.into_iter().zip(labels).collect()),
        })
    }
}
