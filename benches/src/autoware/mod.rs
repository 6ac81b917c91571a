//! The Autoware reference system, on redag and on its peers.
//!
//! [`graph`] describes it once, and [`redag`] and [`peer`] wire it up.

mod callback;
mod graph;
mod indicators;
mod log;
mod message;
mod peer;
pub mod process;
mod redag;
mod report;
mod system;
#[cfg(test)]
mod tests;
mod unit;

use crate::executors::Executor;
use crate::options::{parse_within, rounds_parser};
use crate::output;
use crate::rounds::{take_turns, ways};
use anyhow::{Result, bail};
use clap::{Args, value_parser};
use report::Report;
use std::time::Duration;
use system::Settings;
use unit::Unit;

#[derive(Args)]
pub struct Options {
    /// The executors, separated by commas
    #[arg(long, alias = "executor", value_delimiter = ',')]
    #[arg(default_value = "redag,tokio,tokio-timerfd,threads,redag-realtime,threads-fifo")]
    executors: Vec<Executor>,
    /// For how long each run lasts. About the first second is its warm-up
    #[arg(long, default_value_t = 60.0, value_parser = |text: &str| parse_within(text, 2.0, 3600.0))]
    seconds: f64,
    /// How many times each executor runs
    #[arg(long, default_value_t = 1, value_parser = rounds_parser())]
    rounds: u32,
    /// How many workers, and CPUs, each executor has
    #[arg(long, default_value_t = 2, value_parser = value_parser!(u8).range(1..=16))]
    workers: u8,
    /// The share of the workers' time that the work is scaled to take
    #[arg(long, default_value_t = 0.8, value_parser = |text: &str| parse_within(text, 0.01, 2.0))]
    load: f64,
    /// Starts all timers together, not the planner's 50 ms and the cluster settings' 5 ms later
    #[arg(long)]
    no_offsets: bool,
    /// Prints JSON instead of tables
    #[arg(long)]
    json: bool,
}

pub fn run(options: Options) -> Result<String> {
    let Options { mut executors, seconds, rounds, workers, load, no_offsets, json } = options;
    if let Some(executor) = executors.iter().find(|executor| executor.is_rclcpp()) {
        bail!("{executor} runs only workload files; measure it with `run` or `compare`");
    }
    executors.sort();
    executors.dedup();
    let nominal = Duration::from_secs_f64(load * f64::from(workers) / graph::units_per_second());
    let (workers, window, offsets) =
        (workers.into(), Duration::from_secs_f64(seconds), !no_offsets);
    let unit = Unit::calibrate(nominal, workers)?;
    let settings = Settings { workers, unit, window, offsets };
    let run = |executor, yields| process::run((executor, yields, settings));
    let (executors, refused) = take_turns(&ways(&executors, true), window, rounds, run)?;
    let report = Report {
        workers,
        load,
        offsets,
        nominal_unit_ms: 1e3 * nominal.as_secs_f64(),
        prime_limit: unit.limit,
        executors,
        refused,
    };
    Ok(if json { output::json(&report) } else { report.summary() })
}
