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
mod steering;
mod turns;

pub(super) use turns::{Assignment, Turn};

use super::Job;
use super::calendar::Calendar;
use super::progress::{Progress, StageId};
use super::releases::Releases;
use super::settings::Settings;
use crate::monitor::{DagStats, Ending, Failure, Ledger, Release, Responses};
use crate::scheduler::{Priority, Runnable, Scheduler, TaskInfo, Time, TimerKey};
use crate::shim::Mutex;
use crate::sync::Latch;
use std::collections::VecDeque;
use std::sync::Arc;
use std::task::{Wake, Waker};

pub(super) struct Control {
    pub(super) name: Arc<str>,
    pub(super) settings: Settings,
    /// Opens once every stage has run its stop hook and dropped its state.
    pub(super) ended: Latch,
    pub(super) scheduler: Arc<Scheduler>,
    pub(super) leader: StageId,
    /// Set once, before any stage runs.
    tasks: std::sync::OnceLock<Vec<(Waker, Arc<TaskInfo>)>>,
    state: Mutex<State>,
    /// Every response that a reader has taken from the ledger. A worker locks it only to read
    /// the final statistics.
    responses: Mutex<Responses>,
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
    told_overdue: Option<u64>,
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
        name: Arc<str>,
        settings: Settings,
        progress: Progress,
        ledger: Ledger,
    ) -> Self {
        Self {
            name,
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
                told_overdue: None,
                ledger,
                clock_jumps: scheduler.clock.jumps(),
                stages_alive: 0,
                fatal: None,
            }),
            responses: Mutex::new(Responses::new()),
            scheduler,
        }
    }

    /// A DAG that came too late to start.
    pub(super) fn ended(
        scheduler: Arc<Scheduler>,
        name: Arc<str>,
        settings: Settings,
        ledger: Ledger,
    ) -> Self {
        let progress = Progress::new(std::iter::empty(), None, 0, 0);
        let control = Self::new(scheduler, name, settings, progress, ledger);
        control.cancel(&mut control.state.lock());
        control.ended.open();
        control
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
        self.oversee(&mut state);
    }

    /// Says whether that was the last stage.
    pub(super) fn stage_ended(&self) -> bool {
        let mut state = self.state.lock();
        state.stages_alive -= 1;
        if state.stages_alive > 0 {
            return false;
        }
        state.ledger.close();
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

    pub(super) fn stats(&self) -> DagStats {
        let mut recent = Responses::new();
        let mut responses = self.responses.lock();
        let mut state = self.state.lock();
        let now = self.catch_up(&mut state);
        let mut stats = state.ledger.read(&mut recent);
        for RunningJob { release, .. } in &state.running {
            stats.count(Ending::InFlight, *release, now);
        }
        state.releases.add_to(&mut stats, now);
        drop(state);

        responses.add(&recent);
        DagStats { name: self.name.clone(), response: responses.summary(), ..stats }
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
        while state.end_oldest_job(Ending::Cancelled, now) {}
        state.releases.close(now, &mut state.ledger);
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

impl State {
    /// Says whether there was one.
    fn end_oldest_job(&mut self, unless_decided: Ending, now: Time) -> bool {
        let Some(RunningJob { release, ending, .. }) = self.running.pop_front() else {
            return false;
        };
        self.ledger.end(ending.unwrap_or(unless_decided), release, now);
        true
    }
}
