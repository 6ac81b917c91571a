//! One run of a workload on one executor: the work, the clock and the recorders that every
//! executor is given alike.

use crate::recorder::{DagResult, Recorder};
use crate::work::{Speed, spin};
use crate::workload::{Dag, Stage, Workload};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// How long the DAGs may go on after the window to answer its last releases.
const DRAIN: Duration = Duration::from_secs(5);

/// The longest that a stage computes without asking whether the run is over.
const SLICE: Duration = Duration::from_millis(10);

#[derive(Debug)]
pub struct Trial {
    pub workload: Arc<Workload>,
    /// The first release of every DAG.
    pub start: Instant,
    window: Duration,
    speed: Speed,
    dags: Vec<DagTrial>,
    incomplete_dags: AtomicUsize,
    abandoned: AtomicBool,
}

#[derive(Debug)]
#[repr(align(128))]
struct DagTrial {
    sinks: usize,
    sinks_finished: AtomicUsize,
    recorder: Mutex<Recorder>,
}

/// A stage, with its work counted out.
#[derive(Clone, Debug)]
pub struct StageTrial {
    trial: Arc<Trial>,
    dag: usize,
    is_sink: bool,
    steps: u64,
    steps_between_checkpoints: u64,
    steps_in_slice: u64,
}

impl Trial {
    pub fn new(workload: Arc<Workload>, speed: Speed, window: Duration) -> Arc<Self> {
        let dag = |dag: &Dag| DagTrial {
            sinks: dag.stages.iter().filter(|stage| stage.is_sink).count(),
            sinks_finished: AtomicUsize::new(0),
            recorder: Mutex::new(Recorder::new(dag, window, window + DRAIN)),
        };
        let dags: Vec<_> = workload.dags.iter().map(dag).collect();
        // Time for any executor to start its threads and tasks.
        let threads = workload.stages().count() + 10 * workload.workers;
        let start = Instant::now()
            + Duration::from_millis(100)
            + Duration::from_micros(200) * threads as u32;
        let incomplete_dags = AtomicUsize::new(dags.len());
        Arc::new(Self {
            workload,
            start,
            window,
            speed,
            dags,
            incomplete_dags,
            abandoned: false.into(),
        })
    }

    pub fn stage(self: &Arc<Self>, dag: usize, stage: &Stage) -> StageTrial {
        StageTrial {
            trial: self.clone(),
            dag,
            is_sink: stage.is_sink,
            steps: self.speed.steps_in(stage.work),
            steps_between_checkpoints: self.speed.steps_in(stage.checkpoint.unwrap_or(stage.work)),
            steps_in_slice: self.speed.steps_in(SLICE),
        }
    }

    /// Stages ask this themselves, so that a `SCHED_FIFO` run ends even if it starves the thread
    /// that waits for it.
    pub fn is_over(&self) -> bool {
        self.incomplete_dags.load(Ordering::Relaxed) == 0
            || self.abandoned.load(Ordering::Relaxed)
            || Instant::now() >= self.cut_off()
    }

    /// Sleeps through the window, and then until every release in it has been answered.
    pub fn wait(&self) {
        std::thread::sleep((self.start + self.window).saturating_duration_since(Instant::now()));
        while !self.is_over() {
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    /// Ends the run now, without results.
    pub fn abandon(&self) {
        self.abandoned.store(true, Ordering::Relaxed);
    }

    pub fn results(&self) -> Vec<DagResult> {
        let result = |(dag, trial): (&Dag, &DagTrial)| {
            trial.recorder.lock().unwrap().result(&dag.name, self.window + DRAIN)
        };
        self.workload.dags.iter().zip(&self.dags).map(result).collect()
    }

    fn cut_off(&self) -> Instant {
        self.start + self.window + DRAIN
    }

    fn sink_finished(&self, dag: usize, job: u64) {
        let DagTrial { sinks, sinks_finished, recorder } = &self.dags[dag];
        if (sinks_finished.fetch_add(1, Ordering::AcqRel) + 1) % sinks != 0 {
            return;
        }
        let now = Instant::now();
        let mut recorder = recorder.lock().unwrap();
        if now < self.cut_off() && !recorder.is_complete() {
            recorder.finish(job, now - self.start);
            self.incomplete_dags.fetch_sub(recorder.is_complete().into(), Ordering::Relaxed);
        }
    }
}

impl StageTrial {
    /// Does the stage's work for job `job`, and awaits `checkpoint` between its stretches.
    pub async fn run<F: Future<Output = ()>>(&self, job: u64, checkpoint: impl Fn() -> F) {
        let (mut left, mut until_checkpoint) = (self.steps, self.steps_between_checkpoints);
        while left > 0 {
            if self.trial.is_over() {
                return;
            }
            let steps = left.min(until_checkpoint).min(self.steps_in_slice);
            spin(steps);
            left -= steps;
            until_checkpoint -= steps;
            if until_checkpoint == 0 && left > 0 {
                until_checkpoint = self.steps_between_checkpoints;
                checkpoint().await;
            }
        }
        if self.is_sink {
            self.trial.sink_finished(self.dag, job);
        }
    }
}
