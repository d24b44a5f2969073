//! From a weighted sample of a group of documents to the whole group.

use super::intervals::gain_interval_of;

/// What a person's answer says of a document's two labels.
#[derive(Clone, Copy)]
pub(super) struct Finding {
    pub was_right: bool,
    pub is_right: bool,
}

/// Sums of the sampled documents' weights.
#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    pub weight: f64,
    pub was_right: f64,
    pub is_right: f64,
    /// "Cannot tell".
    pub untold: f64,
    /// `Σ w (w - 1)`: a document that stands for itself alone adds no variance.
    spread: f64,
}

impl Tally {
    pub fn add(&mut self, weight: f64, finding: Option<Finding>) {
        self.weight += weight;
        self.spread += weight * (weight - 1.0);
        match finding {
            Some(Finding { was_right, is_right }) => {
                self.was_right += weight * f64::from(u8::from(was_right));
                self.is_right += weight * f64::from(u8::from(is_right));
            }
            None => self.untold += weight,
        }
    }

    /// Kish's effective sample size, with the correction for a finite population: infinite for a census.
    pub fn effective_size(&self) -> f64 {
        if self.spread > 0.0 { self.weight * (self.weight - 1.0) / self.spread } else { f64::INFINITY }
    }

    /// `right` as a share of the documents that could be told.
    pub fn share(&self, right: f64) -> Option<f64> {
        let told = self.weight - self.untold;
        (told > 0.5).then(|| right / told)
    }

    /// For a group whose labels all changed: a 95% interval for the share fixed minus the share broken.
    pub fn gain_bounds(&self) -> (f64, f64) {
        if self.weight == 0.0 {
            return (-1.0, 1.0);
        }
        let [fixed, broken, untold] = [self.is_right, self.was_right, self.untold].map(|sum| sum / self.weight);
        let bounds = |fixed, broken| gain_interval_of(fixed, broken, self.effective_size());
        (bounds(fixed, broken + untold).0, bounds(fixed + untold, broken).1)
    }
}
