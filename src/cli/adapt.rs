//! `relabel adapt`: one job, from a file to a file, without a server.

use std::path::{Path, PathBuf};

use super::adapter::{Adapted, AdapterFlags};
use super::answers::{AnswerFlags, Findings};
use super::input::{Input, holds_answers, with_flags};
use super::output::Output;
use super::progress_bar::ProgressBar;
use super::{Failure, encoders, overwriting};
use crate::adapt::Outcome;
use crate::batch::stored::StoredTable;
use crate::batch::{self, Format, QuestionTable, Request, Selection};
use crate::progress::Progress;

/// Give a batch better labels, without a server
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  relabel adapt reviews.jsonl > results.jsonl
  relabel adapt tickets.xlsx -o out.xlsx --text-column Description
  relabel adapt tickets.csv -o out.csv --option min_change_confidence=0.8 --report report.json
  relabel adapt tickets.csv --questions 50 -o ask.xlsx
  relabel adapt tickets.csv --answers ask.xlsx -o out.csv
  relabel adapt monday.csv -o out.csv --adapter tickets --data-dir helpdesk
  relabel adapt new.csv --source labelled.csv")]
pub struct Arguments {
    /// Where to write the results, in the format that its extension names; a table keeps its own columns
    /// [default: JSON Lines on standard output]
    #[arg(long, short, value_name = "OUT")]
    output: Option<PathBuf>,

    /// The results' format, whatever the extension
    #[arg(long, value_name = "FORMAT")]
    output_format: Option<Format>,

    /// Whether the input's own columns come before the results [default: all in a table, results in JSON]
    #[arg(long, value_parser = ["all", "results"])]
    columns: Option<String>,

    /// Also write the report, as JSON: the words that moved, the steps taken and what to review first
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,

    /// Check the batch and print how it was read, without adapting it
    #[arg(long, conflicts_with_all = ["output", "output_format", "report"])]
    validate_only: bool,

    /// Print no summary
    #[arg(long, short)]
    quiet: bool,

    #[command(flatten)]
    input: Input,

    #[command(flatten)]
    answers: AnswerFlags,

    #[command(flatten)]
    adapter: AdapterFlags,
}

pub fn run(arguments: Arguments) -> Result<(), Failure> {
    let path = arguments.output.as_deref().unwrap_or(Path::new("-"));
    let asks = arguments.answers.questions.is_some();
    let format = arguments.output_format.map_or_else(|| format_of(path, asks), Ok)?;
    if asks && !format.is_table() {
        return Err(Failure::usage("--questions writes a table; use .xlsx, .csv, .tsv or .parquet"));
    }
    let inputs = arguments.input.files().chain(&arguments.answers.files);
    overwriting::check(inputs, [path].into_iter().chain(arguments.report.as_deref()))?;
    let settings = arguments.input.settings(&arguments.adapter.settings())?;
    let bar = ProgressBar::start();
    if asks && holds_answers(path, &settings.limits, &bar) {
        return Err(Failure::usage(format!("the answers in {} would be lost; write to another file", path.display())));
    }
    let is_whole = !asks && arguments.columns.map_or(format.is_table(), |columns| columns == "all");
    let mut request = Request::default().keeping_table(is_whole);
    let adapter = arguments.adapter.adapter.as_ref();
    adapter.iter().try_for_each(|name| request.set("adapter", name)).map_err(Failure::usage)?;
    let submission = arguments.input.read(request, &settings.limits, &bar)?;
    let encoders = encoders::configured(&settings);
    encoders.check(&submission.batch)?;
    let answers = arguments.answers.read(&submission.batch, &settings.limits, &bar)?;
    let output = Output::create(path)?;
    if arguments.validate_only {
        bar.clear();
        return output.write_json(&submission.reading);
    }
    let report = arguments.report.as_deref().map(Output::create).transpose()?;
    let (outcome, batch, Findings { questions, audit }) = if adapter.is_some() {
        let whole = is_whole.then(|| submission.batch.clone());
        (arguments.adapter.run(submission.batch, settings, &bar)?, whole, Findings::default())
    } else {
        let outcome = encoders.run(&submission.batch, &bar)?;
        let (Outcome { results, report, summary, warnings, .. }, findings) = match &answers {
            Some(answers) => arguments.answers.learn((&submission.batch, outcome), answers, &bar)?,
            None => (outcome, Findings::default()),
        };
        let adapted = Adapted { results: results.into(), report: report.into(), summary, warnings };
        (adapted, Some(submission.batch).filter(|_| is_whole || asks), findings)
    };

    if arguments.output.is_some() {
        bar.step("writing", 1.0)
    } else {
        bar.clear()
    }
    report.map(|report| report.write_json(&*outcome.report)).transpose()?;
    if let Some((questions, batch)) = questions.as_ref().zip(batch.as_ref()) {
        let table = QuestionTable::new(questions, &batch.documents, &outcome.results.classes);
        output.write(|mut stream| table.write(format, &mut stream))?;
    } else {
        let table = batch.map(|batch| StoredTable::of(batch.into())).transpose()?;
        output.write(|mut stream| batch::write_file(Selection::all(&outcome.results), table, format, &mut stream))?;
    }
    bar.clear();
    outcome.warnings.iter().for_each(|warning| say!("warning: {}", with_flags(warning)));
    if !arguments.quiet {
        let (count, summary) = (outcome.results.len(), outcome.summary);
        let guesses = summary.guesses.iter().filter(|guess| !outcome.warnings.contains(guess));
        guesses.for_each(|guess| say!("note: {}", with_flags(guess)));
        if let Some(answers) = answers.filter(|_| !arguments.answers.files.is_empty()) {
            say!("Learned from {} answers.", answers.given.iter().filter(|answer| answer.label.is_some()).count());
        }
        match (questions, outcome.results.has_original_labels()) {
            (Some(questions), _) => {
                say!(
                    "Wrote {} questions. Fill in the column `answer`, and pass the file to --answers.",
                    questions.len()
                )
            }
            (None, true) => {
                say!("Changed {} of {count} labels ({:.1}%).", summary.changed, 100.0 * summary.changed_share)
            }
            (None, false) => say!("Labelled {count} documents."),
        }
    }
    audit.iter().for_each(|audit| say!("{audit}"));
    Ok(())
}

fn format_of(path: &Path, asks: bool) -> Result<Format, Failure> {
    let default = if asks { Format::Csv } else { Format::JsonLines };
    let Some(name) = path.file_name().filter(|_| path.extension().is_some()) else { return Ok(default) };
    Format::from_file_name(&name.to_string_lossy()).ok_or_else(|| {
        Failure::usage(format!(
            "the extension of {} names no format; use .jsonl, .json, .csv, .tsv, .xlsx or .parquet, or --output-format",
            path.display()
        ))
    })
}
