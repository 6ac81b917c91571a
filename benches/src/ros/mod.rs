//! The ROS 2 bridge across processes, beside r2r with tokio and a bare r2r spin loop.
//!
//! This process never joins ROS. Each scenario's `measure` starts [`child`] processes that do, and
//! gives them one [`schedule`].

mod case;
pub mod child;
mod flood;
mod frozen;
mod latency;
mod nodes;
mod quiet;
mod report;
mod schedule;
mod source;
mod targets;

use crate::options::{parse_within, rounds_parser};
use crate::output;
use crate::rounds::take_turns;
use crate::work::Speed;
use anyhow::{Result, ensure};
use case::{Case, Contender, Scenario};
use clap::{Args, ValueEnum};
use report::{Figures, Report};
use serde::{Deserialize, Serialize};
use std::time::Duration;

/// The workers of each runtime, and the CPUs of each process.
const WORKERS: usize = 2;

#[derive(Args)]
pub struct Options {
    /// The scenarios, separated by commas [default: all]
    #[arg(long, alias = "scenario", value_delimiter = ',')]
    scenarios: Vec<Scenario>,
    /// For how long each run is measured
    #[arg(long, default_value_t = 10.0, value_parser = |text: &str| parse_within(text, 1.0, 600.0))]
    seconds: f64,
    /// How many times each contender runs
    #[arg(long, default_value_t = 3, value_parser = rounds_parser())]
    rounds: u32,
    /// Prints JSON instead of tables
    #[arg(long)]
    json: bool,
}

/// What every process of one run is told.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Run {
    case: Case,
    yields: bool,
    speed: Speed,
    window: Duration,
}

pub fn run(Options { scenarios, seconds, rounds, json }: Options) -> Result<String> {
    require_isolation()?;
    let is_chosen = |scenario: &&Scenario| scenarios.is_empty() || scenarios.contains(scenario);
    let chosen = Scenario::value_variants().iter().filter(is_chosen);
    // All scenarios share the rounds, since a target holds one against another.
    let ways: Vec<_> = chosen.flat_map(|scenario| scenario.ways()).collect();
    let (speed, window) = (Speed::calibrate(), Duration::from_secs_f64(seconds));
    let run = |case, yields| measure(Run { case, yields, speed, window });
    let report = Report::new(take_turns(&ways, window, rounds, run)?);
    Ok(if json { output::json(&report) } else { report.summary() })
}

fn measure(run: Run) -> Result<Figures> {
    if run.case.contender == Contender::RedagRealtime {
        // Here a refusal keeps its type, which tells it from a failure.
        drop(nodes::runtime(run.case.contender).build()?);
    }
    Ok(match run.case.scenario {
        Scenario::Idle | Scenario::Clouds | Scenario::Load => {
            Figures::Latency(latency::measure(run)?)
        }
        Scenario::Frozen => Figures::Frozen(frozen::measure(run)?),
        Scenario::Quiet => Figures::Quiet(quiet::measure(run)?),
        Scenario::Flood => Figures::Flood(flood::measure(run)?),
    })
}

fn require_isolation() -> Result<()> {
    ensure!(
        std::env::var_os("REDAG_ROS_ISOLATED").is_some_and(|value| !value.is_empty()),
        "it would flood any ROS 2 on this network; run it through `ros-bridge/with-ros`"
    );
    Ok(())
}
