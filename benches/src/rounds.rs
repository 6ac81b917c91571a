//! Runs executors in turn, round after round, and takes the medians.

use crate::executors::{Executor, rclcpp};
use anyhow::{Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::fmt::Display;
use std::time::Duration;

/// An executor, with one choice of whether it gives way at checkpoints.
#[derive(Debug, Serialize)]
pub struct Way<R, E = Executor> {
    pub executor: E,
    pub yields: bool,
    /// Each figure's own median over the rounds.
    #[serde(flatten)]
    pub result: R,
}

#[derive(Clone, Debug, Serialize)]
pub struct Refusal<E = Executor> {
    pub executor: E,
    pub reason: String,
}

pub type Results<R, E> = (Vec<Way<R, E>>, Vec<Refusal<E>>);

/// Each executor, and whether it yields. A peer runs both ways if the work `has_checkpoints`.
pub fn ways(executors: &[Executor], has_checkpoints: bool) -> Vec<(Executor, bool)> {
    let mut ways = Vec::new();
    for &executor in executors {
        // A callback cannot yield.
        let yields = has_checkpoints && !executor.is_rclcpp();
        ways.push((executor, yields));
        if yields && executor.is_peer() {
            ways.push((executor, false));
        }
    }
    ways
}

/// Calls `run` with each executor and its choice of yielding, in each round. Fails if the machine
/// allows none of them.
pub fn take_turns<R: Serialize + DeserializeOwned, E: Copy + PartialEq + Display>(
    ways: &[(E, bool)],
    window: Duration,
    rounds: u32,
    mut run: impl FnMut(E, bool) -> Result<R>,
) -> Result<Results<R, E>> {
    let mut ways: Vec<_> =
        ways.iter().map(|&(executor, yields)| (executor, yields, Vec::new())).collect();

    // Redrawn only between runs, since a ticking thread would disturb them.
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} runs of {prefix}: {msg}")?;
    let runs_in_round = ways.len();
    let progress = ProgressBar::new(u64::from(rounds) * runs_in_round as u64).with_style(style);
    progress.set_prefix(format!("{window:?}"));

    let mut refused: Vec<Refusal<E>> = Vec::new();
    let is_refused =
        |refused: &[Refusal<E>], executor| refused.iter().any(|r| r.executor == executor);
    for round in 0..rounds as usize {
        // Each round starts further down the list, so that no executor is always first or last.
        let (later, first) = ways.split_at_mut(round * runs_in_round / rounds as usize);
        for &mut (executor, yields, ref mut results) in first.iter_mut().chain(later) {
            progress.set_message(executor.to_string());
            if !is_refused(&refused, executor) {
                match run(executor, yields) {
                    Ok(result) => results.push(serde_json::to_value(result)?),
                    Err(error) if is_refusal(&error) => {
                        refused.push(Refusal { executor, reason: format!("{error:#}") });
                    }
                    Err(error) => return Err(error.context(format!("{executor} failed"))),
                }
            }
            progress.inc(1);
        }
    }
    progress.finish_and_clear();

    ways.retain(|&(executor, ..)| !is_refused(&refused, executor));
    ensure!(!ways.is_empty(), "{}", refused[0].reason);
    let medians = ways.iter().map(|&(executor, yields, ref results)| {
        Ok(Way {
            executor,
            yields,
            result: serde_json::from_value(median(results.iter().collect()))?,
        })
    });
    Ok((medians.collect::<Result<_>>()?, refused))
}

/// Whether the machine does not allow an executor. Any other failure spoils the comparison.
pub fn is_refusal(error: &anyhow::Error) -> bool {
    use redag::BuildError::{AlreadyTooNice, NiceRefused, RealtimeRefused};
    let is_denied = |error: &std::io::Error| error.kind() == std::io::ErrorKind::PermissionDenied;
    error.downcast_ref().is_some_and(is_denied)
        || error.is::<rclcpp::Unavailable>()
        || matches!(
            error.downcast_ref(),
            Some(RealtimeRefused { .. } | NiceRefused(_) | AlreadyTooNice(_))
        )
}

/// Each number's own median, among the rounds that have it.
fn median(mut rounds: Vec<&Value>) -> Value {
    rounds.retain(|round| !round.is_null());
    match rounds.first() {
        None => Value::Null,
        Some(Value::Object(fields)) => {
            let of = |key| median(rounds.iter().map(|round| &round[key]).collect());
            fields.keys().map(|key| (key, of(key))).collect()
        }
        Some(Value::Array(items)) => (0..items.len())
            .map(|at| median(rounds.iter().map(|round| &round[at]).collect()))
            .collect(),
        Some(_) => {
            let number = |value: &Value| value.as_f64().unwrap_or_default();
            rounds.sort_by(|a, b| number(a).total_cmp(&number(b)));
            rounds[rounds.len() / 2].clone()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn each_figure_has_its_own_median() {
        let rounds = [
            json!([{ "name": "a", "missed": 9, "us": { "p99": 1.5 }, "w": null }]),
            json!([{ "name": "a", "missed": 0, "us": { "p99": 2.5 }, "w": null }]),
            json!([{ "name": "a", "missed": 4, "us": { "p99": 800.0 }, "w": 3.0 }]),
        ];
        let expected = json!([{ "name": "a", "missed": 4, "us": { "p99": 2.5 }, "w": 3.0 }]);
        assert_eq!(median(rounds.iter().collect()), expected);
    }
}
