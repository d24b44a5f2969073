//! The marginalised denoiser and its solvers: matrices in, matrices out.
//!
//! Work is divided by the size of the problem and never by the number of threads, and partial sums are added in a
//! fixed order, so every result is the same on any number of cores.

mod blas;
mod cholesky;
mod conjugate_gradient;
mod denoiser;
mod entry;
mod lanes;
mod layer;
mod leave_one_out;
mod ragged;
mod reconstruction;
mod rows;
mod solve;
mod sparse;
mod symmetric;

pub use blas::{add_product, cross_product, product};
pub use denoiser::{Denoiser, Design, Dropout, LinearMap, SolveError};
pub use entry::Entry;
pub use layer::{Correction, DomainTerm, Layer};
pub use leave_one_out::{DenseRidge, RidgeFit};
pub use ragged::{Block, Ragged};
pub use reconstruction::{Form, Reconstruction};
pub use rows::Rows;
pub use sparse::SparseRows;
pub use symmetric::invert;
