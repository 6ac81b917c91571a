//! Runs a workload in virtual time, with the DAGs and the recorders of a real run.

use crate::comparison::ExecutorResult;
use crate::executors::{Executor, Scenario};
use crate::trial::{DRAIN, Trial};
use crate::workload::{Dag, Workload};
use anyhow::{Result, bail, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use redag::Runtime;
use std::sync::Arc;
use std::time::Duration;

/// Minutes of real time.
const MOST_STAGE_RUNS: u128 = 200_000_000;

/// How often it looks whether the run is over, and draws its progress.
const STEPS: u32 = 10_000;

pub fn simulate(
    workload: Arc<Workload>,
    executor: Executor,
    window: Duration,
    is_traced: bool,
) -> Result<ExecutorResult> {
    let Some(mode) = executor.simulated_mode() else {
        bail!(
            "{executor} cannot be simulated; choose redag, redag-nice or redag-realtime, \
             or measure it with `run`"
        );
    };
    let longest = window + DRAIN;
    let runs_in = |dag: &Dag| longest.as_nanos() / dag.period.as_nanos() * dag.stages.len() as u128;
    let runs: u128 = workload.dags.iter().map(runs_in).sum();
    ensure!(
        runs <= MOST_STAGE_RUNS,
        "that is up to {runs} stage runs, and the limit is {MOST_STAGE_RUNS}; \
         lower --seconds, or lengthen the shortest period"
    );

    let mut sim =
        Runtime::builder().workers(workload.workers).preemption(mode.into()).simulate()?;
    let yields = workload.has_checkpoints();
    let trial = Trial::simulated(workload, sim.now(), window, is_traced);
    trial.spawn_on_redag(&sim)?;
    let style = ProgressStyle::with_template("{bar:30} {percent}% simulated, {eta} to go")?;
    let progress = ProgressBar::new(window.as_millis() as u64).with_style(style);
    while !trial.is_over_at(sim.now()) {
        sim.run_for(longest / STEPS);
        progress.set_position(sim.elapsed().as_millis() as u64);
    }
    progress.finish_and_clear();
    let dags = trial.results();
    Ok(ExecutorResult { executor, yields, dags, other_way: None, detail: trial.detail() })
}
