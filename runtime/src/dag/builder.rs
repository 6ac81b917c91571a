//! Describing a DAG.

use super::error::Problem;
use super::inputs::Wiring;
use super::progress::StageId;
use super::settings::{Settings, nonzero_period};
use super::stage::{Body, Seat, Stage};
use super::{
    DagError, DagHandle, Inputs, Job, OnFailure, Port, Registry, StageError, StageFn, StatefulFn,
    StatefulPort, Step, ThisJob,
};
use crate::scheduler::Priority;
use crate::shim::Mutex;
use futures::future::BoxFuture;
use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// A DAG or periodic task that is being described. Get one from
/// [`Handle::dag`](crate::Handle::dag).
///
/// Set its timing, add its stages, and [`spawn`](Self::spawn) it. Each stage runs once for each
/// job, after the stages that it takes as [`Inputs`].
///
/// | | Plain | With state | Fallible | Both |
/// |---|---|---|---|---|
/// | From the [`Job`] | [`source`](Self::source) | [`source_with`](Self::source_with) | [`try_source`](Self::try_source) | [`try_source_with`](Self::try_source_with) |
/// | From other stages | [`stage`](Self::stage) | [`stage_with`](Self::stage_with) | [`try_stage`](Self::try_stage) | [`try_stage_with`](Self::try_stage_with) |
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
    pub(super) stages: Vec<StagePlan>,
    stage_names: HashSet<String>,
    /// The first mistake, kept for `spawn` to report.
    problem: Option<Problem>,
}

pub(super) struct StagePlan {
    pub(super) name: Arc<str>,
    pub(super) predecessors: Vec<StageId>,
    pub(super) into_future: Box<dyn FnOnce(Seat) -> BoxFuture<'static, ()> + Send>,
}

/// Timing and policy.
impl DagBuilder {
    pub(crate) fn new(registry: Arc<Registry>, name: &str) -> Self {
        let (settings, stages, stage_names, problem) = Default::default();
        Self { registry, name: name.into(), settings, stages, stage_names, problem }
    }

    /// The time between releases, which must be set. It is also the default deadline and priority.
    ///
    /// # Panics
    ///
    /// If `period` is zero.
    #[track_caller]
    pub fn period(mut self, period: Duration) -> Self {
        self.settings.period = nonzero_period(period);
        self
    }

    /// How soon after its release a job must finish to be on time. A late job is counted, and
    /// still runs to its end.
    pub fn deadline(mut self, deadline: Duration) -> Self {
        self.settings.deadline = Some(deadline);
        self
    }

    /// A priority other than the one that the period gives.
    pub fn priority(mut self, priority: Priority) -> Self {
        self.settings.priority = Some(priority);
        self
    }

    /// The moment that releases count from, instead of that of spawning. Use it to start in phase
    /// with something else. If it has passed, the releases that are overdue count as skipped.
    pub fn start_at(mut self, start: Instant) -> Self {
        self.settings.start_at = Some(start);
        self
    }

    /// The time from the start to the first release.
    pub fn offset(mut self, offset: Duration) -> Self {
        self.settings.offset = offset;
        self
    }

    /// The most stages that may be started and unfinished at once. There is no cap by default.
    ///
    /// A stage keeps its permit across awaits, and holds no worker while it waits for one. Stop
    /// hooks, and tasks that a stage spawns, take no permit.
    pub fn max_active(mut self, stages: usize) -> Self {
        self.settings.max_active = stages;
        self
    }

    /// Whether the DAG goes on, as it does by default, or stops after a stage fails.
    pub fn on_failure(mut self, on_failure: OnFailure) -> Self {
        self.settings.on_failure = on_failure;
        self
    }

    /// How long a stop waits for the job in flight, and then for each stop hook, before it cancels
    /// them. The default is one second.
    pub fn stop_timeout(mut self, limit: Duration) -> Self {
        self.settings.stop_timeout = limit;
        self
    }
}

/// Stages.
impl DagBuilder {
    /// Adds a stage that starts at each release.
    pub fn source<O>(&mut self, name: &str, body: impl StageFn<Job, O>) -> Port<O>
    where
        O: Send + Sync + 'static,
    {
        self.stage(name, ThisJob, body)
    }

    /// Adds a [source](Self::source) that keeps `state` between jobs.
    pub fn source_with<S: Send + 'static, O: Send + Sync + 'static>(
        &mut self,
        name: &str,
        state: S,
        body: impl StatefulFn<S, Job, O>,
    ) -> StatefulPort<O, S> {
        self.stage_with(name, state, ThisJob, body)
    }

    /// Adds a [source](Self::source) that can fail or [`Skip`](crate::Skip) a job.
    pub fn try_source<O: Send + Sync + 'static>(
        &mut self,
        name: &str,
        body: impl StageFn<Job, Result<O, StageError>>,
    ) -> Port<O> {
        self.try_stage(name, ThisJob, body)
    }

    /// Adds a [fallible source](Self::try_source) that keeps `state` between jobs.
    pub fn try_source_with<S: Send + 'static, O: Send + Sync + 'static>(
        &mut self,
        name: &str,
        state: S,
        body: impl StatefulFn<S, Job, Result<O, StageError>>,
    ) -> StatefulPort<O, S> {
        self.try_stage_with(name, state, ThisJob, body)
    }

    /// Adds a stage that runs after its `inputs`, on their values for the same job.
    ///
    /// Whatever it returns is its value, a `Result` or an `Option` too. To use `?`, or to have an
    /// error reported, use [`try_stage`](Self::try_stage).
    pub fn stage<I: Inputs, O: Send + Sync + 'static>(
        &mut self,
        name: &str,
        inputs: I,
        body: impl StageFn<I::Value, O>,
    ) -> Port<O> {
        self.add(name, (), inputs, Body { call: stateless(body), judge: Ok }).port
    }

    /// Adds a [stage](Self::stage) that keeps `state` between jobs, and gets it as `&mut`.
    pub fn stage_with<S: Send + 'static, I: Inputs, O: Send + Sync + 'static>(
        &mut self,
        name: &str,
        state: S,
        inputs: I,
        body: impl StatefulFn<S, I::Value, O>,
    ) -> StatefulPort<O, S> {
        self.add(name, state, inputs, Body { call: body, judge: Ok })
    }

    /// Adds a [stage](Self::stage) that can use `?`.
    ///
    /// An error fails the job and is reported with the stage's name, except for
    /// [`Skip`](crate::Skip), which only means that there is nothing to pass on. Either way its
    /// successors skip the job, unless they take this input as [optional](Port::optional).
    pub fn try_stage<I: Inputs, O: Send + Sync + 'static>(
        &mut self,
        name: &str,
        inputs: I,
        body: impl StageFn<I::Value, Result<O, StageError>>,
    ) -> Port<O> {
        self.add(name, (), inputs, Body { call: stateless(body), judge: |result| result }).port
    }

    /// Adds a [fallible stage](Self::try_stage) that keeps `state` between jobs.
    pub fn try_stage_with<S: Send + 'static, I: Inputs, O: Send + Sync + 'static>(
        &mut self,
        name: &str,
        state: S,
        inputs: I,
        body: impl StatefulFn<S, I::Value, Result<O, StageError>>,
    ) -> StatefulPort<O, S> {
        self.add(name, state, inputs, Body { call: body, judge: |result| result })
    }

    /// Gives a stage a hook that receives its state once the DAG has started and then ends, whether
    /// by a stop, an abort, a failure or the runtime's shutdown.
    ///
    /// The hook runs once, at the DAG's priority, as soon as the last job has finished or been
    /// cancelled, even if another stage is stuck. It is cancelled after the
    /// [`stop_timeout`](Self::stop_timeout), and shutdown raises its priority if it is slow to end.
    /// Nothing runs it if the process is killed, or exits without dropping the runtime.
    ///
    /// ```
    /// # use std::time::Duration;
    /// # struct Motor;
    /// # impl Motor { fn set(&mut self, _: f64) {} }
    /// # let runtime = redag::Runtime::builder().build()?;
    /// let mut dag = runtime.dag("drive").period(Duration::from_millis(2));
    /// let motor = dag.source_with("motor", Motor, async |motor, _job| motor.set(0.4));
    /// dag.on_stop(&motor, async |mut motor| motor.set(0.0));
    /// dag.spawn()?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn on_stop<T, S, Fut>(
        &mut self,
        stage: &StatefulPort<T, S>,
        hook: impl FnOnce(S) -> Fut + Send + 'static,
    ) where
        Fut: Future<Output = ()> + Send + 'static,
    {
        if let Err(problem) = stage.check_is_in(&self.name) {
            return self.note(problem);
        }
        let earlier = stage.hook.lock().replace(Box::new(|state| Box::pin(hook(state))));
        if earlier.is_some() {
            self.note(Problem::SecondStopHook(stage.name.to_string()));
        }
    }

    fn add<S, I, O, F, R>(
        &mut self,
        name: &str,
        state: S,
        inputs: I,
        body: Body<F, R, O>,
    ) -> StatefulPort<O, S>
    where
        S: Send + 'static,
        I: Inputs,
        O: Send + Sync + 'static,
        F: for<'a> Step<'a, S, I::Value, R> + Clone + Send + Sync + 'static,
        R: 'static,
    {
        let mut wiring = Wiring { dag: &self.name, predecessors: Vec::new(), problem: None };
        let read = inputs.connect(&mut wiring);
        let Wiring { predecessors, problem, .. } = wiring;
        problem.into_iter().for_each(|problem| self.note(problem));
        if !self.stage_names.insert(name.to_owned()) {
            self.note(Problem::DuplicateStage(name.to_owned()));
        }
        let dag = self.name.clone();
        let name = if name.is_empty() { dag.clone() } else { format!("{dag}/{name}").into() };
        let (edges, hook) = (Arc::new(Mutex::new(Vec::new())), Arc::new(Mutex::new(None)));
        let port = Port { dag, stage: self.stages.len(), name: name.clone(), edges: edges.clone() };
        let port = StatefulPort { port, hook: hook.clone() };
        let into_future = Box::new(move |seat| -> BoxFuture<'static, ()> {
            let (edges, hook) = (std::mem::take(&mut *edges.lock()), hook.lock().take());
            Box::pin(Stage { seat, state, read, body, edges, hook }.run())
        });
        self.stages.push(StagePlan { name, predecessors, into_future });
        port
    }

    fn note(&mut self, problem: Problem) {
        self.problem.get_or_insert(problem);
    }
}

/// Starting.
impl DagBuilder {
    /// Starts the DAG, with its first release due at once unless an offset or a start says
    /// otherwise. It runs until it is stopped or the runtime shuts down, also if the handle is
    /// dropped.
    ///
    /// # Errors
    ///
    /// If the DAG has no period or no stage, a zero deadline or `max_active`, a port from another
    /// DAG, two stages of one name or two hooks on one stage, or if the runtime has shut down.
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

    /// For a DAG that is known to be valid: after shutdown it gives a handle that has ended.
    pub(crate) fn spawn_or_end(self) -> DagHandle {
        let registry = self.registry.clone();
        let (name, settings) = (self.name.clone(), self.settings);
        self.spawn().unwrap_or_else(|_| registry.never_started(name, settings))
    }

    pub(super) fn check(&self, registry: &Registry) -> Result<(), DagError> {
        let Settings { period, deadline, max_active, .. } = self.settings;
        let mistakes = [
            (!std::ptr::eq(&*self.registry, registry), Problem::OtherRuntime),
            (self.stages.is_empty(), Problem::Empty),
            (period.is_zero(), Problem::NoPeriod),
            (deadline == Some(Duration::ZERO), Problem::ZeroDeadline),
            (max_active == 0, Problem::ZeroMaxActive),
        ];
        let mistake = mistakes.into_iter().find_map(|(made, problem)| made.then_some(problem));
        match self.problem.clone().or(mistake) {
            Some(problem) => Err(DagError { dag: self.name.to_string(), problem }),
            None => Ok(()),
        }
    }
}

/// A body without state, as one whose state is `()`.
fn stateless<I, Fut>(
    body: impl FnOnce(I) -> Fut + Clone,
) -> impl FnOnce(&mut (), I) -> Fut + Clone {
    move |(), input| body(input)
}

impl fmt::Debug for DagBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let stages: Vec<_> = self.stages.iter().map(|stage| &stage.name).collect();
        f.debug_struct("DagBuilder")
            .field("name", &self.name)
            .field("settings", &self.settings)
            .field("stages", &stages)
            .finish_non_exhaustive()
    }
}
