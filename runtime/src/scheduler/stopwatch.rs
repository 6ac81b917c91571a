//! Times the stretches between a worker's await points.
//!
//! The end of one stretch is the start of the next, and the end of a poll is the time of the next
//! pick, so each costs one look at the clock. Asking the OS for the thread's CPU time costs far more,
//! and is done only now and then.

use super::context::Worker;
use super::journal::{NOTABLE, Spell, SpellKind};
use super::post::Post;
use super::recorder::Record;
use super::{TaskInfo, Time, give_way};
use crate::os::{self, Usage};
use std::cell::Cell;
use std::sync::Arc;
use std::time::Duration;

/// How often it asks how much CPU time the worker has had. It is also how much of the time without a
/// CPU can be put down to the wrong stretch.
const SAMPLING: Duration = Duration::from_micros(250);

#[derive(Default)]
pub(super) struct Stopwatch {
    pub(super) post: Arc<Post>,
    /// A poll is being timed, and has not been closed.
    is_running: Cell<bool>,
    poll_began: Cell<Time>,
    stretch_began: Cell<Time>,
    /// The time at which the last poll was closed, until the next pick uses it.
    closed_at: Cell<Option<Time>>,
    sample: Cell<Option<(Time, Usage)>>,
    sample_due: Cell<Time>,
    /// In a simulation: for how many nanoseconds of this stretch the worker had no CPU.
    off_cpu: Cell<u64>,
}

impl Stopwatch {
    pub(super) fn new(post: Arc<Post>) -> Self {
        Self { post, ..Self::default() }
    }

    fn take_sample(&self, now: Time) -> Option<Usage> {
        let usage = os::thread_usage()?;
        self.sample.set(Some((now, usage)));
        self.sample_due.set(now.plus(SAMPLING));
        Some(usage)
    }
}

impl Worker {
    /// The time, which is exact wherever it decides whether a timer is due.
    #[inline]
    pub(super) fn now(&self) -> Time {
        let clock = &self.scheduler.clock;
        match crate::shim::TICKS.filter(|_| clock.is_real()) {
            Some(ticks) => self.clock.now(self.hints().next_deadline(), ticks, || clock.now()),
            None => clock.now(),
        }
    }

    /// The time for a pick.
    pub(super) fn time_of_pick(&self) -> Option<Time> {
        let closed_at = self.stopwatch.closed_at.take();
        closed_at.or_else(|| self.scheduler.journal.is_timing().then(|| self.now()))
    }

    /// The start of the current stretch, which is the time for whatever an await point does.
    pub(crate) fn mark(&self) -> Time {
        self.stopwatch.stretch_began.get()
    }

    pub(super) fn begin_timing(&self, task: &TaskInfo, now: Time) {
        let watch = &self.stopwatch;
        // It has not slept since timing began, and may never.
        if watch.sample.get().is_none() && self.scheduler.clock.is_real() {
            watch.take_sample(now);
        }
        watch.is_running.set(true);
        watch.poll_began.set(now);
        watch.stretch_began.set(now);
        watch.post.begin_stretch(Some(task.key()), now);
        task.meter.picked(now);
    }

    /// Ends a stretch, and returns the time if it had to look.
    #[inline]
    pub(super) fn lap(&self, task: &TaskInfo) -> Option<Time> {
        let is_mid_work = self.scheduler.is_simulated && give_way::is_computing();
        let now = (self.stopwatch.is_running.get() && !is_mid_work).then(|| self.now())?;
        self.end_stretch(task, now);
        Some(now)
    }

    /// Ends the poll's last stretch. Only the scheduler's own work may follow.
    pub(crate) fn close_poll(&self, task: &TaskInfo) {
        let Some(now) = self.lap(task) else { return };
        let watch = &self.stopwatch;
        watch.is_running.set(false);
        watch.closed_at.set(Some(now));
        watch.post.begin_stretch(None, now);
        if let Some(recorder) = &self.scheduler.journal.recorder {
            let (worker, from) = (self.id, watch.poll_began.get());
            recorder.add_later(
                &watch.post.polls,
                Record::Poll { worker, task: task.name.clone(), from, to: now },
            );
        }
    }

    #[inline]
    pub(super) fn closed_at(&self) -> Option<Time> {
        self.stopwatch.closed_at.get()
    }

    /// For when more than the scheduler's own work comes before the next pick.
    pub(crate) fn forget_close(&self) {
        self.stopwatch.closed_at.set(None);
    }

    #[inline]
    fn end_stretch(&self, task: &TaskInfo, now: Time) {
        let watch = &self.stopwatch;
        let from = watch.stretch_began.replace(now);
        watch.post.begin_stretch(Some(task.key()), now);
        let is_sample_due = now >= watch.sample_due.get();
        let off_cpu = if is_sample_due { self.sample(task, now) } else { watch.off_cpu.take() };
        let off_cpu = off_cpu.min(now.nanos_since(from));
        let held = now.nanos_since(from) - off_cpu;
        task.meter.ran(held, 1);
        task.meter.lost_cpu(off_cpu);
        if !task.is_stage() {
            self.scheduler.journal.task_held(held);
        }
        if held + off_cpu >= NOTABLE.as_nanos() as u64 {
            let [held, off_cpu] = [held, off_cpu].map(Duration::from_nanos);
            self.note(from, now, held, || SpellKind::Held(task.name.clone(), task.priority()));
            self.note(from, now, off_cpu, || SpellKind::NotRun);
        }
    }

    /// Returns for how many ns the OS has kept the worker from a CPU since the last sample. A stage that
    /// blocks gives the CPU up itself, and that time is its own.
    #[cold]
    fn sample(&self, task: &TaskInfo, now: Time) -> u64 {
        let Some((at, before)) = self.stopwatch.sample.get() else {
            return self.stopwatch.off_cpu.take();
        };
        let Some(usage) = self.stopwatch.take_sample(now) else { return 0 };
        task.meter.preempted(usage.preemptions - before.preemptions);
        match usage.sleeps == before.sleeps {
            true => now.since(at).saturating_sub(usage.cpu - before.cpu).as_nanos() as u64,
            false => 0,
        }
    }

    fn note(&self, from: Time, to: Time, length: Duration, kind: impl FnOnce() -> SpellKind) {
        if length >= NOTABLE {
            self.scheduler.journal.note(Spell {
                lane: self.lane.get(),
                from,
                to,
                length,
                kind: kind(),
            });
        }
    }

    pub(super) fn falls_asleep(&self, now: Time) {
        if let Some(recorder) = &self.scheduler.journal.recorder {
            recorder.flush(&self.stopwatch.post.polls);
        }
        if let Some(from) = self.stopwatch.post.set_busy_since(None) {
            // Only a lower lane has any use for it.
            if self.lane.get() > 0 {
                self.note(from, now, now.since(from), || SpellKind::Busy);
            }
        }
    }

    /// It was due to wake at `due`.
    pub(crate) fn wakes(&self, due: Time) {
        let (clock, journal) = (&self.scheduler.clock, &self.scheduler.journal);
        if !journal.is_timing() {
            return;
        }
        let now = clock.now();
        self.stopwatch.post.set_busy_since(Some(now));
        self.stopwatch.closed_at.set(Some(now));
        journal.call_watcher();
        if clock.is_real() {
            self.stopwatch.take_sample(now);
            self.note(due, now, now.since(due), || SpellKind::NotRun);
        }
    }

    /// For a simulated worker that computes while a higher lane has its CPU.
    pub(crate) fn loses_cpu(&self, task: &TaskInfo, span: Duration, is_new: bool) {
        self.stopwatch.off_cpu.update(|off_cpu| off_cpu + span.as_nanos() as u64);
        task.meter.preempted(is_new.into());
    }

    /// For a simulated worker that has gone straight through `count` checkpoints, `between` apart, of
    /// which the first was at `first`.
    pub(crate) fn passes_checkpoints(
        &self,
        task: &TaskInfo,
        first: Time,
        count: u64,
        between: u64,
    ) {
        if self.stopwatch.is_running.get() {
            self.end_stretch(task, first);
            if count > 1 {
                let last = Time(first.0 + (count - 1) * between);
                task.meter.ran(between, count - 2);
                self.stopwatch.stretch_began.set(Time(last.0 - between));
                self.end_stretch(task, last);
            }
        }
    }
}
