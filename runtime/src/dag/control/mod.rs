//! A running DAG's life cycle.
//!
//! ```text
//! Running --stop--> Stopping --its jobs end, or `stop_timeout` passes--> Cancelled --hooks--> ended
//!    `--------------abort, or the last job of a stream that has ended--------^
//! ```
//!
//! A handle starts no job and ends no stage itself. It sets the DAG's one timer, and a worker of the
//! DAG's own lane does the rest, so a caller that is preempted halfway cannot hold the DAG up.

mod events;
mod oversight;
mod statistics;
mod steering;
mod turns;

pub(super) use turns::{Assignment, Turn};

use super::Job;
use super::blame::Finding;
use super::calendar::Calendar;
use super::graph::{Graph, Vertex};
use super::progress::{Progress, StageId};
use super::releases::Releases;
use super::settings::Settings;
use crate::monitor::{Distributions, Ending, Failure, Ledger, Outbox, Release, StageStats};
use crate::scheduler::{Priority, Runnable, Scheduler, TaskInfo, Time, TimerKey};
use crate::shim::Mutex;
use crate::sync::Latch;
use std::collections::VecDeque;
use std::sync::Arc;
use std::task::{Wake, Waker};

pub(super) struct Control {
    pub(super) name: Arc<str>,
    pub(super) settings: Settings,
    pub(super) graph: Graph,
    /// Opens once every stage has run its stop hook and dropped its state.
    pub(super) ended: Latch,
    pub(super) scheduler: Arc<Scheduler>,
    pub(super) leader: StageId,
    /// Set once, before any stage runs.
    tasks: std::sync::OnceLock<Vec<(Waker, Arc<TaskInfo>)>>,
    state: Mutex<State>,
    /// All that a reader has taken from the ledger. A worker locks it only to read
    /// the final statistics.
    distributions: Mutex<Distributions>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Running,
    /// No more releases. The jobs in flight have until then.
    Stopping(Time),
    /// No job runs any more. The stages run their stop hooks and end.
    Cancelled,
}

struct State {
    phase: Phase,
    releases: Releases,
    /// The trigger's stream has ended.
    is_exhausted: bool,
    progress: Progress,
    /// Oldest first.
    running: VecDeque<RunningJob>,
    timer: Option<TimerKey>,
    /// Only with an alert hook.
    overseer: Option<TimerKey>,
    overseer_waker: Option<Waker>,
    told_overdue: Option<u64>,
    /// Since when a job could have begun, had one been due.
    free_since: Time,
    last_cause: Option<Finding>,
    ledger: Ledger,
    /// The clock's count of jumps when the last job began.
    clock_jumps: u64,
    stages_alive: usize,
    /// What `join` returns.
    fatal: Option<Failure>,
}

struct RunningJob {
    job: Job,
    release: Release,
    /// Since when the DAG had a release and room for it.
    wanted_since: Time,
    /// The releases just before it that count as skipped.
    skipped: u64,
    /// How it ends, if a stage has already decided that.
    ending: Option<Ending>,
}

/// The waker of the timer that ends a DAG.
struct Canceller(Arc<Control>);

impl Wake for Canceller {
    fn wake(self: Arc<Self>) {
        self.0.cancel(&mut self.0.state.lock());
        self.0.tasks().iter().for_each(|(waker, _)| waker.wake_by_ref());
    }
}

impl Control {
    pub(super) fn new(
        scheduler: Arc<Scheduler>,
        (id, name): (u64, Arc<str>),
        (settings, graph): (Settings, Graph),
        outbox: Option<Outbox>,
    ) -> Self {
        let predecessors = graph.stages.iter().map(|stage| stage.predecessors.as_slice());
        let Settings { trigger, max_active, max_in_flight, .. } = settings;
        let progress = Progress::new(predecessors, trigger, max_active, max_in_flight);
        let stages = graph.stages.iter().map(|Vertex { name, owns_thread, .. }| StageStats {
            name: name.clone(),
            owns_thread: *owns_thread,
            ..StageStats::default()
        });
        let recorder = scheduler.journal.recorder.clone();
        let ledger = Ledger::new((id, name.clone()), stages.collect(), outbox, recorder);
        Self {
            name,
            graph,
            settings,
            ended: Latch::new(),
            leader: progress.leader(),
            tasks: std::sync::OnceLock::new(),
            state: Mutex::new(State {
                phase: Phase::Running,
                releases: Releases::new(&settings, None),
                is_exhausted: false,
                progress,
                running: VecDeque::with_capacity(settings.max_in_flight),
                timer: None,
                overseer: None,
                overseer_waker: None,
                free_since: Time::AT_ONCE,
                last_cause: None,
                told_overdue: None,
                ledger,
                clock_jumps: scheduler.clock.jumps(),
                stages_alive: 0,
                fatal: None,
            }),
            distributions: Mutex::new(Distributions::new()),
            scheduler,
        }
    }

    /// For a DAG that came too late to start, or was refused.
    pub(super) fn end_unstarted(&self, refusal: Option<Failure>) {
        let mut state = self.state.lock();
        state.fatal = refusal;
        self.cancel(&mut state);
        state.ledger.close(Time::AT_ONCE);
        drop(state);
        self.ended.open();
    }

    /// Ties the DAG to its stages' tasks, which the caller then admits, and fixes its calendar.
    pub(super) fn start(self: &Arc<Self>, stages: &[Runnable], now: Time) {
        let tasks = stages
            .iter()
            .map(|stage| (stage.metadata().waker(stage.waker()), stage.metadata().clone()));
        self.tasks.get_or_init(|| tasks.collect());
        let Settings { start_at, offset, trigger, .. } = self.settings;
        let start = start_at.map_or(now, |instant| self.scheduler.clock.time_of(instant));
        let calendar = trigger.is_none().then(|| Calendar::new(start.plus(offset)));
        let mut state = self.state.lock();
        state.releases = Releases::new(&self.settings, calendar);
        state.stages_alive = stages.len();
        state.free_since = now;
        state.ledger.open(now);
        self.oversee(&mut state);
    }

    /// Says whether that was the last stage.
    pub(super) fn stage_ended(&self) -> bool {
        let mut state = self.state.lock();
        state.stages_alive -= 1;
        if state.stages_alive > 0 {
            return false;
        }
        state.ledger.close(self.scheduler.clock.now());
        state.overseer_waker = None;
        // Stages that were awake anyway can all end before the timer that was to wake them.
        let timers = [state.timer.take(), state.overseer.take()];
        drop(state);
        timers.into_iter().flatten().for_each(|timer| self.scheduler.cancel_timer(timer));
        true
    }

    pub(super) fn task(&self, stage: StageId) -> &TaskInfo {
        &self.tasks()[stage].1
    }

    pub(super) fn fatal_failure(&self) -> Option<Failure> {
        self.state.lock().fatal.clone()
    }

    /// `entry` must run none of the user's code.
    pub(super) fn record<R>(&self, entry: impl FnOnce(&mut Ledger) -> R) -> R {
        entry(&mut self.state.lock().ledger)
    }

    /// Sets the timer for whatever must happen next, if that does not wait on a running job.
    fn set_timer(self: &Arc<Self>, state: &mut State) {
        let canceller = || Waker::from(Arc::new(Canceller(self.clone())));
        let (deadline, waker) = match (state.phase, state.releases.next_due()) {
            (Phase::Cancelled, _) => (Time::AT_ONCE, canceller()),
            (Phase::Stopping(limit), _) => (limit, canceller()),
            (Phase::Running, Some(due)) if state.progress.can_begin() => {
                (due, self.tasks()[self.leader].0.clone())
            }
            (Phase::Running, _) => {
                return state.timer.take().into_iter().for_each(|t| self.scheduler.cancel_timer(t));
            }
        };
        let priority = self.priority(state);
        state.timer = Some(self.scheduler.set_timer(state.timer, priority, deadline, waker));
    }

    /// Ends a DAG that has no job left to run. The caller then sets the timer.
    fn cancel_if_done(&self, state: &mut State) {
        let is_drained = state.is_exhausted && state.releases.oldest().is_none();
        if state.running.is_empty() && (is_drained || state.phase != Phase::Running) {
            self.cancel(state);
        }
    }

    /// The caller sees to it that every stage is woken.
    fn cancel(&self, state: &mut State) {
        if state.phase == Phase::Cancelled {
            return;
        }
        let now = self.catch_up(state);
        let stall = self.cause_of_stall(state, now);
        for RunningJob { release, skipped, ending, .. } in state.running.drain(..) {
            state.ledger.end(ending.unwrap_or(Ending::Cancelled), release, skipped, now);
        }
        state.releases.close(now, &mut state.ledger);
        if let Some(finding) = stall.filter(|_| state.ledger.unexplained() > 0) {
            state.ledger.explain(finding);
        }
        state.phase = Phase::Cancelled;
        self.tasks().iter().for_each(|(_, task)| task.abort());
    }

    fn catch_up(&self, state: &mut State) -> Time {
        let now = self.scheduler.clock.now();
        state.releases.catch_up(now, &mut state.ledger);
        now
    }

    fn priority(&self, state: &State) -> Priority {
        self.settings.priority_at(state.releases.period())
    }

    fn tasks(&self) -> &[(Waker, Arc<TaskInfo>)] {
        self.tasks.get().map_or(&[], Vec::as_slice)
    }

    fn wake(&self, stages: impl Iterator<Item = StageId>) {
        stages.for_each(|stage| self.tasks()[stage].0.wake_by_ref());
    }
}
