//! The integration tests, linked as one binary to keep builds fast.

mod back_end;
mod command_line;
mod inputs;
mod job_life;
mod store;
