//! Times the stretches between a worker's await points.
//!
//! The end of one stretch is the start of the next, and the end of a poll is the time of the next
//! pick, so each costs one look at the clock.

use super::context::Worker;
use super::journal::{NOTABLE, Spell, SpellKind};
use super::lost_cpu::{Loss, Sampler};
use super::post::Post;
use super::recorder::Record;
use super::{TaskInfo, Time, give_way};
use std::cell::Cell;
use std::sync::Arc;
use std::time::Duration;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Poll {
    #[default]
    Closed,
    Timed,
    /// It began before the runtime timed anything.
    Untimed,
}

#[derive(Default)]
pub(super) struct Stopwatch {
    pub(super) post: Arc<Post>,
    poll: Cell<Poll>,
    poll_began: Cell<Time>,
    stretch_began: Cell<Time>,
    /// The time at which the last poll was closed, until the next pick uses it.
    closed_at: Cell<Option<Time>>,
    sampler: Sampler,
    /// In a simulation: for how many nanoseconds of this stretch the worker had no CPU.
    off_cpu: Cell<u64>,
}

impl Stopwatch {
    pub(super) fn new(post: Arc<Post>) -> Self {
        Self { post, ..Self::default() }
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

    /// The time for a pick, if polls are timed.
    #[inline]
    pub(super) fn time_of_pick(&self) -> Option<Time> {
        let closed_at = self.stopwatch.closed_at.take();
        closed_at.or_else(|| self.scheduler.journal.is_timing().then(|| self.end_gap()))
    }

    /// Accounts for time that belongs to no poll, so that none of it is put down to the next.
    #[inline(never)]
    fn end_gap(&self) -> Time {
        let (watch, now) = (&self.stopwatch, self.now());
        if watch.post.busy_since().is_none() {
            // It has not slept since timing began, and may never.
            self.becomes_busy(now, now);
        } else if watch.sampler.is_due(now)
            && let Some(Loss { since, length, .. }) = watch.sampler.take_loss(now)
        {
            self.note(since, now, length, || SpellKind::NotRun);
        }
        now
    }

    /// The start of the current stretch, which is the time for whatever an await point does.
    pub(crate) fn mark(&self) -> Time {
        self.stopwatch.stretch_began.get()
    }

    /// For a task that was picked at `now`.
    #[inline]
    pub(super) fn open_poll(&self, task: &TaskInfo, now: Option<Time>) {
        // The first DAG may have come during the pick, and this may be its stage.
        match now.or_else(|| self.time_of_pick()) {
            Some(now) => self.begin_timing(task, now),
            None => {
                self.stopwatch.poll.set(Poll::Untimed);
                self.stopwatch.post.begin_stretch(Some(task.key()), Time::AT_ONCE);
            }
        }
    }

    /// A poll that began before timing did is timed from then on.
    #[inline]
    fn is_timed(&self, task: &TaskInfo) -> bool {
        let poll = self.stopwatch.poll.get();
        if poll == Poll::Untimed && self.scheduler.journal.is_timing() {
            self.begin_timing_late(task);
            return true;
        }
        poll == Poll::Timed
    }

    #[cold]
    fn begin_timing_late(&self, task: &TaskInfo) {
        let since = self.scheduler.journal.timing_since();
        self.becomes_busy(since, self.now());
        self.begin_timing(task, since);
    }

    #[inline]
    fn begin_timing(&self, task: &TaskInfo, now: Time) {
        let watch = &self.stopwatch;
        watch.poll.set(Poll::Timed);
        watch.poll_began.set(now);
        watch.stretch_began.set(now);
        watch.post.begin_stretch(Some(task.key()), now);
        task.meter.picked(now);
    }

    /// Ends a stretch, and returns the time if it had to look.
    #[inline]
    pub(super) fn lap(&self, task: &TaskInfo) -> Option<Time> {
        let now = (!self.is_mid_work() && self.is_timed(task)).then(|| self.now())?;
        self.end_stretch(task, now);
        Some(now)
    }

    /// A simulated computation goes on over several polls.
    #[inline]
    fn is_mid_work(&self) -> bool {
        self.scheduler.is_simulated && give_way::is_computing()
    }

    /// Ends the poll's last stretch. Only the scheduler's own work may follow.
    pub(crate) fn close_poll(&self, task: &TaskInfo) {
        let watch = &self.stopwatch;
        let Some(now) = self.lap(task) else {
            if watch.poll.get() == Poll::Untimed && !self.is_mid_work() {
                watch.poll.set(Poll::Closed);
                watch.post.begin_stretch(None, Time::AT_ONCE);
            }
            return;
        };
        watch.poll.set(Poll::Closed);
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
        let is_sample_due = watch.sampler.is_due(now);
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

    /// Returns for how many ns the OS has kept the worker from a CPU since the last sample.
    #[cold]
    fn sample(&self, task: &TaskInfo, now: Time) -> u64 {
        let Some(loss) = self.stopwatch.sampler.take_loss(now) else {
            return self.stopwatch.off_cpu.take();
        };
        task.meter.preempted(loss.preemptions);
        loss.length.as_nanos() as u64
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
        self.stopwatch.closed_at.set(Some(now));
        self.becomes_busy(now, now);
        if clock.is_real() {
            self.note(due, now, now.since(due), || SpellKind::NotRun);
        }
    }

    fn becomes_busy(&self, since: Time, now: Time) {
        self.stopwatch.post.set_busy_since(Some(since));
        self.scheduler.journal.call_watcher();
        if self.scheduler.clock.is_real() {
            self.stopwatch.sampler.restart(now);
        }
    }

    /// For a simulated worker that computes while a higher lane has its CPU.
    pub(crate) fn loses_cpu(&self, task: &TaskInfo, span: Duration, is_new: bool) {
        if !self.scheduler.journal.is_timing() {
            return;
        }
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
        if self.is_timed(task) {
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
