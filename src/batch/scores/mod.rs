//! What the black boxes said. It is kept as it came until the whole batch shows what kind of numbers these are and
//! which classes there are.

mod collect;
mod column;
mod forms;
mod output;
mod probabilities;
mod scale;
mod vendors;

pub(super) use self::collect::ScoreColumns;
pub(super) use self::column::{Numbers, ScoreColumn};
pub(super) use self::probabilities::{Converted, convert};
pub(super) use self::scale::infer_scale;
