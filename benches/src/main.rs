//! Runs periodic DAG workloads on redag and on its peers, and compares their timing.

mod autoware;
mod comparison;
mod executors;
mod os;
mod output;
mod recorder;
#[cfg(feature = "ros")]
mod ros;
mod rounds;
mod simulation;
mod soak;
mod spread;
mod trial;
mod work;
mod workload;

use anyhow::{Result, ensure};
use clap::{Args, Parser, ValueEnum};
use comparison::{ExecutorResult, compare};
use executors::{Executor, Mode};
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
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
    /// The workload, as a TOML file
    file: PathBuf,
    /// For how long releases are counted in each run
    #[arg(long, default_value = "10", value_parser = parse_seconds)]
    seconds: Duration,
    /// Prints JSON instead of a table
    #[arg(long)]
    json: bool,
}

impl Common {
    fn show(&self, result: ExecutorResult) -> String {
        if self.json { output::json(&result) } else { output::table(&[result]) }
    }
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
            let mut comparison =
                compare(Workload::load(&common.file)?, &[executor], common.seconds, 1)?;
            Ok(common.show(comparison.executors.remove(0)))
        }
        Command::Simulate { common, preemption, executor } => {
            let executor = executor.unwrap_or(preemption.into());
            let workload = Workload::load(&common.file)?;
            Ok(common.show(simulation::simulate(workload, executor, common.seconds)?))
        }
        Command::Compare { common, mut executors, rounds } => {
            if executors.is_empty() {
                executors.extend(Executor::value_variants());
            }
            executors.sort();
            executors.dedup();
            let comparison =
                compare(Workload::load(&common.file)?, &executors, common.seconds, rounds)?;
            Ok(if common.json { output::json(&comparison) } else { output::summary(&comparison) })
        }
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
