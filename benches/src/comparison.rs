//! Runs executors in turn, round after round, and takes the medians.

use crate::executors::Executor;
use crate::recorder::{DagResult, Response};
use crate::trial::Trial;
use crate::work::Speed;
use crate::workload::Workload;
use anyhow::{Result, anyhow};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use std::sync::Arc;
use std::time::Duration;

#[derive(Debug, Serialize)]
pub struct Comparison {
    pub executors: Vec<ExecutorResult>,
    pub refused: Vec<Refusal>,
    /// The place in `dags` of the DAG that decides which result is better.
    #[serde(skip)]
    pub fastest: usize,
}

#[derive(Debug, Serialize)]
pub struct ExecutorResult {
    pub executor: Executor,
    /// Whether it gave way at the workload's checkpoints.
    pub yields: bool,
    pub dags: Vec<DagResult>,
    /// For a peer, the result of the other choice of `yields`, which was the worse.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub other_way: Option<Vec<DagResult>>,
}

#[derive(Debug, Serialize)]
pub struct Refusal {
    pub executor: Executor,
    pub reason: String,
}

struct Contender {
    executor: Executor,
    yields: bool,
    rounds: Vec<Vec<DagResult>>,
}

pub fn compare(
    workload: Workload,
    executors: &[Executor],
    window: Duration,
    rounds: u32,
) -> Result<Comparison> {
    let has_checkpoints =
        workload.stages().any(|stage| stage.checkpoint.is_some_and(|c| c < stage.work));
    let mut contenders = Vec::new();
    for &executor in executors {
        contenders.push(Contender { executor, yields: has_checkpoints, rounds: Vec::new() });
        if has_checkpoints && executor.is_peer() {
            contenders.push(Contender { executor, yields: false, rounds: Vec::new() });
        }
    }

    // Redrawn only between runs, since a ticking thread would disturb them.
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} runs of {prefix}: {msg}")?;
    let runs_in_round = contenders.len();
    let progress = ProgressBar::new(u64::from(rounds) * runs_in_round as u64).with_style(style);
    progress.set_prefix(format!("{window:?}"));

    let (workload, speed) = (Arc::new(workload), Speed::calibrate());
    let mut refused: Vec<Refusal> = Vec::new();
    let is_refused = |refused: &[Refusal], executor| refused.iter().any(|r| r.executor == executor);
    for round in 0..rounds as usize {
        // Each round starts further down the list, so that no executor is always first or last.
        let (later, first) = contenders.split_at_mut(round * runs_in_round / rounds as usize);
        for Contender { executor, yields, rounds } in first.iter_mut().chain(later) {
            progress.set_message(executor.to_string());
            if !is_refused(&refused, *executor) {
                match run_confined(*executor, *yields, Trial::new(workload.clone(), speed, window))
                {
                    Ok(results) => rounds.push(results),
                    Err(error) if is_refusal(&error) => {
                        refused.push(Refusal { executor: *executor, reason: format!("{error:#}") });
                    }
                    Err(error) => return Err(error.context(format!("{executor} failed"))),
                }
            }
            progress.inc(1);
        }
    }
    progress.finish_and_clear();

    contenders.retain(|contender| !is_refused(&refused, contender.executor));
    let fastest = workload.fastest();
    let ways = contenders.chunk_by(|a, b| a.executor == b.executor);
    Ok(Comparison {
        executors: ways.map(|ways| better_of(ways, fastest)).collect(),
        refused,
        fastest,
    })
}

/// Whether the machine does not allow an executor. Any other failure spoils the comparison.
fn is_refusal(error: &anyhow::Error) -> bool {
    use redag::BuildError::{AlreadyTooNice, NiceRefused, RealtimeRefused};
    let is_denied = |error: &std::io::Error| error.kind() == std::io::ErrorKind::PermissionDenied;
    error.downcast_ref().is_some_and(is_denied)
        || matches!(
            error.downcast_ref(),
            Some(RealtimeRefused { .. } | NiceRefused(_) | AlreadyTooNice(_))
        )
}

/// Runs from a new thread, whose CPUs the executor's threads inherit.
fn run_confined(executor: Executor, yields: bool, trial: Arc<Trial>) -> Result<Vec<DagResult>> {
    let run = move || {
        crate::os::confine(trial.workload.workers)?;
        executor.run(&trial, yields)?;
        Ok(trial.results())
    };
    std::thread::Builder::new().spawn(run)?.join().map_err(|_| anyhow!("it panicked"))?
}

fn better_of(ways: &[Contender], fastest: usize) -> ExecutorResult {
    let mut medians: Vec<_> = ways.iter().map(|way| (way, median_of(&way.rounds))).collect();
    let p99 = |dags: &[DagResult]| dags[fastest].response_us.p99;
    medians.sort_by(|a, b| p99(&a.1).total_cmp(&p99(&b.1)));
    let (Contender { executor, yields, .. }, dags) = medians.remove(0);
    let other_way = medians.pop().map(|(_, dags)| dags);
    ExecutorResult { executor: *executor, yields: *yields, dags, other_way }
}

/// Each figure's own median over the rounds.
fn median_of(rounds: &[Vec<DagResult>]) -> Vec<DagResult> {
    let of_dag = |(dag, first): (usize, &DagResult)| {
        let median = |figure: fn(&DagResult) -> f64| {
            let mut values: Vec<_> = rounds.iter().map(|round| figure(&round[dag])).collect();
            values.sort_by(f64::total_cmp);
            values[values.len() / 2]
        };
        DagResult {
            missed: median(|dag| dag.missed as f64) as u64,
            skipped: median(|dag| dag.skipped as f64) as u64,
            response_us: Response {
                p50: median(|dag| dag.response_us.p50),
                p99: median(|dag| dag.response_us.p99),
                max: median(|dag| dag.response_us.max),
            },
            ..first.clone()
        }
    };
    rounds[0].iter().enumerate().map(of_dag).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tokio_with(yields: bool, p99s: [f64; 3]) -> Contender {
        let round = |p99| {
            let response_us = Response { p50: 1.0, p99, max: 900.0 };
            vec![DagResult { name: "a".into(), released: 9, missed: 0, skipped: 0, response_us }]
        };
        Contender { executor: Executor::Tokio, yields, rounds: p99s.map(round).into() }
    }

    #[test]
    fn the_way_with_the_lower_median_counts() {
        let ways = [tokio_with(true, [10.0, 50.0, 60.0]), tokio_with(false, [800.0, 20.0, 30.0])];
        let result = better_of(&ways, 0);
        assert_eq!((result.yields, result.dags[0].response_us.p99), (false, 30.0));
        assert_eq!(result.other_way.unwrap()[0].response_us.p99, 50.0);
    }
}
