//! Why a command stopped, and the exit code that tells a script so.

use std::fmt::Display;
use std::io;
use std::process::ExitCode;

#[derive(Debug)]
pub enum Failure {
    /// The work failed: a file, the store or the network.
    Runtime(String),
    /// The command line or the settings are wrong.
    Usage(String),
    /// The input was refused.
    Input(String),
    /// Whoever read our output has seen enough, as `head` does.
    OutputClosed,
}

impl Failure {
    pub fn runtime(cause: impl Display) -> Self {
        Self::Runtime(cause.to_string())
    }

    pub fn usage(cause: impl Display) -> Self {
        Self::Usage(cause.to_string())
    }

    pub fn input(cause: impl Display) -> Self {
        Self::Input(cause.to_string())
    }

    pub(super) fn report(self) -> ExitCode {
        let (code, message) = match self {
            Self::Runtime(message) => (1, message),
            Self::Usage(message) => (2, message),
            Self::Input(message) => (3, message),
            Self::OutputClosed => return ExitCode::SUCCESS,
        };
        say!("error: {message}");
        ExitCode::from(code)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        if error.kind() == io::ErrorKind::BrokenPipe { Self::OutputClosed } else { Self::runtime(error) }
    }
}
