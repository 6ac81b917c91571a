//! Which sweeps make up the paper's experiments, and how each is run.

use super::Options;
use super::busy::Busy;
use crate::executors::Executor::{self, *};
use crate::os::cores;
use crate::sweep::{self, Axis, Plan, Sweep, axis};
use crate::trial::DRAIN;
use crate::workload::Workload;
use anyhow::Result;
use clap::ValueEnum;
use itertools::Itertools;
use serde::Serialize;
use std::time::Duration;

const MODES: [Executor; 3] = [Redag, RedagNice, RedagRealtime];
const RCLCPP: [Executor; 4] = [RclcppSingle, RclcppMulti, RclcppEvents, RclcppFifo];

/// As the other workloads have.
const CHECKPOINT: Duration = Duration::from_micros(50);

/// What a run takes beyond its window, if no DAG starves.
const SETUP: Duration = Duration::from_millis(300);

/// Time to spare for a busy process, in which the rclcpp peer may have to be built.
const SPARE: Duration = Duration::from_secs(600);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Experiment {
    /// Miss rates, response times and their CDF, on three-rates, control and overload
    Responses,
    /// Asymmetric against symmetric caps, on paper-caps
    Caps,
    /// From 2 to 10 workers, on paper-caps
    Workers,
    /// From 0.5 to 1.5 of capacity, on three-rates
    Load,
    /// Deadlines scaled from 0.8 to 1.2, on three-rates
    Deadlines,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Condition {
    /// With nothing else started
    Quiet,
    /// Beside one busy process
    Busy,
}

/// One experiment on one workload in one condition.
#[derive(Debug)]
pub struct Part {
    pub experiment: Experiment,
    pub condition: Condition,
    /// With checkpoints, and with stages that never await.
    pub plans: [Plan; 2],
}

/// The quiet ones come first, since they matter most.
pub fn parts(options: &Options) -> Result<Vec<Part>> {
    let mut parts = Vec::new();
    for &condition in options.conditions.iter().sorted().dedup() {
        for &experiment in options.only.iter().sorted().dedup() {
            let names: &[_] = match experiment {
                Experiment::Responses => &["three-rates", "control", "overload"],
                Experiment::Caps | Experiment::Workers => &["paper-caps"],
                Experiment::Load | Experiment::Deadlines => &["three-rates"],
            };
            for name in names {
                parts.push(Part::new(experiment, condition, name, options)?);
            }
        }
    }
    // A busy process makes no difference to a simulation.
    parts.retain(|part| part.condition == Condition::Quiet || part.measured_runs() > 0);
    Ok(parts)
}

impl Part {
    fn new(
        experiment: Experiment,
        condition: Condition,
        name: &str,
        options: &Options,
    ) -> Result<Self> {
        let workload = Workload::built_in(name)?;
        let is_quiet = condition == Condition::Quiet;
        let axis = match experiment {
            Experiment::Responses => Axis::AsWritten,
            Experiment::Caps => Axis::Caps {
                dags: sweep::capped_dags(&workload, Vec::new())?,
                caps: (1..=workload.workers + 1).collect(),
            },
            Experiment::Workers => {
                let all = [workload.workers].into_iter().chain(axis::WORKERS);
                Axis::Workers(all.filter(|&count| is_quiet || count <= cores()).collect())
            }
            Experiment::Load => Axis::Load(axis::LOADS.into()),
            Experiment::Deadlines => Axis::Deadlines(axis::DEADLINE_SCALES.into()),
        };
        let is_brief = !is_quiet || matches!(experiment, Experiment::Caps | Experiment::Workers);
        let is_headline = is_quiet && experiment == Experiment::Responses;
        let plan = |checkpoint, executors: Vec<Executor>| {
            let mut workload = workload.clone();
            workload.set_checkpoints(checkpoint);
            // Caps are held against each other, and not against a peer.
            let is_wanted = |one: &Executor| experiment != Experiment::Caps || !one.is_peer();
            Plan {
                name: name.to_owned(),
                workload,
                axis: axis.clone(),
                executors: executors.into_iter().filter(is_wanted).sorted().dedup().collect(),
                window: if is_brief { options.seconds / 2 } else { options.seconds },
                rounds: if is_headline { options.rounds } else { 1 },
                simulates_all: options.simulate,
            }
        };
        let added = options.executors.iter().copied().filter(|one| !one.is_rclcpp());
        let plans = [
            plan(Some(CHECKPOINT), added.clone().chain([Redag]).collect()),
            plan(None, added.chain(MODES).chain(RCLCPP).collect()),
        ];
        Ok(Self { experiment, condition, plans })
    }

    pub fn measured_runs(&self) -> u32 {
        self.plans.iter().map(Plan::measured_runs).sum()
    }

    /// If no DAG starves.
    pub fn length(&self) -> Duration {
        (self.plans[0].window + SETUP) * self.measured_runs()
    }

    pub fn run(&self) -> Result<[Sweep; 2]> {
        let measure = || {
            let [with_checkpoints, never_awaiting] = self.plans.clone();
            let (mut with_checkpoints, never_awaiting) =
                (with_checkpoints.run()?, never_awaiting.run()?);
            share_rclcpp(&never_awaiting, &mut with_checkpoints);
            Ok([with_checkpoints, never_awaiting])
        };
        let longest = self.length() + DRAIN * self.measured_runs() + SPARE;
        match self.condition {
            Condition::Quiet => measure(),
            Condition::Busy => Busy::beside(self.plans[0].workload.workers, longest, measure),
        }
    }
}

/// A callback cannot yield, so checkpoints would not change its run.
fn share_rclcpp(from: &Sweep, to: &mut Sweep) {
    for (from, to) in from.points.iter().zip(&mut to.points) {
        to.executors.extend(from.executors.iter().filter(|it| it.executor.is_rclcpp()).cloned());
        to.refused.extend(from.refused.iter().filter(|it| it.executor.is_rclcpp()).cloned());
    }
}

impl Condition {
    pub fn description(self) -> &'static str {
        match self {
            Self::Quiet => "quiet",
            Self::Busy => "beside one busy process",
        }
    }
}

impl std::fmt::Display for Part {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "{:?} on {} ({})",
            self.experiment,
            self.plans[0].name,
            self.condition.description()
        )
    }
}
