//! The HTTP API, through a socket, as its users meet it.

mod access;
mod connections;
mod jobs;
mod openapi;
mod process;
mod results;
mod spot_check;
mod uploads;
