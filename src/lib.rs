//! Makes a black-box text classifier more accurate on a batch of documents, without labels or retraining.
//!
//! `ARCHITECTURE.md` describes the modules and the one direction in which they import each other.

pub mod adapt;
pub mod api;
pub mod batch;
pub mod cli;
pub mod denoise;
pub mod encoders;
pub mod features;
pub mod jobs;
pub mod progress;
pub mod settings;
pub mod store;
pub mod web;
