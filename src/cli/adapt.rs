//! `relabel adapt`: one job, from a file to a file, without a server.

use std::path::{Path, PathBuf};

use super::adapter::{Adapted, AdapterFlags};
use super::input::{Input, with_flags};
use super::output::Output;
use super::progress_bar::ProgressBar;
use super::{Failure, encoders, overwriting};
use crate::adapt::Outcome;
use crate::batch::stored::StoredTable;
use crate::batch::{self, Format, Request, Selection};
use crate::progress::Progress;

/// Give a batch better labels, without a server
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  relabel adapt reviews.jsonl > results.jsonl
  relabel adapt tickets.xlsx -o out.xlsx --text-column Description
  relabel adapt tickets.csv -o out.csv --option min_change_confidence=0.8 --report report.json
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
    adapter: AdapterFlags,
}

pub fn run(arguments: Arguments) -> Result<(), Failure> {
    let path = arguments.output.as_deref().unwrap_or(Path::new("-"));
    let format = arguments.output_format.map_or_else(|| format_of(path), Ok)?;
    overwriting::check(arguments.input.files(), [path].into_iter().chain(arguments.report.as_deref()))?;
    let settings = arguments.input.settings(&arguments.adapter.settings())?;
    let bar = ProgressBar::start();
    let is_whole = arguments.columns.map_or(format.is_table(), |columns| columns == "all");
    let mut request = Request::default().keeping_table(is_whole);
    let adapter = arguments.adapter.adapter.as_ref();
    adapter.iter().try_for_each(|name| request.set("adapter", name)).map_err(Failure::usage)?;
    let submission = arguments.input.read(request, &settings.limits, &bar)?;
    let encoders = encoders::configured(&settings);
    encoders.check(&submission.batch)?;
    let output = Output::create(path)?;
    if arguments.validate_only {
        bar.clear();
        return output.write_json(&submission.reading);
    }
    let report = arguments.report.as_deref().map(Output::create).transpose()?;
    let (outcome, batch) = if adapter.is_some() {
        let whole = is_whole.then(|| submission.batch.clone());
        (arguments.adapter.run(submission.batch, settings, &bar)?, whole)
    } else {
        let Outcome { results, report, summary, warnings, .. } = encoders.run(&submission.batch, &bar)?;
        let adapted = Adapted { results: results.into(), report: report.into(), summary, warnings };
        (adapted, Some(submission.batch).filter(|_| is_whole))
    };
    let table = batch.map(|batch| StoredTable::of(batch.into())).transpose()?;

    if arguments.output.is_some() {
        bar.step("writing", 1.0)
    } else {
        bar.clear()
    }
    report.map(|report| report.write_json(&*outcome.report)).transpose()?;
    output.write(|mut stream| batch::write_file(Selection::all(&outcome.results), table, format, &mut stream))?;
    bar.clear();
    outcome.warnings.iter().for_each(|warning| say!("warning: {}", with_flags(warning)));
    if !arguments.quiet {
        let (count, summary) = (outcome.results.len(), outcome.summary);
        let guesses = summary.guesses.iter().filter(|guess| !outcome.warnings.contains(guess));
        guesses.for_each(|guess| say!("note: {}", with_flags(guess)));
        match outcome.results.has_original_labels() {
            true => {
                say!("Changed {} of {count} labels ({:.1}%).", summary.changed, 100.0 * summary.changed_share)
            }
            false => say!("Labelled {count} documents."),
        }
    }
    Ok(())
}

fn format_of(path: &Path) -> Result<Format, Failure> {
    let Some(name) = path.file_name().filter(|_| path.extension().is_some()) else { return Ok(Format::JsonLines) };
    Format::from_file_name(&name.to_string_lossy()).ok_or_else(|| {
        Failure::usage(format!(
            "the extension of {} names no format; use .jsonl, .json, .csv, .tsv, .xlsx or .parquet, or --output-format",
            path.display()
        ))
    })
}
