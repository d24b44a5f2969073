//! `relabel completions`.

use std::io::{self, Write};

use clap::{Args, CommandFactory};
use clap_complete::Shell;

use super::{Cli, Failure};

/// Print the completion script for a shell
#[derive(Args)]
#[command(after_help = "Example:\n  relabel completions bash > ~/.local/share/bash-completion/completions/relabel")]
pub struct Arguments {
    shell: Shell,
}

pub fn run(arguments: Arguments) -> Result<(), Failure> {
    // The generator panics if it cannot write, so it gets a writer that cannot fail.
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut Cli::command(), "relabel", &mut script);
    Ok(io::stdout().write_all(&script)?)
}
