//! How accurate a job's labels are, from a person's answers on a random sample.

mod accuracy;
mod intervals;
mod sample;
pub mod spot_check;
mod tally;
#[cfg(test)]
mod tests;
mod threshold;

pub use accuracy::{Audit, Interval, Judged, audit};
pub use intervals::gain_interval;
pub use sample::Strata;
