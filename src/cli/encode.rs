//! `relabel encode`: gives documents their vectors once, for any number of later jobs.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Map, Value};

use super::output::Output;
use super::overwriting;
use super::progress_bar::ProgressBar;
use super::{Failure, encoders};
use crate::progress::Unwatched;
use crate::settings::Settings;

/// Documents that are in memory together.
const AT_A_TIME: usize = 2048;

/// Add a `vector` to each document, so that several jobs need not encode them again
#[derive(clap::Args)]
#[command(after_help = "\
The documents go to standard output, with all their fields kept.

Examples:
  relabel encode tickets.jsonl > with-vectors.jsonl
  relabel encode tickets.jsonl --encoder multilingual > with-vectors.jsonl")]
pub struct Arguments {
    /// JSON Lines, each with a `text`; - for standard input
    file: PathBuf,

    /// One of the configured encoders
    #[arg(long, value_name = "NAME", default_value = "minilm")]
    encoder: String,

    /// A TOML file of settings, of which the encoders apply here
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

pub fn run(Arguments { file, encoder, config }: Arguments) -> Result<(), Failure> {
    let encoders = encoders::configured(&Settings::load(config.as_deref(), &[]).map_err(Failure::usage)?);
    overwriting::check([&file], [Path::new("-")])?;
    let (input, length): (Box<dyn Read>, _) = if file == Path::new("-") {
        (Box::new(io::stdin()), None)
    } else {
        let opened = File::open(&file).map_err(|error| Failure::runtime(format!("{}: {error}", file.display())))?;
        let length = opened.metadata()?.len();
        (Box::new(opened), Some(length))
    };
    let bar = ProgressBar::start();
    encoders.encode(&encoder, &[], &bar)?;
    let input = BufReader::new(encoding_rs_io::DecodeReaderBytes::new(bar.reading(input, length)));
    let mut documents = serde_json::Deserializer::from_reader(input).into_iter::<Map<String, Value>>();
    for first in (1..).step_by(AT_A_TIME) {
        let some: Vec<_> = documents.by_ref().take(AT_A_TIME).collect::<Result<_, _>>().map_err(Failure::input)?;
        if some.is_empty() {
            break;
        }
        let texts = (first..).zip(&some).map(|(number, document): (usize, _)| {
            let missing = || Failure::input(format!("document {number} has no `text` that is a string"));
            document.get("text").and_then(Value::as_str).ok_or_else(missing)
        });
        let vectors = encoders.encode(&encoder, &texts.collect::<Result<Vec<_>, _>>()?, &Unwatched)?;
        Output::create(Path::new("-"))?.write(|stream| {
            some.into_iter().zip(vectors.rows()).try_for_each(|(mut document, vector)| {
                let bytes: Vec<u8> = vector.iter().flat_map(|number| number.to_le_bytes()).collect();
                document.insert("vector".into(), BASE64_STANDARD.encode(bytes).into());
                writeln!(stream, "{}", Value::Object(document))
            })
        })?;
    }
    Ok(())
}
