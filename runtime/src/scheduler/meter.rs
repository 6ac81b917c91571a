//! What a task has been through since its figures were last taken.

use super::Time;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

/// Only whoever is running or scheduling the task writes it, and async-task orders those.
#[derive(Debug, Default)]
struct Cell(AtomicU64);

impl Cell {
    fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }

    fn set(&self, value: u64) {
        self.0.store(value, Relaxed);
    }

    fn add(&self, value: u64) {
        self.set(self.get().saturating_add(value));
    }

    fn take(&self) -> u64 {
        let value = self.get();
        self.set(0);
        value
    }
}

/// Spans are in nanoseconds.
#[derive(Debug, Default)]
pub(crate) struct Meter {
    running: Cell,
    longest_stretch: Cell,
    stretches: Cell,
    off_cpu: Cell,
    queued: Cell,
    preemptions: Cell,
    sleeps: Cell,
    ready_at: Cell,
    longest_wait: Cell,
    longest_wait_from: Cell,
    is_idle: Cell,
}

/// One run of a stage. Spans are in nanoseconds, which add up several times faster than `Duration`s.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Reading {
    pub(crate) running: u64,
    pub(crate) longest_stretch: u64,
    pub(crate) stretches: u64,
    /// Ready to go on, without a worker or with one that had no CPU.
    pub(crate) waiting: u64,
    pub(crate) preemptions: u64,
    /// Awaits that had to wait for something other than a worker.
    pub(crate) sleeps: u64,
    /// For a worker, and when that began.
    pub(crate) longest_wait: (u64, Time),
    /// It had no input, and did nothing.
    pub(crate) is_idle: bool,
}

impl Meter {
    /// `count` stretches of `length` each.
    #[inline]
    pub(super) fn ran(&self, length: u64, count: u64) {
        self.running.add(length * count);
        self.stretches.add(count);
        self.longest_stretch.set(self.longest_stretch.get().max(length));
    }

    #[inline]
    pub(super) fn lost_cpu(&self, span: u64) {
        self.off_cpu.add(span);
    }

    pub(super) fn preempted(&self, times: u64) {
        self.preemptions.add(times);
    }

    pub(super) fn woken(&self, at: Time, had_slept: bool) {
        self.ready_at.set(at.0);
        self.sleeps.add(had_slept.into());
    }

    pub(super) fn picked(&self, at: Time) {
        let waited = at.0.saturating_sub(self.ready_at.get());
        self.queued.add(waited);
        if waited > self.longest_wait.get() {
            self.longest_wait.set(waited);
            self.longest_wait_from.set(self.ready_at.get());
        }
    }

    pub(crate) fn has_no_input(&self) {
        self.is_idle.set(1);
    }

    /// For another thread: how long this run has been running and waiting, up to its last await.
    pub(crate) fn so_far(&self) -> [Duration; 2] {
        [self.running.get(), self.queued.get() + self.off_cpu.get()].map(Duration::from_nanos)
    }

    /// Forgets the wait for this turn, which the DAG knows better.
    pub(crate) fn begin_run(&self) {
        let Self { queued, longest_wait, sleeps, preemptions, stretches, .. } = self;
        [queued, longest_wait, sleeps, preemptions, stretches].iter().for_each(|cell| cell.set(0));
    }

    pub(crate) fn take(&self) -> Reading {
        Reading {
            running: self.running.take(),
            longest_stretch: self.longest_stretch.take(),
            stretches: self.stretches.take(),
            waiting: self.queued.take().saturating_add(self.off_cpu.take()),
            preemptions: self.preemptions.take(),
            sleeps: self.sleeps.take(),
            longest_wait: (self.longest_wait.take(), Time(self.longest_wait_from.get())),
            is_idle: self.is_idle.take() != 0,
        }
    }
}
