//! What a sweep found.

use super::caps::Asymmetry;
use super::{Figure, Plan, Setting};
use crate::executors::Executor;
use crate::recorder::DagResult;
use crate::rounds::Refusal;
use itertools::Itertools;
use serde::Serialize;
use std::collections::BTreeMap;

#[derive(Debug, Serialize)]
pub struct Sweep {
    #[serde(flatten)]
    pub plan: Plan,
    pub points: Vec<Point>,
    /// For each executor in a sweep of caps.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub asymmetry: Vec<Asymmetry>,
}

#[derive(Debug, Serialize)]
pub struct Point {
    pub setting: Setting,
    pub simulated: bool,
    pub executors: Vec<Outcome>,
    pub refused: Vec<Refusal>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Outcome {
    pub executor: Executor,
    pub yields: bool,
    #[serde(flatten)]
    pub figures: BTreeMap<Figure, f64>,
    pub dags: Vec<DagResult>,
    /// How many of the fastest DAG's responses, in all rounds, took each number of nanoseconds.
    #[serde(skip)]
    pub fastest_responses: BTreeMap<u64, u64>,
}

impl Sweep {
    pub fn outcomes(&self) -> impl Iterator<Item = (&Point, &Outcome)> {
        self.points.iter().flat_map(|point| point.executors.iter().map(move |one| (point, one)))
    }

    /// Those that ran at any point.
    pub fn executors(&self) -> impl Iterator<Item = Executor> {
        self.outcomes().map(|(_, outcome)| outcome.executor).sorted().dedup()
    }
}

impl Point {
    pub fn figure(&self, executor: Executor, figure: Figure) -> Option<f64> {
        Some(self.executors.iter().find(|outcome| outcome.executor == executor)?.figures[&figure])
    }

    /// The peers' values, lowest first.
    pub fn peers_by(&self, figure: Figure) -> impl Iterator<Item = (Executor, f64)> {
        let peers = self.executors.iter().filter(|outcome| outcome.executor.is_peer());
        peers
            .map(|peer| (peer.executor, peer.figures[&figure]))
            .sorted_by(|a, b| a.1.total_cmp(&b.1))
    }

    pub fn method(&self) -> &'static str {
        if self.simulated { "simulated" } else { "measured" }
    }
}
