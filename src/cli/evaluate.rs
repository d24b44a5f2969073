//! `relabel evaluate`: adapts a batch that has some true labels, and says how much that helped.

use std::io::{self, Write};
use std::path::Path;

use super::input::Input;
use super::output::Output;
use super::progress_bar::ProgressBar;
use super::{Failure, encoders};
use crate::batch::Request;
use crate::batch::evaluation::{BeforeAndAfter, Evaluation, Truth};

/// Measure accuracy before and after, on a wholly or partly labelled batch
#[derive(clap::Args)]
#[command(after_help = "\
Every document joins the adaptation, and those with a true label are counted. The method never sees that column.

Examples:
  relabel evaluate sample.csv --truth label
  relabel evaluate sample.jsonl --truth gold --method tpa --json")]
pub struct Arguments {
    /// The column, or the field of a JSON document, with the true labels; blank where they are not known
    #[arg(long, value_name = "COLUMN")]
    truth: String,

    /// Print JSON instead of a table
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    input: Input,
}

pub fn run(arguments: Arguments) -> Result<(), Failure> {
    let settings = arguments.input.settings(&[])?;
    let bar = ProgressBar::start();
    let request = Request::default().withholding(arguments.truth.clone());
    let submission = arguments.input.read(request, &settings.limits, &bar)?;
    let truth = Truth::new(&submission.truth, &submission.batch).map_err(Failure::input)?;
    let outcome = encoders::configured(&settings).run(&submission.batch, &bar)?;
    let mut evaluation = truth.evaluate(&outcome.results);
    evaluation.warnings.extend(outcome.warnings);
    bar.clear();
    let output = Output::create(Path::new("-"))?;
    if arguments.json {
        return output.write_json(&evaluation);
    }
    evaluation.warnings.iter().for_each(|warning| say!("warning: {warning}"));
    output.write(|stream| print(&evaluation, stream))
}

fn print(evaluation: &Evaluation, out: &mut dyn Write) -> io::Result<()> {
    let names: Vec<_> = evaluation.classes.iter().map(|class| class.class.replace(char::is_control, " ")).collect();
    let width = names.iter().map(|name| name.chars().count()).fold("accuracy".len(), usize::max);
    writeln!(out, "{} of {} documents have a true label.\n", evaluation.evaluated, evaluation.documents)?;
    writeln!(out, "{:width$}  {:>7} {:>7} {:>7}", "", "before", "after", "change")?;
    writeln!(out, "{:width$}  {}", "accuracy", figures(evaluation.accuracy))?;
    writeln!(out, "{:width$}  {}\n", "macro-F1", figures(evaluation.macro_f1))?;
    writeln!(out, "{:width$}  {:>7} {:>7} {:>7} {:>10}", "F1 of", "before", "after", "change", "documents")?;
    for (class, name) in evaluation.classes.iter().zip(&names).filter(|(class, _)| class.support > 0) {
        writeln!(out, "{name:width$}  {} {:>10}", figures(class.f1), class.support)?;
    }
    let (Some(fixed), Some(broken), Some(gain)) = (evaluation.fixed, evaluation.broken, evaluation.gain) else {
        return Ok(());
    };
    let verdict = match (gain.low > 0.0, gain.high < 0.0) {
        (true, _) => "It helps.",
        (_, true) => "It does harm here: keep the original labels.",
        _ if fixed + broken == 0 => "It makes no difference to these documents.",
        _ => "That could be chance: label more documents to be sure.",
    };
    let [estimate, low, high] = [gain.estimate, gain.low, gain.high].map(|share| 100.0 * share);
    writeln!(out, "\nFixed {fixed}, broken {broken}: {estimate:+.1} points (95% interval {low:+.1} to {high:+.1}).")?;
    writeln!(out, "{verdict}")
}

fn figures(shares: BeforeAndAfter) -> String {
    let after = 100.0 * shares.after;
    match shares.before.map(|before| 100.0 * before) {
        Some(before) => format!("{before:>6.1}% {after:>6.1}% {:>+7.1}", after - before),
        None => format!("{:>7} {after:>6.1}% {:>7}", "-", "-"),
    }
}
