//! A running DAG's life cycle.
//!
//! ```text
//! Running --stop--> Stopping --its job ends, or `stop_timeout` passes--> Cancelled --hooks--> ended
//!    `---------------------------------abort--------------------------------^
//! ```
//!
//! A handle starts no job and ends no stage itself. It sets the DAG's one timer, and a worker of the
//! DAG's own lane does the rest, so a caller that is preempted halfway cannot hold the DAG up.

use super::progress::{Progress, StageId};
use super::releases::{Begun, Release, Releases};
use super::settings::Settings;
use super::{Job, OnFailure};
use crate::monitor::{DagStats, Ending, Failure, Ledger, Responses};
use crate::scheduler::{Priority, Runnable, Scheduler, TaskInfo, Time, TimerKey, context};
use crate::shim::Mutex;
use crate::sync::Latch;
use std::sync::Arc;
use std::task::{Wake, Waker};
use std::time::Duration;

/// The stage that the timer wakes at a release, and that begins the job once it has a worker.
/// Being the first to be defined, it is a source.
pub(super) const LEADER: StageId = 0;

pub(super) struct Control {
    pub(super) name: Arc<str>,
    pub(super) settings: Settings,
    /// Opens once every stage has run its stop hook and dropped its state.
    pub(super) ended: Latch,
    scheduler: Arc<Scheduler>,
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
    /// No more releases. The job in flight has until then.
    Stopping(Time),
    /// No job runs any more. The stages run their stop hooks and end.
    Cancelled,
}

struct State {
    phase: Phase,
    releases: Releases,
    progress: Progress,
    running: Option<RunningJob>,
    timer: Option<TimerKey>,
    ledger: Ledger,
    stages_alive: usize,
    /// What `join` returns.
    fatal: Option<Failure>,
}

struct RunningJob {
    job: Job,
    release: Release,
    failed: bool,
}

pub(super) enum Turn {
    Run(Job),
    Wait,
    End,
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
    ) -> Self {
        let state = State {
            phase: Phase::Running,
            releases: Releases::new(Time::NEVER, settings.period, settings.deadline),
            progress,
            running: None,
            timer: None,
            ledger: Ledger::new(),
            stages_alive: 0,
            fatal: None,
        };
        Self {
            name,
            settings,
            ended: Latch::new(),
            scheduler,
            tasks: std::sync::OnceLock::new(),
            state: Mutex::new(state),
            responses: Mutex::new(Responses::new()),
        }
    }

    /// A DAG that came too late to start.
    pub(super) fn ended(scheduler: Arc<Scheduler>, name: Arc<str>, settings: Settings) -> Self {
        let control = Self::new(scheduler, name, settings, Progress::new(std::iter::empty(), 0));
        control.cancel(&mut control.state.lock());
        control.ended.open();
        control
    }

    /// Ties the DAG to its stages' tasks, which the caller then admits, and fixes its calendar.
    pub(super) fn start(&self, stages: &[Runnable], now: Time) {
        let tasks = stages
            .iter()
            .map(|stage| (stage.metadata().waker(stage.waker()), stage.metadata().clone()));
        self.tasks.get_or_init(|| tasks.collect());
        let Settings { start_at, offset, period, deadline, .. } = self.settings;
        let start = start_at.map_or(now, |instant| self.scheduler.clock.time_of(instant));
        let mut state = self.state.lock();
        state.releases = Releases::new(start.plus(offset), period, deadline);
        state.stages_alive = stages.len();
    }

    /// Tells a stage that has been woken what to do. `granted` is scratch space.
    pub(super) fn turn(self: &Arc<Self>, stage: StageId, granted: &mut Vec<StageId>) -> Turn {
        let mut state = self.state.lock();
        if state.phase == Phase::Cancelled {
            return Turn::End;
        }
        if stage == LEADER && state.running.is_none() {
            self.catch_up(&mut state);
            match state.releases.begin() {
                Some(begun) => {
                    state.running = Some(self.job_of(begun));
                    state.progress.begin_job(granted);
                }
                None => self.set_timer(&mut state),
            }
        }
        let State { progress, running, .. } = &mut *state;
        let job = running.as_ref().filter(|_| progress.take_turn(stage)).map(|job| job.job);
        drop(state);
        self.wake(granted.drain(..).filter(|&other| other != stage));
        job.map_or(Turn::Wait, Turn::Run)
    }

    /// Ends a stage's part in the job. The caller must end its poll straight afterwards.
    pub(super) fn finish(self: &Arc<Self>, stage: StageId, granted: &mut Vec<StageId>) {
        context::hand_over(|| {
            let mut state = self.state.lock();
            if state.phase != Phase::Cancelled && state.progress.finish(stage, granted) {
                self.end_job(&mut state, Ending::Completed);
                if state.phase != Phase::Running {
                    self.cancel(&mut state);
                }
                self.set_timer(&mut state);
            }
            drop(state);
            self.wake(granted.drain(..));
        });
    }

    /// Records a failure in the running job or in a stop hook.
    pub(super) fn fail(self: &Arc<Self>, failure: &Failure) {
        let stops = self.settings.on_failure == OnFailure::Stop;
        let mut state = self.state.lock();
        if let Some(running) = &mut state.running {
            running.failed = true;
        }
        if stops || failure.job.is_none() {
            state.fatal.get_or_insert_with(|| failure.clone());
        }
        let _replaced = state.ledger.note(failure.clone());
        drop(state);
        if stops {
            self.abort();
        }
    }

    /// Says whether that was the last stage.
    pub(super) fn stage_ended(&self) -> bool {
        let mut state = self.state.lock();
        state.stages_alive -= 1;
        if state.stages_alive > 0 {
            return false;
        }
        // Stages that were awake anyway can all end before the timer that was to wake them.
        let timer = state.timer.take();
        drop(state);
        timer.into_iter().for_each(|timer| self.scheduler.cancel_timer(timer));
        true
    }

    pub(super) fn task(&self, stage: StageId) -> &TaskInfo {
        &self.tasks()[stage].1
    }

    pub(super) fn fatal_failure(&self) -> Option<Failure> {
        self.state.lock().fatal.clone()
    }

    pub(super) fn stop(self: &Arc<Self>) {
        self.steer(|state, now| {
            if state.running.is_none() {
                return self.cancel(state);
            }
            state.pause(now);
            let limit = now.plus(self.settings.stop_timeout);
            state.phase = Phase::Stopping(limit);
            self.tasks().iter().for_each(|(_, task)| task.set_end_by(limit));
        });
    }

    pub(super) fn abort(self: &Arc<Self>) {
        let mut state = self.state.lock();
        if state.phase != Phase::Cancelled {
            self.cancel(&mut state);
            self.set_timer(&mut state);
        }
    }

    pub(super) fn pause(self: &Arc<Self>) {
        self.steer(State::pause);
    }

    pub(super) fn resume(self: &Arc<Self>) {
        self.steer(|state, now| state.releases.resume(now));
    }

    pub(super) fn set_period(self: &Arc<Self>, period: Duration) {
        let mut moved_in_job = false;
        self.steer(|state, now| {
            let old = self.priority(state);
            state.releases.set_period(period, now);
            let new = self.priority(state);
            if new != old {
                self.move_stages(old, new);
                moved_in_job = state.running.is_some();
            }
        });
        // A stage that sleeps then sets its timer again, at the new priority.
        if moved_in_job {
            self.wake(0..self.tasks().len());
        }
    }

    /// Lets the stop hooks of a DAG that has been cancelled go before everything else.
    pub(super) fn hurry(&self) {
        let old = self.priority(&self.state.lock());
        self.move_stages(old, Priority::HIGHEST);
        self.wake(0..self.tasks().len());
    }

    pub(super) fn stats(&self) -> DagStats {
        let mut recent = Responses::new();
        let mut responses = self.responses.lock();
        let mut state = self.state.lock();
        let now = self.catch_up(&mut state);
        let mut stats = state.ledger.read(&mut recent);
        stats.period = state.releases.period();
        let in_flight = [state.running.as_ref().map(|job| job.release), state.releases.pending()];
        drop(state);

        for release in in_flight.into_iter().flatten() {
            stats.count(Ending::InFlight, now.since(release.at), release.allowed);
        }
        responses.add(&recent);
        DagStats { name: self.name.clone(), response: responses.summary(), ..stats }
    }

    /// Changes the course of a DAG that is running, and does nothing to one that is not.
    fn steer(self: &Arc<Self>, change: impl FnOnce(&mut State, Time)) {
        let mut state = self.state.lock();
        if state.phase == Phase::Running {
            let now = self.catch_up(&mut state);
            change(&mut state, now);
            self.set_timer(&mut state);
        }
    }

    /// Sets the timer for whatever must happen next, if that does not wait on the running job.
    fn set_timer(self: &Arc<Self>, state: &mut State) {
        let canceller = || Waker::from(Arc::new(Canceller(self.clone())));
        let (deadline, waker) = match (state.phase, state.releases.next_due()) {
            (Phase::Cancelled, _) => (Time::AT_ONCE, canceller()),
            (Phase::Stopping(limit), _) => (limit, canceller()),
            (Phase::Running, Some(due)) if state.running.is_none() => {
                (due, self.tasks()[LEADER].0.clone())
            }
            (Phase::Running, _) => {
                return state.timer.take().into_iter().for_each(|t| self.scheduler.cancel_timer(t));
            }
        };
        let priority = self.priority(state);
        state.timer = Some(self.scheduler.set_timer(state.timer, priority, deadline, waker));
    }

    /// The caller sees to it that every stage is woken.
    fn cancel(&self, state: &mut State) {
        if state.phase == Phase::Cancelled {
            return;
        }
        let now = self.catch_up(state);
        state.pause(now);
        self.end_job(state, Ending::Cancelled);
        state.phase = Phase::Cancelled;
        self.tasks().iter().for_each(|(_, task)| task.abort());
    }

    fn end_job(&self, state: &mut State, unless_failed: Ending) {
        if let Some(RunningJob { release, failed, .. }) = state.running.take() {
            let ending = if failed { Ending::Failed } else { unless_failed };
            state.ledger.end(ending, self.scheduler.clock.now().since(release.at), release.allowed);
        }
    }

    fn catch_up(&self, state: &mut State) -> Time {
        let now = self.scheduler.clock.now();
        state.releases.catch_up(now, &mut state.ledger);
        now
    }

    fn job_of(&self, Begun { release, since_previous, skipped }: Begun) -> RunningJob {
        let clock = &self.scheduler.clock;
        let job = Job {
            index: release.index,
            release: clock.instant_of(release.at),
            deadline: clock.instant_of(release.at.plus(release.allowed)),
            since_previous,
            skipped,
        };
        RunningJob { job, release, failed: false }
    }

    fn move_stages(&self, old: Priority, new: Priority) {
        self.scheduler.set_priority(self.tasks().iter().map(|(_, task)| &**task), (old, new));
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
    fn pause(&mut self, now: Time) {
        if let Some(release) = self.releases.pause() {
            self.ledger.end(Ending::Cancelled, now.since(release.at), release.allowed);
        }
    }
}
