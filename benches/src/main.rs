//! Runs periodic DAG workloads on redag and on its peers, and compares their timing.

mod analysis;
mod autoware;
mod comparison;
mod document;
mod executors;
mod html;
mod os;
mod output;
mod paper;
mod recorder;
#[cfg(feature = "ros")]
mod ros;
mod rounds;
mod simulation;
mod soak;
mod spread;
mod sweep;
mod trial;
mod work;
mod workload;

use anyhow::{Result, ensure};
use clap::{Args, Parser, ValueEnum};
use comparison::{Comparison, compare};
use executors::{Executor, Mode};
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;
use workload::Workload;

#[derive(Parser)]
#[command(version, about)]
enum Command {
    /// Runs a workload on one executor. A peer runs with and without yielding, and the better counts
    Run {
        #[command(flatten)]
        common: Common,
        /// The executor to run it on
        #[arg(long, default_value = "redag")]
        executor: Executor,
    },
    /// Runs a workload on several executors in turn, and reports the median of the rounds
    Compare {
        #[command(flatten)]
        common: Common,
        /// The executors, separated by commas [default: all that this machine allows]
        #[arg(long, alias = "executor", value_delimiter = ',')]
        executors: Vec<Executor>,
        /// How many times each executor runs
        #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..=1000))]
        rounds: u32,
    },
    /// Runs a workload on redag in virtual time, with the same result every time
    Simulate {
        #[command(flatten)]
        common: Common,
        /// How redag preempts
        #[arg(long, default_value = "await-points")]
        preemption: Mode,
        /// The same choice, spelt as for `run`: redag, redag-nice or redag-realtime
        #[arg(long, conflicts_with = "preemption", hide_possible_values = true)]
        executor: Option<Executor>,
    },
    /// Runs a workload at each value of its caps, workers, load or deadlines
    #[command(subcommand)]
    Sweep(sweep::Command),
    /// Runs the experiments of the ReDAG-RT paper beside rclcpp, and writes their tables and plots
    Paper(paper::Options),
    #[command(name = paper::busy::COMMAND, hide = true)]
    Busy { cpus: usize, seconds: u64 },
    /// Bounds each DAG's response time, explains it, and fails if one has no bound
    Analyze(analysis::Options),
    /// Runs the Autoware reference system on several executors in turn, and reports its indicators
    Autoware(autoware::Options),
    #[command(name = autoware::process::COMMAND, hide = true)]
    AutowareRun { request: String },
    /// Measures the ROS 2 bridge across two processes, beside r2r with tokio and a bare spin loop
    #[cfg(feature = "ros")]
    Ros(ros::Options),
    #[cfg(feature = "ros")]
    #[command(name = ros::child::COMMAND, hide = true)]
    RosRun { request: String },
    /// Measures the ROS 2 bridge, in a build with the `ros` feature
    #[cfg(not(feature = "ros"))]
    #[command(disable_help_flag = true)]
    Ros {
        #[arg(allow_hyphen_values = true)]
        options: Vec<String>,
    },
    /// Starts and stops DAGs under 3x overload, and fails if anything leaks or is miscounted
    Soak {
        /// How redag preempts
        #[arg(long, default_value = "await-points")]
        preemption: Mode,
        /// For how long
        #[arg(long, default_value = "600", value_parser = parse_seconds)]
        seconds: Duration,
    },
}

#[derive(Args)]
struct Common {
    /// The workload: a TOML file, or the name of a built-in one such as three-rates
    file: PathBuf,
    /// For how long releases are counted in each run
    #[arg(long, default_value = "10", value_parser = parse_seconds)]
    seconds: Duration,
    /// Prints JSON instead of a table
    #[arg(long)]
    json: bool,
    /// Also writes the results, with charts, as one HTML page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

impl Common {
    /// Calls `measure` with the workload and whether to trace it, and writes the page if one is
    /// wanted. Returns what `show` makes of the results.
    fn report(
        &self,
        method: &str,
        measure: impl FnOnce(Arc<Workload>, bool) -> Result<Comparison>,
        show: fn(&Self, &Comparison) -> String,
    ) -> Result<String> {
        let workload = Arc::new(Workload::load(&self.file)?);
        let destination = self.destination()?;
        let comparison = measure(workload.clone(), destination.is_some())?;
        let method = format!("{:?} of releases, {method}.", self.seconds);
        let page = || html::page(&self.name(), &method, &workload, &comparison);
        write_page(destination, show(self, &comparison), page)
    }

    fn name(&self) -> String {
        self.file.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    fn destination(&self) -> Result<Option<html::Destination<'_>>> {
        let check = |path| html::Destination::check(path, Some(&self.file));
        self.html.as_deref().map(check).transpose()
    }

    fn show_one(&self, Comparison { executors, .. }: &Comparison) -> String {
        if self.json { output::json(&executors[0]) } else { output::table(executors) }
    }

    fn show_all(&self, comparison: &Comparison) -> String {
        if self.json { output::json(comparison) } else { output::summary(comparison) }
    }
}

/// Writes the page if one is wanted, and hands back the `text` to print.
fn write_page(
    destination: Option<html::Destination>,
    text: String,
    page: impl FnOnce() -> Result<String>,
) -> Result<String> {
    if let Some(destination) = destination {
        page()
            .and_then(|page| destination.write(&page))
            // A full disk should not cost the figures of a long run.
            .inspect_err(|_| drop(writeln!(std::io::stdout(), "{text}")))?;
    }
    Ok(text)
}

fn parse_seconds(text: &str) -> Result<Duration> {
    parse_within(text, 0.001, 86_400.0).map(Duration::from_secs_f64)
}

fn parse_within(text: &str, least: f64, most: f64) -> Result<f64> {
    let number = text.parse()?;
    ensure!((least..=most).contains(&number), "it must be from {least} to {most}");
    Ok(number)
}

fn execute(command: Command) -> Result<String> {
    match command {
        Command::Run { common, executor } => {
            let measure =
                |workload, is_traced| compare(workload, &[executor], common.seconds, 1, is_traced);
            common.report("measured once", measure, Common::show_one)
        }
        Command::Simulate { common, preemption, executor } => {
            let executor = executor.unwrap_or(preemption.into());
            let measure = |workload: Arc<Workload>, is_traced| {
                let fastest = workload.fastest();
                let result = simulation::simulate(workload, executor, common.seconds, is_traced)?;
                Ok(Comparison { executors: vec![result], refused: Vec::new(), fastest })
            };
            common.report("simulated in virtual time", measure, Common::show_one)
        }
        Command::Compare { common, mut executors, rounds } => {
            if executors.is_empty() {
                executors.extend(Executor::value_variants());
            }
            executors.sort();
            executors.dedup();
            let measure = |workload, is_traced| {
                compare(workload, &executors, common.seconds, rounds, is_traced)
            };
            let method = match rounds {
                1 => "measured once".to_owned(),
                _ => format!(
                    "measured in {rounds} rounds. The table and the bars give each figure's \
                     median; the curves and the worst jobs are from all rounds"
                ),
            };
            common.report(&method, measure, Common::show_all)
        }
        Command::Sweep(command) => sweep::run(command),
        Command::Paper(options) => paper::run(&options),
        Command::Busy { cpus, seconds } => paper::busy::serve(cpus, Duration::from_secs(seconds)),
        Command::Analyze(options) => analysis::run(&options),
        Command::Autoware(options) => autoware::run(options),
        Command::AutowareRun { request } => autoware::process::serve(&request),
        #[cfg(feature = "ros")]
        Command::Ros(options) => ros::run(options),
        #[cfg(feature = "ros")]
        Command::RosRun { request } => ros::child::serve(&request),
        #[cfg(not(feature = "ros"))]
        Command::Ros { .. } => anyhow::bail!(
            "this build has no ROS 2; run \
             `ros-bridge/with-ros cargo run --release -p redag-bench --features ros -- ros`"
        ),
        Command::Soak { preemption, seconds } => {
            Ok(soak::soak(preemption.into(), seconds)?.to_string())
        }
    }
}

fn main() -> ExitCode {
    match execute(Command::parse()).and_then(|text| Ok(writeln!(std::io::stdout(), "{text}")?)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
