//! Runs each point of a sweep, for real where the machine has the cores, and otherwise simulated.

use super::results::{Outcome, Point, Sweep};
use super::{Axis, Figure, caps};
use crate::comparison::{Comparison, ExecutorResult, compare};
use crate::executors::Executor;
use crate::os::cores;
use crate::rounds::{Refusal, ways};
use crate::simulation::simulate;
use crate::workload::Workload;
use anyhow::{Result, ensure};
use serde::{Serialize, Serializer};
use std::sync::Arc;
use std::time::Duration;

#[derive(Clone, Debug, Serialize)]
pub struct Plan {
    #[serde(rename = "workload")]
    pub name: String,
    #[serde(flatten, serialize_with = "outline")]
    pub workload: Workload,
    #[serde(skip)]
    pub axis: Axis,
    #[serde(skip)]
    pub executors: Vec<Executor>,
    #[serde(rename = "seconds", serialize_with = "seconds")]
    pub window: Duration,
    pub rounds: u32,
    #[serde(skip)]
    pub simulates_all: bool,
}

impl Plan {
    /// How many runs take real time, if the machine allows every executor.
    pub fn measured_runs(&self) -> u32 {
        let runs_of = |(workload, _): &(Workload, _)| {
            let ways = ways(&self.executors, workload.has_checkpoints()).len();
            if self.simulates(workload) { 0 } else { ways as u32 * self.rounds }
        };
        self.axis.variants(&self.workload).iter().map(runs_of).sum()
    }

    pub fn run(self) -> Result<Sweep> {
        let variants = self.axis.variants(&self.workload);
        ensure!(
            self.executors.iter().any(can_be_simulated)
                || !variants.iter().any(|(workload, _)| self.simulates(workload)),
            "only redag, redag-nice and redag-realtime can be simulated, as --simulate or more \
             workers than this machine's {} cores ask; add one to --executors",
            cores()
        );
        let mut points = Vec::new();
        for (workload, settings) in variants {
            let (simulated, workload) = (self.simulates(&workload), Arc::new(workload));
            let Comparison { executors, refused, .. } = match simulated {
                true => self.simulate(&workload)?,
                false => {
                    compare(workload.clone(), &self.executors, self.window, self.rounds, false)?
                }
            };
            for (place, setting) in settings.into_iter().enumerate() {
                let executors =
                    executors.iter().map(|one| outcome(one, &workload, place)).collect();
                points.push(Point { setting, simulated, executors, refused: refused.clone() });
            }
        }
        let mut sweep = Sweep { plan: self, points, asymmetry: Vec::new() };
        sweep.asymmetry = caps::asymmetry(&sweep);
        Ok(sweep)
    }

    fn simulates(&self, workload: &Workload) -> bool {
        self.simulates_all || workload.workers > cores()
    }

    fn simulate(&self, workload: &Arc<Workload>) -> Result<Comparison> {
        let (ours, others): (Vec<_>, _) =
            self.executors.iter().copied().partition(can_be_simulated);
        let run = |executor| simulate(workload.clone(), executor, self.window, false);
        let refusal = |executor| Refusal { executor, reason: "it cannot be simulated".to_owned() };
        Ok(Comparison {
            executors: ours.into_iter().map(run).collect::<Result<_>>()?,
            refused: others.into_iter().map(refusal).collect(),
            fastest: workload.fastest(),
        })
    }
}

fn can_be_simulated(executor: &Executor) -> bool {
    executor.simulated_mode().is_some()
}

/// Where the run was judged by other deadlines, the one at `place` counts.
fn outcome(result: &ExecutorResult, workload: &Workload, place: usize) -> Outcome {
    let mut dags = result.dags.clone();
    for dag in &mut dags {
        let others = std::mem::take(&mut dag.missed_other_deadlines);
        dag.missed = others.get(place).copied().unwrap_or(dag.missed);
    }
    Outcome {
        executor: result.executor,
        yields: result.yields,
        figures: Figure::ALL.map(|figure| (figure, figure.of(&dags, workload))).into(),
        dags,
        fastest_responses: result.detail.responses[workload.fastest()].clone(),
    }
}

fn outline<S: Serializer>(workload: &Workload, serializer: S) -> Result<S::Ok, S::Error> {
    let outline = serde_json::json!({
        "checkpoints": workload.has_checkpoints(),
        "fastest": workload.dags[workload.fastest()].name,
        "slowest": workload.dags[workload.slowest()].name,
    });
    outline.serialize(serializer)
}

fn seconds<S: Serializer>(window: &Duration, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_f64(window.as_secs_f64())
}
