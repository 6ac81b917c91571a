//! A set of DAGs and the workers that they share, as plain data.

use super::Cost;
use crate::scheduler::Priority;
use std::sync::Arc;
use std::time::Duration;

/// What is analysed. Get one from [`Handle::describe`](crate::Handle::describe), and change it to ask
/// "what if".
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct System {
    /// How many workers there are, each with a CPU of its own.
    pub workers: usize,
    /// How they are preempted.
    pub preempting: Preempting,
    /// The most that it costs to start or resume a stage.
    pub overhead: Duration,
    /// The longest stretch of the tasks below every DAG, if there are any.
    pub task_stretch: Option<Duration>,
    /// The DAGs.
    pub dags: Vec<DagModel>,
    /// What is known to be outside the model.
    pub gaps: Vec<Gap>,
}

/// How urgent work gets a worker, in a [`System`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Preempting {
    /// As with [`Preemption::AwaitPoints`](crate::Preemption::AwaitPoints).
    AtAwaits,
    /// As with [`Preemption::Realtime`](crate::Preemption::Realtime), with a lane for each priority.
    Immediately,
}

/// One DAG in a [`System`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct DagModel {
    /// Its name.
    pub name: Arc<str>,
    /// The least time between two releases.
    pub period: Duration,
    /// Its deadline. Only a bound within the period can be found.
    pub deadline: Duration,
    /// Its priority.
    pub priority: Priority,
    /// The most by which a release comes, or is noticed, after its nominal time.
    pub jitter: Duration,
    /// Its cap.
    pub max_active: Option<usize>,
    /// Whether it goes on working on later releases while a job is late, through a trigger or
    /// [`max_in_flight`](crate::DagBuilder::max_in_flight).
    pub can_overlap: bool,
    /// Its stages, each after its predecessors.
    pub stages: Vec<StageModel>,
}

/// One stage in a [`DagModel`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct StageModel {
    /// Its name, as `dag/stage`.
    pub name: Arc<str>,
    /// `None` if it is not known.
    pub cost: Option<Cost>,
    /// Whether that comes from a measurement.
    pub is_measured: bool,
    /// Its predecessors' places among the DAG's stages.
    pub after: Vec<usize>,
}

/// Something that the model leaves out.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Gap {
    /// No DAG of this priority or lower is covered.
    pub from: Priority,
    /// Nor is any other, where preemption is at await points.
    pub may_block: bool,
    /// Why, and what to do about it.
    pub reason: String,
}

impl System {
    /// A system with no DAGs yet, and no overhead.
    pub fn new(workers: usize, preempting: Preempting) -> Self {
        let (overhead, task_stretch, dags, gaps) = Default::default();
        Self { workers, preempting, overhead, task_stretch, dags, gaps }
    }
}

impl DagModel {
    /// A DAG with no stages yet, whose deadline and priority come from its period.
    pub fn new(name: &str, period: Duration) -> Self {
        let (priority, (jitter, max_active, can_overlap, stages)) =
            (Priority::from_period(period), Default::default());
        Self {
            name: name.into(),
            period,
            deadline: period,
            priority,
            jitter,
            max_active,
            can_overlap,
            stages,
        }
    }

    /// Adds a stage that runs `after` those places, and returns its own.
    pub fn stage(&mut self, name: &str, cost: Cost, after: &[usize]) -> usize {
        let name = format!("{}/{name}", self.name).into();
        self.stages.push(StageModel {
            name,
            cost: Some(cost),
            is_measured: false,
            after: after.into(),
        });
        self.stages.len() - 1
    }
}
