//! Learning from a person's answers, after any method, and choosing what to ask.
//!
//! A job's `evidence` is read once. For each set of answers, `learner` fits weights on the documents' `features`, and
//! `link` turns the scores into probabilities. Together with the confirmed `copies`, those are the model's
//! `corrections`. Above this folder, `revision` applies them to the batch.

mod copies;
mod corrections;
mod evidence;
mod features;
mod given;
mod learner;
mod link;
mod questions;
mod regression;
mod selection_bias;

pub(super) use copies::Confirmed;
pub(super) use corrections::Corrections;
pub use evidence::Evidence;
pub(super) use features::{Scales, Weights};
pub use given::{Answer, Answers};
pub(super) use learner::Learner;
pub(super) use link::Link;
pub use questions::{Purpose, Question};
