//! Runs a workload at each value of one setting.

pub mod axis;
mod caps;
mod change;
mod figure;
mod plan;
mod plots;
mod report;
mod results;

pub use axis::{Axis, Setting};
pub use change::Change;
pub use figure::Figure;
pub use plan::Plan;
pub use results::{Outcome, Point, Sweep};

use crate::document::Document;
use crate::executors::Executor;
use crate::options::{Common, parse_within, rounds_parser, write_page};
use crate::workload::{MOST_WORKERS, Name, Workload};
use crate::{html, output};
use anyhow::{Context, Result, bail, ensure};
use clap::builder::RangedU64ValueParser;
use clap::{Args, Subcommand};
use itertools::Itertools;

/// The most that a heat map can show legibly.
const MOST_CAPS: usize = 8;
const MOST_VALUES: usize = 64;

#[derive(Subcommand)]
pub enum Command {
    /// Tries every pair of `max_active` for two DAGs, and holds unequal pairs against equal ones
    Caps {
        #[command(flatten)]
        options: Options,
        /// The caps, separated by commas
        #[arg(long, value_delimiter = ',', default_value = "1,2,3,4", value_parser = count())]
        caps: Vec<usize>,
        /// The names of the two DAGs [default: the fastest and the slowest]
        #[arg(long, num_args = 2, value_names = ["FIRST", "SECOND"], action = clap::ArgAction::Set)]
        dags: Vec<String>,
    },
    /// Varies the number of workers. More than this machine has cores are simulated, on redag only
    Workers {
        #[command(flatten)]
        options: Options,
        /// The numbers of workers, separated by commas
        #[arg(long, value_delimiter = ',', default_values_t = axis::WORKERS, value_parser = count())]
        workers: Vec<usize>,
    },
    /// Scales all work, so that it takes each share of the workers' time
    Load {
        #[command(flatten)]
        options: Options,
        /// The shares, separated by commas
        #[arg(long, value_delimiter = ',', default_values_t = axis::LOADS, value_parser = factor)]
        loads: Vec<f64>,
    },
    /// Judges one run against the deadlines scaled by each factor
    Deadlines {
        #[command(flatten)]
        options: Options,
        /// The factors, separated by commas
        #[arg(long, value_delimiter = ',', value_parser = factor)]
        #[arg(default_values_t = axis::DEADLINE_SCALES)]
        scales: Vec<f64>,
    },
}

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    common: Common,
    /// The executors, separated by commas
    #[arg(long, alias = "executor", value_delimiter = ',', default_value = "redag")]
    executors: Vec<Executor>,
    /// How many times each executor runs at each measured point
    #[arg(long, default_value_t = 1, value_parser = rounds_parser())]
    rounds: u32,
    /// Strips the workload's checkpoints, so that no stage awaits
    #[arg(long)]
    no_checkpoints: bool,
    /// Simulates every point, on redag only
    #[arg(long)]
    simulate: bool,
}

fn count() -> RangedU64ValueParser<usize> {
    (1..=MOST_WORKERS as u64).into()
}

fn factor(text: &str) -> Result<f64> {
    parse_within(text, 0.01, 10.0)
}

pub fn run(command: Command) -> Result<String> {
    match command {
        Command::Caps { options, caps, dags } => options.sweep(|workload| {
            let caps = rising(caps, "--caps", MOST_CAPS)?;
            ensure!(caps.len() > 1, "--caps needs at least two different values");
            Ok(Axis::Caps { dags: capped_dags(workload, dags)?, caps })
        }),
        Command::Workers { options, workers } => {
            options.sweep(|_| rising(workers, "--workers", MOST_VALUES).map(Axis::Workers))
        }
        Command::Load { options, loads } => {
            options.sweep(|_| rising(loads, "--loads", MOST_VALUES).map(Axis::Load))
        }
        Command::Deadlines { options, scales } => {
            options.sweep(|_| rising(scales, "--scales", MOST_VALUES).map(Axis::Deadlines))
        }
    }
}

impl Options {
    fn sweep(self, axis: impl FnOnce(&Workload) -> Result<Axis>) -> Result<String> {
        let Self { common, executors, rounds, no_checkpoints, simulate } = self;
        let mut workload = Workload::load(&common.file)?;
        if no_checkpoints {
            workload.set_checkpoints(None);
        }
        let plan = Plan {
            name: common.name(),
            axis: axis(&workload)?,
            workload,
            executors: executors.into_iter().sorted().dedup().collect(),
            window: common.seconds,
            rounds,
            simulates_all: simulate,
        };
        let destination = common.destination()?;
        let sweep = plan.run()?;
        let title = format!("{} by {}", sweep.plan.name, sweep.plan.axis.name());
        let mut document = Document::default();
        document.heading(1, &title);
        sweep.report(&mut document, "sweep", "")?;
        let text = if common.json { output::json(&sweep) } else { document.for_terminal() };
        write_page(destination, text, || Ok(html::document(&title, &document)))
    }
}

fn rising<T: PartialOrd>(mut values: Vec<T>, option: &str, most: usize) -> Result<Vec<T>> {
    values.sort_by(|a, b| a.partial_cmp(b).expect("the parsers refuse NaN"));
    values.dedup();
    ensure!(values.len() <= most, "{option} has {} values, and the limit is {most}", values.len());
    Ok(values)
}

/// The places of the DAGs with `names`, or without any, of the fastest and the slowest.
pub fn capped_dags(workload: &Workload, names: Vec<String>) -> Result<[usize; 2]> {
    ensure!(workload.dags.len() > 1, "a sweep of caps needs a workload with at least two DAGs");
    let known = || workload.dags.iter().map(|dag| &dag.name);
    let place = |Name(name)| {
        known().position(|known| *known == name).with_context(|| {
            format!(
                "there is no DAG {name:?}; the workload has {:?}",
                known().take(20).format(", ")
            )
        })
    };
    match names.into_iter().map(Name::from).map(place).collect::<Result<Vec<_>>>()?[..] {
        [] => Ok([workload.fastest(), workload.slowest()]),
        [first, second] if first != second => Ok([first, second]),
        _ => bail!("--dags needs two different DAGs"),
    }
}
