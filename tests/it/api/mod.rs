//! The HTTP API, through a socket, as its users meet it.

mod access;
mod admission;
mod answers;
mod browse;
mod connections;
mod jobs;
mod openapi;
mod operations;
mod process;
mod results;
mod spot_check;
mod uploads;
