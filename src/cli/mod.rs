//! The command line. A subcommand parses, calls and prints; its [`Failure`] decides the exit code.

/// A line on standard error. Unlike the standard macro, it does not panic if that is closed or full.
macro_rules! say {
    ($($message:tt)*) => {
        drop(std::io::Write::write_all(&mut std::io::stderr(), (format!($($message)*) + "\n").as_bytes()))
    };
}

mod adapt;
mod adapter;
mod allocator;
mod answers;
mod completions;
mod encode;
mod encoders;
mod evaluate;
mod failure;
mod input;
mod keys;
mod log_writer;
mod logging;
mod output;
mod overwriting;
mod progress_bar;
mod serve;
mod settings_flags;
mod strangers;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
pub use failure::Failure;

const AFTER_HELP: &str = "\
Examples:
  relabel encoders install                       once, so that jobs use the meaning of texts too
  relabel adapt tickets.csv -o better.csv        better labels for a file, without a server
  relabel evaluate sample.csv --truth label      how much it helps, on a labelled sample
  relabel serve                                  the API and the review page, on http://127.0.0.1:8080

Exit codes:
  0  success
  1  the work failed: a file, the store or the network
  2  the command line or the settings are wrong
  3  the input was refused; the message names the place and the cause";

#[derive(Parser)]
#[command(name = "relabel", version, about, after_help = AFTER_HELP, max_term_width = 110)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Serve(serve::Arguments),
    Adapt(adapt::Arguments),
    Evaluate(evaluate::Arguments),
    Encode(encode::Arguments),
    Encoders(encoders::Arguments),
    Keys(keys::Arguments),
    Strangers(strangers::Arguments),
    Completions(completions::Arguments),
}

/// Runs the command that the process was started with.
pub fn main() -> ExitCode {
    allocator::keep_freed_memory();
    let outcome = match Cli::parse().command {
        Command::Serve(arguments) => serve::run(arguments),
        Command::Adapt(arguments) => adapt::run(arguments),
        Command::Evaluate(arguments) => evaluate::run(arguments),
        Command::Encode(arguments) => encode::run(arguments),
        Command::Encoders(arguments) => encoders::run(arguments),
        Command::Keys(arguments) => keys::run(arguments),
        Command::Strangers(arguments) => strangers::run(arguments),
        Command::Completions(arguments) => completions::run(arguments),
    };
    outcome.map_or_else(Failure::report, |()| ExitCode::SUCCESS)
}
