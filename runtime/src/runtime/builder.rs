//! Describing a runtime.

use super::pool::{Pool, ThreadSetup};
use super::{BuildError, Handle, Preemption, Runtime};
use crate::analysis::Assumptions;
use crate::background::Background;
use crate::dag::{Lanes, Platform, Registry};
use crate::monitor::Recording;
use crate::scheduler::{Clock, ExternalClock, Journal, LaneMap, Recorder, Scheduler};
use crate::{fault, os};
use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

pub(super) const MOST_WORKERS: usize = 1024;

/// The settings of a [`Runtime`]. Get one from [`Runtime::builder`].
///
/// ```
/// let runtime = redag::Runtime::builder().workers(2).thread_name("robot").build()?;
/// assert_eq!(runtime.block_on(runtime.spawn(async { 1 }))?, 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Default)]
#[must_use = "no runtime starts until `build` is called"]
pub struct Builder {
    workers: Option<usize>,
    blocking_threads: Option<usize>,
    lock_memory: bool,
    admission: Option<Assumptions>,
    recording: Option<Recording>,
    clock: Option<ExternalClock>,
    threads: ThreadSetup,
}

impl Builder {
    /// How many tasks of one lane can run at once, from 1 to 1024. The default is one for each CPU
    /// available. More workers than CPUs draws a warning, since the OS then decides the order.
    pub fn workers(mut self, workers: usize) -> Self {
        self.workers = Some(workers);
        self
    }

    /// The most threads for [`spawn_blocking`](Handle::spawn_blocking), from 1 to 1024. The default
    /// is 8. Each starts when it is first needed, and stays until shutdown.
    pub fn blocking_threads(mut self, threads: usize) -> Self {
        self.blocking_threads = Some(threads);
        self
    }

    /// How urgent work gets a CPU. The default is [`Preemption::AwaitPoints`].
    pub fn preemption(mut self, preemption: Preemption) -> Self {
        self.threads.preemption = preemption;
        self
    }

    /// Pins the workers to this set of CPUs, which needs Linux.
    ///
    /// Without it a single lane runs anywhere, and several lanes share the first
    /// [`workers`](Self::workers) CPUs that the caller may use.
    pub fn cpus(mut self, cpus: impl IntoIterator<Item = usize>) -> Self {
        self.threads.cpus = Some(Vec::from_iter(BTreeSet::from_iter(cpus)));
        self
    }

    /// Keeps all of the process's memory, present and future, in RAM, so that no job waits for a
    /// page. It needs Linux and outlasts the runtime. Under a finite memlock limit, allocations
    /// beyond that limit fail.
    pub fn lock_memory(mut self, lock: bool) -> Self {
        self.lock_memory = lock;
        self
    }

    /// What the workers' names begin with, `redag` by default. Each is `name-worker`, or
    /// `name-lane-worker` if there are several lanes. Linux shows the first 15 bytes.
    ///
    /// # Panics
    ///
    /// If `name` contains a NUL.
    #[track_caller]
    pub fn thread_name(mut self, name: &str) -> Self {
        assert!(!name.contains('\0'), "a thread's name cannot contain a NUL");
        self.threads.name = Some(name.to_owned());
        self
    }

    /// The size of each worker's stack in bytes, instead of the standard library's default.
    pub fn stack_size(mut self, bytes: usize) -> Self {
        self.threads.stack_size = Some(bytes);
        self
    }

    /// Runs `hook` on each worker, once it has its CPUs and OS priority and before it takes a task.
    pub fn on_thread_start(mut self, hook: impl Fn() + Send + Sync + 'static) -> Self {
        self.threads.on_start = Some(Arc::new(hook));
        self
    }

    /// Runs on `clock` instead of the monotonic clock.
    pub fn clock(mut self, clock: ExternalClock) -> Self {
        self.clock = Some(clock);
        self
    }

    /// Refuses to spawn a DAG unless the [analysis](crate::analysis) finds a bound for it, and still
    /// does for every running DAG that had one. The error has the explanation.
    ///
    /// Every stage must then [declare](crate::DagBuilder::stage_cost) its cost, so
    /// [`Handle::spawn_periodic`] gives a task that has failed. A later
    /// [`set_period`](crate::DagHandle::set_period) is not checked. The analysis runs in `spawn`, so
    /// call that outside the stages.
    pub fn admission(mut self, assumptions: Assumptions) -> Self {
        self.admission = Some(assumptions);
        self
    }

    /// Records what the workers and DAGs do, for [`take_trace`](Handle::take_trace).
    ///
    /// ```
    /// # use std::time::Duration;
    /// let runtime = redag::Runtime::builder().trace(redag::monitor::Recording::last(10_000)).build()?;
    /// runtime.block_on(runtime.spawn(async {}))?;
    /// # #[cfg(feature = "serde")]
    /// runtime.take_trace().unwrap().write_json(std::io::sink())?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn trace(mut self, recording: Recording) -> Self {
        self.recording = Some(recording);
        self
    }

    /// Starts every worker of every lane, and returns once all are set up.
    ///
    /// # Errors
    ///
    /// If a setting is out of range or the OS refuses one. Nothing is downgraded silently.
    pub fn build(self) -> Result<Runtime, BuildError> {
        let cpu_count = match &self.threads.cpus {
            Some(cpus) if cpus.is_empty() => return Err(BuildError::NoCpus),
            Some(cpus) => cpus.len(),
            None => crate::shim::available_cpus(),
        };
        let workers = self.worker_count(cpu_count.min(MOST_WORKERS))?;
        let (handle, _) = self.handle(self.clock.clone(), workers, Some(cpu_count))?;
        let Self { lock_memory, mut threads, .. } = self;
        let policies = handle.dags.background.lane_policies.clone();
        // Lanes can only preempt each other on CPUs that they share.
        if policies.len() > 1 && threads.cpus.is_none() {
            let allowed = os::allowed_cpus().map_err(BuildError::Affinity)?;
            threads.cpus = Some(allowed.into_iter().take(workers).collect());
        }

        let pool = Pool::new(handle.clone(), threads, policies);
        // From here on, an error drops the runtime, which ends the threads started so far.
        let mut runtime = Runtime { handle, pool: None };
        runtime.pool.insert(pool).start(workers)?;
        if lock_memory {
            os::lock_memory().map_err(BuildError::LockMemory)?;
        }
        if workers > cpu_count {
            let warning = format_args!(
                "{workers} workers share {cpu_count} CPUs, so the OS decides which runs and urgent \
                 work can wait for milliseconds; pass at most {cpu_count} to `workers`"
            );
            fault::report(log::Level::Warn, warning);
        }
        Ok(runtime)
    }

    pub(crate) fn worker_count(&self, default: usize) -> Result<usize, BuildError> {
        let workers = self.workers.unwrap_or(default);
        (1..=MOST_WORKERS).contains(&workers).then_some(workers).ok_or(BuildError::Workers(workers))
    }

    /// A runtime with no workers yet, and how many lanes it has. A simulation has no `cpus`.
    pub(crate) fn handle(
        &self,
        clock: Option<ExternalClock>,
        workers: usize,
        cpus: Option<usize>,
    ) -> Result<(Handle, usize), BuildError> {
        let blocking_threads = self.blocking_threads.unwrap_or(8);
        if !(1..=MOST_WORKERS).contains(&blocking_threads) {
            return Err(BuildError::BlockingThreads(blocking_threads));
        }
        let (lanes, fill) = self.threads.preemption.lanes()?;
        let (clock, is_simulated) = (Clock::new(clock), cpus.is_none());
        let recorder = self.recording.map(|Recording { events, freezes_on_miss }| {
            let recorder = || Recorder::new(clock.now(), events, freezes_on_miss);
            (1..=Recording::MOST_EVENTS)
                .contains(&events)
                .then(recorder)
                .ok_or(BuildError::Trace(events))
        });
        let journal = Journal::new(recorder.transpose()?);
        let scheduler = Scheduler::new(clock, LaneMap::new(lanes, fill), journal, is_simulated);
        let policies =
            if is_simulated { Vec::new() } else { self.threads.preemption.policies()? };
        let background = Background::new(self.threads.name(), blocking_threads, policies);
        let mode = match self.threads.preemption {
            Preemption::AwaitPoints => Lanes::One,
            Preemption::Nice => Lanes::Nice,
            Preemption::Realtime(_) => Lanes::Realtime(lanes - 1),
        };
        let platform = Platform { workers, cpus, lanes: mode, admission: self.admission };
        let dags = Arc::new(Registry::new(Arc::new(scheduler), background, platform));
        Ok((Handle { dags }, lanes))
    }
}

impl fmt::Debug for Builder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Builder")
            .field("workers", &self.workers)
            .field("preemption", &self.threads.preemption)
            .field("cpus", &self.threads.cpus)
            .finish_non_exhaustive()
    }
}
