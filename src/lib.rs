//! Makes a black-box text classifier more accurate on a batch of documents, without retraining or labels.

pub mod cli;
