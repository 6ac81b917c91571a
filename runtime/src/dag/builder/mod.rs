//! Describing a DAG.

mod planning;
mod reminder;
mod stages;
mod timing;

use super::error::Problem;
use super::graph::Graph;
use super::seat::Seat;
use super::settings::Settings;
use super::stage::Body;
use super::{DagError, DagHandle, Job, Registry, StatefulFn, ThisJob};
use crate::fault;
use crate::monitor::Hook;
use crate::monitor::{Activity, Cause, Failure};
use futures::future::BoxFuture;
use reminder::Reminder;
use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

/// A DAG or periodic task that is being described. Get one from
/// [`Handle::dag`](crate::Handle::dag).
///
/// Set its timing, add its stages, and [`spawn`](Self::spawn) it. Each stage runs once for each
/// job, after the stages that it takes as [inputs](super::Inputs).
///
/// | | Plain | With state | Fallible | Both |
/// |---|---|---|---|---|
/// | From the [`Job`] | [`source`](Self::source) | [`source_with`](Self::source_with) | [`try_source`](Self::try_source) | [`try_source_with`](Self::try_source_with) |
/// | From other stages | [`stage`](Self::stage) | [`stage_with`](Self::stage_with) | [`try_stage`](Self::try_stage) | [`try_stage_with`](Self::try_stage_with) |
///
/// A DAG is released once each [`period`](Self::period), unless it has a [`trigger`](Self::trigger).
/// State that is not `Send`, or calls that block, go in a [`thread_stage`](Self::thread_stage).
///
/// ```
/// # use std::time::Duration;
/// # let runtime = redag::Runtime::builder().build()?;
/// let mut dag = runtime.dag("perception").period(Duration::from_millis(20)).max_active(2);
/// let scan = dag.source("scan", async |_job| vec![4.0, 2.5, 7.0]);
/// let nearest = dag.stage("nearest", &scan, async |scan| scan.iter().copied().fold(99.0, f32::min));
/// let count = dag.stage("count", &scan, async |scan| scan.len());
/// dag.stage_with("track", Vec::new(), (&nearest, &count), async |history, (nearest, count)| {
///     history.push((*nearest, *count));
/// });
/// let perception = dag.spawn()?;
///
/// perception.stop();
/// runtime.block_on(perception.join())?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use = "a DAG does nothing until it is spawned"]
pub struct DagBuilder {
    pub(super) registry: Arc<Registry>,
    pub(super) name: Arc<str>,
    pub(super) settings: Settings,
    pub(super) graph: Graph,
    /// What makes each stage's task.
    pub(super) stages: Vec<StagePlan>,
    pub(super) alert_hook: Option<Hook>,
    pub(super) reminder: Reminder,
    stage_names: HashSet<String>,
    /// The first mistake, kept for `spawn` to report.
    problem: Option<Problem>,
}

pub(super) type StagePlan = Box<dyn FnOnce(Seat) -> BoxFuture<'static, ()> + Send>;

/// Starting.
impl DagBuilder {
    pub(crate) fn new(registry: Arc<Registry>, name: &str) -> Self {
        let name = Arc::<str>::from(name);
        let (settings, graph, stages, alert_hook, stage_names, problem) = Default::default();
        Self {
            registry,
            reminder: Reminder::new(name.clone()),
            name,
            settings,
            graph,
            stages,
            alert_hook,
            stage_names,
            problem,
        }
    }

    /// Starts the DAG, with its first release due at once unless an offset or a start says
    /// otherwise. It runs until it is stopped or the runtime shuts down, also if the handle is
    /// dropped.
    ///
    /// # Errors
    ///
    /// If the DAG has no period or no stage, a setting that is out of range or does not apply to it,
    /// a port from another DAG, two stages of one name, two triggers, two hooks on one stage or a
    /// plain stage whose `Result` no stage reads, or if the runtime has shut down or does not
    /// [admit](crate::Builder::admission) it.
    pub fn spawn(self) -> Result<DagHandle, DagError> {
        Ok(self.registry.clone().spawn_together(vec![self])?.remove(0))
    }

    /// Starts it as a periodic task: a DAG whose one stage is `body`. This is
    /// [`Handle::spawn_periodic`](crate::Handle::spawn_periodic) with a name and settings.
    ///
    /// # Errors
    ///
    /// As for [`spawn`](Self::spawn).
    pub fn spawn_periodic<F, Fut>(self, body: F) -> Result<DagHandle, DagError>
    where
        F: FnMut(Job) -> Fut + Send + 'static,
        Fut: Future<Output = ()> + Send + 'static,
    {
        self.with_task(body).spawn()
    }

    /// Starts it as a periodic task that keeps `state` between jobs. For `?` or a stop hook, add
    /// the one stage with [`try_source_with`](Self::try_source_with) instead.
    ///
    /// ```
    /// # use std::time::Duration;
    /// # let runtime = redag::Runtime::builder().build()?;
    /// let heartbeat = runtime
    ///     .dag("heartbeat")
    ///     .period(Duration::from_millis(100))
    ///     .deadline(Duration::from_millis(5))
    ///     .offset(Duration::from_millis(50))
    ///     .spawn_periodic_with(0_u64, async |beats, _job| *beats += 1)?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`spawn`](Self::spawn).
    pub fn spawn_periodic_with<S: Send + 'static>(
        self,
        state: S,
        body: impl StatefulFn<S, Job, ()>,
    ) -> Result<DagHandle, DagError> {
        self.with_stateful_task(state, body).spawn()
    }

    /// Its graph so far, in Graphviz's DOT language.
    pub fn to_dot(&self) -> String {
        self.reminder.clear();
        self.graph.to_dot(&self.name, self.settings.trigger)
    }

    pub(crate) fn with_stateful_task<S: Send + 'static>(
        mut self,
        state: S,
        body: impl StatefulFn<S, Job, ()>,
    ) -> Self {
        self.source_with("", state, body);
        self
    }

    pub(crate) fn with_task<F, Fut>(mut self, body: F) -> Self
    where
        F: FnMut(Job) -> Fut + Send + 'static,
        Fut: Future<Output = ()> + Send + 'static,
    {
        self.add("", body, ThisJob, Body { call: |body: &mut F, job| body(job), judge: Ok });
        self
    }

    /// For a DAG that is known to be valid: after shutdown, or if it is not admitted, it gives a
    /// handle that has ended.
    pub(crate) fn spawn_or_end(self) -> DagHandle {
        let registry = self.registry.clone();
        let (name, settings) = (self.name.clone(), self.settings);
        self.spawn().unwrap_or_else(|error| {
            let refusal = (!error.is_shut_down()).then(|| {
                fault::report(log::Level::Error, &error);
                Failure {
                    stage: name.clone(),
                    during: Activity::Building,
                    cause: Cause::Error(Arc::new(error)),
                }
            });
            registry.never_started(name, settings, refusal)
        })
    }

    pub(super) fn check(&self, registry: &Registry) -> Result<(), DagError> {
        let no_alert_thread = || {
            let started = self.alert_hook.as_ref().map(|_| registry.background.alerts.warm_up());
            Some(Problem::NoAlertThread(started?.err()?.to_string()))
        };
        let lost_errors = || Some(Problem::UnreadResult(self.graph.unread_result()?.to_string()));
        let problem = (self.problem.clone())
            .or((!std::ptr::eq(&*self.registry, registry)).then_some(Problem::OtherRuntime))
            .or(self.stages.is_empty().then_some(Problem::Empty))
            .or(self.settings.problem())
            .or_else(lost_errors)
            .or_else(no_alert_thread);
        problem.map_or(Ok(()), |problem| Err(DagError { dag: self.name.to_string(), problem }))
    }
}

impl fmt::Debug for DagBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let stages: Vec<_> = self.graph.stages.iter().map(|stage| &stage.name).collect();
        f.debug_struct("DagBuilder")
            .field("name", &self.name)
            .field("settings", &self.settings)
            .field("stages", &stages)
            .finish_non_exhaustive()
    }
}
