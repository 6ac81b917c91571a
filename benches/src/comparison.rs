//! Runs a workload on several executors, and counts each peer's better way.

use crate::executors::{Executor, rclcpp::Rclcpp};
use crate::recorder::DagResult;
use crate::rounds::{Refusal, Way, take_turns, ways};
use crate::trial::{Detail, Trial};
use crate::work::Speed;
use crate::workload::Workload;
use anyhow::Result;
use serde::Serialize;
use std::collections::BTreeMap;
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
    /// Of all rounds together.
    #[serde(skip)]
    pub detail: Detail,
}

pub fn compare(
    workload: Arc<Workload>,
    executors: &[Executor],
    window: Duration,
    rounds: u32,
    is_traced: bool,
) -> Result<Comparison> {
    let needs_rclcpp = executors.iter().any(|executor| executor.is_rclcpp());
    let rclcpp = needs_rclcpp.then(Rclcpp::prepare).transpose()?;
    let speed = Speed::calibrate();
    let mut details = BTreeMap::new();
    let run = |executor: Executor, yields| {
        let trial = Trial::new(workload.clone(), speed, window, is_traced);
        match &rclcpp {
            Some(rclcpp) if executor.is_rclcpp() => rclcpp.run(executor, &trial)?,
            _ => executor.run(&trial, yields)?,
        }
        let results = trial.results();
        let mut detail = trial.detail();
        if let Some(earlier) = details.remove(&(executor, yields)) {
            detail.merge(earlier);
        }
        details.insert((executor, yields), detail);
        Ok(results)
    };
    let (mut ways, refused) =
        take_turns(&ways(executors, workload.has_checkpoints()), window, rounds, run)?;
    let fastest = workload.fastest();
    let by_executor = ways.chunk_by_mut(|a, b| a.executor == b.executor);
    let mut executors: Vec<_> = by_executor.map(|ways| better_of(ways, fastest)).collect();
    for result in &mut executors {
        result.detail = details.remove(&(result.executor, result.yields)).unwrap_or_default();
    }
    Ok(Comparison { executors, refused, fastest })
}

fn better_of(ways: &mut [Way<Vec<DagResult>>], fastest: usize) -> ExecutorResult {
    let p99 = |way: &Way<Vec<DagResult>>| way.result[fastest].response_us.p99;
    ways.sort_by(|a, b| p99(a).total_cmp(&p99(b)));
    let Way { executor, yields, ref result } = ways[0];
    let other_way = ways.get(1).map(|way| way.result.clone());
    ExecutorResult { executor, yields, dags: result.clone(), other_way, detail: Detail::default() }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::recorder::Response;

    fn tokio_with(yields: bool, p99: f64) -> Way<Vec<DagResult>> {
        let response_us = Response { p50: 1.0, p99, max: 900.0 };
        let dag = DagResult {
            name: "a".into(),
            released: 9,
            missed: 0,
            missed_other_deadlines: vec![],
            skipped: 0,
            response_us,
        };
        Way { executor: Executor::Tokio, yields, result: vec![dag] }
    }

    #[test]
    fn the_way_with_the_lower_p99_counts() {
        let result = better_of(&mut [tokio_with(true, 50.0), tokio_with(false, 30.0)], 0);
        assert_eq!((result.yields, result.dags[0].response_us.p99), (false, 30.0));
        assert_eq!(result.other_way.unwrap()[0].response_us.p99, 50.0);
    }
}
