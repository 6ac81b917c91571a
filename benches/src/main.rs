//! Runs periodic DAG workloads on redag and on its peers, and compares their timing.

mod analysis;
mod autoware;
mod comparison;
mod document;
mod executors;
mod html;
mod options;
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

use anyhow::Result;
use clap::{Parser, ValueEnum};
use comparison::{Comparison, compare};
use executors::{Executor, Mode};
use options::{Common, parse_seconds, rounds_parser};
use std::io::Write;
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
        #[arg(long, default_value_t = 3, value_parser = rounds_parser())]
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
