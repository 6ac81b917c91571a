//! One run of a workload on one executor: the work, the clock and the recorders that every
//! executor is given alike.

mod detail;
mod peer;
mod redag;
pub mod trace;

pub use detail::Detail;

use crate::executors::{Peer, Scenario, Task};
use crate::recorder::{DagResult, Recorder};
use crate::work::{Speed, spin};
use crate::workload::{Dag, Stage, Workload};
use ::redag::{DagError, DagHandle, Handle};
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use trace::Trace;

/// How long the DAGs may go on after the window to answer its last releases.
pub const DRAIN: Duration = Duration::from_secs(5);

/// The longest that a stage computes without asking whether the run is over.
const SLICE: Duration = Duration::from_millis(10);

#[derive(Debug)]
pub struct Trial {
    pub workload: Arc<Workload>,
    /// The first release of every DAG.
    pub start: Instant,
    pub window: Duration,
    /// `None` in a simulation.
    speed: Option<Speed>,
    dags: Vec<DagTrial>,
    incomplete_dags: AtomicUsize,
    abandoned: AtomicBool,
    /// Only for a report, since every stage contends for it.
    trace: Option<Mutex<Trace>>,
}

#[derive(Debug)]
#[repr(align(128))]
struct DagTrial {
    sinks: usize,
    sinks_finished: AtomicUsize,
    recorder: Mutex<Recorder>,
}

#[derive(Clone, Debug)]
pub struct StageTrial {
    trial: Arc<Trial>,
    dag: usize,
    stage: usize,
    is_sink: bool,
    work: Work,
}

#[derive(Clone, Copy, Debug)]
enum Work {
    Counted(Steps),
    Virtual { total: Duration, between_checkpoints: Duration },
}

#[derive(Clone, Copy, Debug)]
pub struct Steps {
    pub total: u64,
    pub between_checkpoints: u64,
    pub in_slice: u64,
}

impl Trial {
    /// One whose [`Self::detail`] has a timeline if it `is_traced`.
    pub fn new(
        workload: Arc<Workload>,
        speed: Speed,
        window: Duration,
        is_traced: bool,
    ) -> Arc<Self> {
        // Time for any executor to start its threads and tasks.
        let threads = workload.stages().count() + 10 * workload.workers;
        let start = Instant::now()
            + Duration::from_millis(100)
            + Duration::from_micros(200) * threads as u32;
        Self::starting_at(start, workload, Some(speed), window, is_traced)
    }

    /// One whose work takes virtual time, from the simulation's `now`.
    pub fn simulated(
        workload: Arc<Workload>,
        now: Instant,
        window: Duration,
        is_traced: bool,
    ) -> Arc<Self> {
        Self::starting_at(now, workload, None, window, is_traced)
    }

    fn starting_at(
        start: Instant,
        workload: Arc<Workload>,
        speed: Option<Speed>,
        window: Duration,
        is_traced: bool,
    ) -> Arc<Self> {
        let dag = |dag: &Dag| DagTrial {
            sinks: dag.stages.iter().filter(|stage| stage.is_sink).count(),
            sinks_finished: AtomicUsize::new(0),
            recorder: Mutex::new(Recorder::new(dag, window, window + DRAIN)),
        };
        let dags: Vec<_> = workload.dags.iter().map(dag).collect();
        let incomplete_dags = AtomicUsize::new(dags.len());
        let trace = is_traced.then(|| Mutex::new(Trace::new(workload.clone())));
        Arc::new(Self {
            workload,
            start,
            window,
            speed,
            dags,
            incomplete_dags,
            abandoned: false.into(),
            trace,
        })
    }

    pub fn stage(self: &Arc<Self>, dag: usize, place: usize) -> StageTrial {
        let stage = &self.workload.dags[dag].stages[place];
        let between_checkpoints = stage.checkpoint.unwrap_or(stage.work);
        let in_virtual_time = Work::Virtual { total: stage.work, between_checkpoints };
        let work = self.steps(stage).map_or(in_virtual_time, Work::Counted);
        StageTrial { trial: self.clone(), dag, stage: place, is_sink: stage.is_sink, work }
    }

    /// `None` in a simulation.
    pub fn steps(&self, stage: &Stage) -> Option<Steps> {
        self.speed.map(|speed| Steps {
            total: speed.steps_in(stage.work),
            between_checkpoints: speed.steps_in(stage.checkpoint.unwrap_or(stage.work)),
            in_slice: speed.steps_in(SLICE),
        })
    }

    /// For each DAG, how many periods are shorter than its own.
    pub fn ranks(&self) -> Vec<u32> {
        let periods = || self.workload.dags.iter().map(|dag| dag.period);
        let distinct: BTreeSet<_> = periods().collect();
        periods().map(|period| distinct.range(..period).count() as u32).collect()
    }

    pub fn is_traced(&self) -> bool {
        self.trace.is_some()
    }

    /// Stages ask this themselves, so that a `SCHED_FIFO` run ends even if it starves the thread
    /// that waits for it.
    pub fn is_over(&self) -> bool {
        self.is_over_at(Instant::now())
    }

    pub fn is_over_at(&self, now: Instant) -> bool {
        self.incomplete_dags.load(Ordering::Relaxed) == 0
            || self.abandoned.load(Ordering::Relaxed)
            || now >= self.cut_off()
    }

    pub fn results(&self) -> Vec<DagResult> {
        let result = |(dag, trial): (&Dag, &DagTrial)| {
            trial.recorder.lock().unwrap().result(&dag.name, self.window + DRAIN)
        };
        self.workload.dags.iter().zip(&self.dags).map(result).collect()
    }

    /// Call it after [`Self::results`], which counts the releases that were never answered.
    pub fn detail(&self) -> Detail {
        let end = self.window + DRAIN;
        let timeline = self.trace.as_ref().map(|trace| trace.lock().unwrap().timeline(end));
        let responses = |dag: &DagTrial| dag.recorder.lock().unwrap().responses().collect();
        Detail { responses: self.dags.iter().map(responses).collect(), timeline }
    }

    /// Records a job that ended at `end` after the start.
    pub fn job_ended(&self, dag: usize, job: u64, end: Duration) {
        let mut recorder = self.dags[dag].recorder.lock().unwrap();
        if end < self.window + DRAIN && !recorder.is_complete() {
            recorder.finish(job, end);
            if let Some(trace) = &self.trace {
                trace.lock().unwrap().answer(dag, job, end, recorder.waiting());
            }
            self.incomplete_dags.fetch_sub(recorder.is_complete().into(), Ordering::Relaxed);
        }
    }

    /// Notes a stage that ran in another process. Call it in order of their ends.
    pub fn stage_ran(&self, dag: usize, stage: usize, job: u64, span: Range<Duration>) {
        self.note(|trace, _| {
            trace.begin(dag, stage, job, span.start);
            trace.end(dag, stage, span.end);
        });
    }

    /// Reads the clock under the lock, so that the notes are in order of time.
    fn note(&self, note: impl FnOnce(&mut Trace, Duration)) {
        if let Some(trace) = &self.trace {
            let mut trace = trace.lock().unwrap();
            note(&mut trace, ::redag::time::now() - self.start);
        }
    }

    fn cut_off(&self) -> Instant {
        self.start + self.window + DRAIN
    }

    fn sink_finished(&self, dag: usize, job: u64) {
        let DagTrial { sinks, sinks_finished, .. } = &self.dags[dag];
        if (sinks_finished.fetch_add(1, Ordering::AcqRel) + 1) % sinks == 0 {
            self.job_ended(dag, job, ::redag::time::now() - self.start);
        }
    }
}

impl Scenario for Trial {
    fn workers(&self) -> usize {
        self.workload.workers
    }

    fn spawn_on_redag(self: &Arc<Self>, runtime: &Handle) -> Result<Vec<DagHandle>, DagError> {
        redag::spawn(self, runtime)
    }

    fn peer_tasks<P: Peer>(self: &Arc<Self>, yields: bool) -> Vec<Task> {
        peer::tasks::<P>(self, yields)
    }

    /// Sleeps through the window, and then until every release in it has been answered.
    fn wait(&self) {
        crate::os::sleep_until(self.start + self.window);
        while !self.is_over() {
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    fn abandon(&self) {
        self.abandoned.store(true, Ordering::Relaxed);
    }
}

impl StageTrial {
    /// Does the stage's work for job `job`, and awaits `checkpoint` between its stretches.
    pub async fn run<F: Future<Output = ()>>(&self, job: u64, checkpoint: impl Fn() -> F) {
        self.trial.note(|trace, now| trace.begin(self.dag, self.stage, job, now));
        let is_done = match self.work {
            Work::Counted(steps) => self.count(steps, checkpoint).await,
            Work::Virtual { total, between_checkpoints } => {
                ::redag::sim::work(total).checkpoint_every(between_checkpoints).await;
                true
            }
        };
        self.trial.note(|trace, now| trace.end(self.dag, self.stage, now));
        if is_done && self.is_sink {
            self.trial.sink_finished(self.dag, job);
        }
    }

    /// Returns false if the run was over first.
    async fn count<F: Future<Output = ()>>(
        &self,
        steps: Steps,
        checkpoint: impl Fn() -> F,
    ) -> bool {
        let (mut left, mut until_checkpoint) = (steps.total, steps.between_checkpoints);
        while left > 0 && !self.trial.is_over() {
            let stretch = left.min(until_checkpoint).min(steps.in_slice);
            spin(stretch);
            left -= stretch;
            until_checkpoint -= stretch;
            if until_checkpoint == 0 && left > 0 {
                until_checkpoint = steps.between_checkpoints;
                checkpoint().await;
            }
        }
        left == 0
    }
}
