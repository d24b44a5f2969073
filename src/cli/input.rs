//! The arguments that `adapt` and `evaluate` share, and the files that they name.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};

use super::Failure;
use super::progress_bar::ProgressBar;
use crate::adapt::{Answers, Documents};
use crate::batch::{self, Compression, Format, Limits, Request, SentAnswers, Submission};
use crate::settings::Settings;

#[derive(clap::Args)]
pub struct Input {
    /// The batch: JSON, JSON Lines, CSV, TSV, xlsx or Parquet, plain or compressed; - for standard input
    pub file: PathBuf,

    /// The input's format, if neither its name nor its first bytes tell
    #[arg(long)]
    format: Option<Format>,

    /// How to adapt [default: auto]
    #[arg(long, short, value_parser = ["auto", "tpa", "mda", "mda-tr"])]
    method: Option<String>,

    /// An option of the method, such as noise=0.8 or class_priors=spam:0.1,ham:0.9; repeat it for more
    #[arg(long = "option", value_name = "KEY=VALUE", value_parser = key_and_value)]
    options: Vec<(String, String)>,

    /// The classes, in the order of bare score arrays
    #[arg(long, value_name = "A,B,…", allow_hyphen_values = true)]
    classes: Option<String>,

    /// Labelled documents of another domain, with text, label and optionally domain
    #[arg(long, value_name = "FILE")]
    source: Option<PathBuf>,

    /// More documents of the batch's domain, which join the fit on --source and get no label
    #[arg(long, value_name = "FILE")]
    unlabeled: Option<PathBuf>,

    /// A TOML file of settings, of which the limits and the encoders apply here
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,

    /// The column of texts; repeat it to join several. Each of these flags takes a dotted path, and '' for none
    /// [default: text]
    #[arg(long, value_name = "NAME", help_heading = "Tables")]
    text_column: Vec<String>,

    /// The column of ids [default: id]
    #[arg(long, value_name = "NAME", help_heading = "Tables")]
    id_column: Option<String>,

    /// The columns of scores [default: score_CLASS, prob_CLASS, p_CLASS or CLASS]
    #[arg(long, value_name = "A,B,…", help_heading = "Tables")]
    score_columns: Option<String>,

    /// A column for each of several classifiers
    #[arg(long, value_name = "A,B,…", help_heading = "Tables")]
    source_columns: Option<String>,

    /// The column of the classifier's labels [default: predicted]
    #[arg(long, value_name = "NAME", help_heading = "Tables")]
    predicted_column: Option<String>,

    /// The column of those labels' confidence [default: confidence]
    #[arg(long, value_name = "NAME", help_heading = "Tables")]
    confidence_column: Option<String>,

    /// The column of labels that a person has confirmed [default: known_label]
    #[arg(long, value_name = "NAME", help_heading = "Tables")]
    known_label_column: Option<String>,

    /// The workbook's sheet, if more than one holds a batch
    #[arg(long, value_name = "NAME", help_heading = "Tables")]
    sheet: Option<String>,

    /// The header's row, counted from 1, if it is not found
    #[arg(long, value_name = "ROW", help_heading = "Tables")]
    header_row: Option<String>,
}

fn key_and_value(argument: &str) -> Result<(String, String), &'static str> {
    let (key, value) = argument.split_once('=').ok_or("expected KEY=VALUE")?;
    Ok((key.trim().replace('-', "_"), value.to_owned()))
}

impl Input {
    pub fn settings(&self, flags: &[(&'static str, String)]) -> Result<Settings, Failure> {
        Settings::load(self.config.as_deref(), flags).map_err(Failure::usage)
    }

    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.file].into_iter().chain(&self.source).chain(&self.unlabeled).chain(&self.config)
    }

    pub fn read(&self, mut request: Request, limits: &Limits, bar: &ProgressBar) -> Result<Submission, Failure> {
        let flags = [
            ("method", &self.method),
            ("classes", &self.classes),
            ("source_columns", &self.source_columns),
            ("header_row", &self.header_row),
            ("id_column", &self.id_column),
            ("score_columns", &self.score_columns),
            ("predicted_column", &self.predicted_column),
            ("confidence_column", &self.confidence_column),
            ("known_label_column", &self.known_label_column),
            ("sheet", &self.sheet),
        ];
        let flags = flags.into_iter().filter_map(|(name, value)| Some((name, value.as_ref()?)));
        let flags = flags.chain(self.text_column.iter().map(|name| ("text_column", name)));
        for (name, value) in self.options.iter().map(|(name, value)| (name.as_str(), value)).chain(flags) {
            request.set(name, value).map_err(Failure::usage)?;
        }
        request.check().map_err(Failure::usage)?;
        if let Some(path) = &self.source {
            let file = Opened::at(path, None, limits, bar)?;
            request.read_source(file.body, file.format, limits).map_err(|error| refusal(path, error))?;
        }
        if let Some(path) = &self.unlabeled {
            let file = Opened::at(path, None, limits, bar)?;
            request.read_unlabeled(file.body, file.format, limits).map_err(|error| refusal(path, error))?;
        }
        let file = Opened::at(&self.file, self.format, limits, bar)?;
        request.body_length = file.length;
        batch::read(file.body, file.format, Compression::None, request, limits)
            .map_err(|error| refusal(&self.file, error))
    }
}

/// The answers in a table, whose classes begin with `classes`.
pub fn read_answers(
    path: &Path,
    documents: &Documents,
    (classes, new_classes): (&[String], &[String]),
    limits: &Limits,
    bar: &ProgressBar,
) -> Result<Answers, Failure> {
    let file = Opened::at(path, None, limits, bar)?;
    let sent = SentAnswers::from_table((file.body, file.format), new_classes.to_vec(), documents, limits);
    sent.and_then(|sent| sent.resolve(&documents.ids, classes, limits)).map_err(|error| refusal(path, error))
}

pub fn holds_answers(path: &Path, limits: &Limits, bar: &ProgressBar) -> bool {
    let holds = |file: Opened| batch::holds_answers(file.body, file.format, limits);
    path.is_file() && Opened::at(path, None, limits, bar).is_ok_and(holds)
}

fn name(path: &Path) -> String {
    if path == Path::new("-") { "standard input".to_owned() } else { path.display().to_string() }
}

/// The reader's messages name a query's parameters, which are flags here.
pub fn with_flags(message: &str) -> String {
    let parameters = batch::QUERY_PARAMETERS.iter().map(|(name, _)| *name).filter(|name| batch::is_about_columns(name));
    let message =
        message.replace("in `classes`", "in --classes").replace("list it in `new_classes`", "use --new-class");
    parameters
        .fold(message, |message, name| message.replace(&format!("`{name}`"), &format!("--{}", name.replace('_', "-"))))
}

fn refusal(path: &Path, error: batch::Error) -> Failure {
    Failure::input(format!("{}: {}", name(path), with_flags(&error.detail)))
}

/// A file, decompressed.
struct Opened {
    body: Box<dyn Read + Send>,
    format: Format,
    length: Option<u64>,
}

impl Opened {
    fn at(path: &Path, stated: Option<Format>, limits: &Limits, bar: &ProgressBar) -> Result<Self, Failure> {
        let cannot_read = |cause| Failure::runtime(format!("cannot read {}: {cause}", name(path)));
        let (file, length): (Box<dyn Read + Send>, _) = if path == Path::new("-") {
            (Box::new(io::stdin()), None)
        } else {
            let file = File::open(path).map_err(cannot_read)?;
            let length = file.metadata().ok().filter(|metadata| metadata.is_file()).map(|metadata| metadata.len());
            (Box::new(file), length)
        };
        let (mut file, mut head) = (bar.reading(file, length), Vec::new());
        file.by_ref().take(batch::HEAD_BYTES as u64).read_to_end(&mut head).map_err(cannot_read)?;
        let named = path.file_name().and_then(|name| Format::from_file_name(&name.to_string_lossy()));
        let (format, compression) = batch::identify(&head, named, limits).map_err(|error| refusal(path, error))?;
        let body = compression.decompress(Cursor::new(head).chain(file), limits);
        let body = body.map_err(|cause| refusal(path, cause.into()))?;
        let length = length.filter(|_| compression == Compression::None);
        Ok(Self { body, format: stated.unwrap_or(format), length })
    }
}
