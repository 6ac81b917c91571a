//! Runs the experiments of the ReDAG-RT paper, and writes their tables and plots.

pub mod busy;
mod folder;
mod machine;
mod parts;
mod report;
mod verdicts;

use crate::executors::Executor;
use crate::options::{parse_seconds, rounds_parser};
use crate::trial::DRAIN;
use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
use folder::Folder;
use itertools::Itertools;
use parts::{Condition, Experiment, Part};
use report::Report;
use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

#[derive(Args)]
pub struct Options {
    /// The directory for the tables and the plots, which replace those of an earlier run
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The experiments, separated by commas
    #[arg(long, value_delimiter = ',', default_value = "responses,caps,workers,load,deadlines")]
    only: Vec<Experiment>,
    /// The conditions, separated by commas
    #[arg(long, value_delimiter = ',', default_value = "quiet,busy")]
    conditions: Vec<Condition>,
    /// Executors to run besides redag's three modes and the four of rclcpp, such as tokio,threads
    #[arg(long, alias = "executor", value_delimiter = ',', hide_possible_values = true)]
    executors: Vec<Executor>,
    /// For how long releases are counted in each run; half of it for caps, workers and busy runs
    #[arg(long, default_value = "5", value_parser = parse_seconds)]
    seconds: Duration,
    /// How many times each executor runs in the quiet `responses`. All else runs once
    #[arg(long, default_value_t = 3, value_parser = rounds_parser())]
    rounds: u32,
    /// Simulates everything, which leaves out the peers and the busy process
    #[arg(long)]
    simulate: bool,
}

pub fn run(options: &Options) -> Result<String> {
    let parts = parts::parts(options)?;
    ensure!(!parts.is_empty(), "a busy process cannot be simulated; add quiet to --conditions");
    let folder = Folder::check(&options.out)?;
    let mut report = Report::new(options.command(), parts.len())?;
    announce(&format!(
        "{} measured runs if every executor is there: about {}, and up to {DRAIN:?} more for each \
         run in which a DAG starves.",
        parts.iter().map(Part::measured_runs).sum::<u32>(),
        length(&parts),
    ));
    for (done, part) in parts.iter().enumerate() {
        let left = length(&parts[done..]);
        announce(&format!("{} of {}: {part}, with {left} to go", done + 1, parts.len()));
        report.add(part, part.run());
        folder.write(&report)?;
    }
    let written = options.out.join(folder::MARKDOWN);
    let failures = report.failures.join("; ");
    ensure!(failures.is_empty(), "{failures}. The rest is in {}", written.display());
    Ok(format!("The report is in {}", written.display()))
}

/// Apart from the monitor's warnings, which fill standard error. A closed pipe ends no long run.
fn announce(line: &str) {
    let _ = writeln!(std::io::stdout(), "{line}");
}

fn length(parts: &[Part]) -> humantime::FormattedDuration {
    let length: Duration = parts.iter().map(Part::length).sum();
    humantime::format_duration(Duration::from_secs(length.as_secs()))
}

impl Options {
    /// With every setting spelt out, but not the directory, which means nothing to a reader.
    fn command(&self) -> String {
        let Self { seconds, rounds, .. } = self;
        let lists = [
            list("--only", &self.only),
            list("--conditions", &self.conditions),
            list("--executors", &self.executors),
            self.simulate.then(|| "--simulate".to_owned()),
        ];
        let (seconds, lists) = (seconds.as_secs_f64(), lists.iter().flatten().join(" "));
        format!("redag-bench paper --out DIR --seconds {seconds} --rounds {rounds} {lists}")
    }
}

fn list(option: &str, values: &[impl ValueEnum]) -> Option<String> {
    let values = values.iter().filter_map(ValueEnum::to_possible_value);
    let names = values.map(|value| value.get_name().to_owned()).join(",");
    (!names.is_empty()).then(|| format!("{option} {names}"))
}
