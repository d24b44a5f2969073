//! Bytes to a validated batch, and an outcome to bytes.

pub mod stored;
