//! The integration tests, linked as one binary to keep builds fast.

mod command_line;
