//! What a worker is doing, for other threads to read. It orders nothing.

use super::Time;
use super::recorder::Batch;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicU64, AtomicUsize};

#[derive(Default)]
#[repr(align(128))]
pub(crate) struct Post {
    /// The task's key plus one, or zero between polls.
    task: AtomicUsize,
    stretch_began: AtomicU64,
    /// Zero while it sleeps.
    busy_since: AtomicU64,
    pub(super) alarm: Alarm,
    pub(super) polls: Batch,
}

/// When a worker that sleeps should be up: its deadline, or the first call for it.
pub(super) struct Alarm(AtomicU64);

impl Default for Alarm {
    fn default() -> Self {
        Self(Time::NEVER.0.into())
    }
}

impl Alarm {
    /// A call that came while the worker was still awake counts from `now`.
    pub(super) fn set(&self, deadline: Time, now: Time) {
        self.0.update(Relaxed, Relaxed, |called| called.max(now.0).min(deadline.0));
    }

    pub(super) fn call(&self, now: Time) {
        self.0.fetch_min(now.0, Relaxed);
    }

    pub(super) fn get(&self) -> Time {
        Time(self.0.load(Relaxed))
    }

    pub(super) fn take(&self) -> Time {
        Time(self.0.swap(Time::NEVER.0, Relaxed))
    }
}

impl Post {
    #[inline]
    pub(super) fn begin_stretch(&self, task: Option<usize>, at: Time) {
        self.stretch_began.store(at.0, Relaxed);
        self.task.store(task.map_or(0, |key| key + 1), Relaxed);
    }

    /// The key of the task that it is polling, and when that last awaited.
    pub(super) fn stretch(&self) -> Option<(usize, Time)> {
        Some((self.task.load(Relaxed).checked_sub(1)?, Time(self.stretch_began.load(Relaxed))))
    }

    pub(super) fn busy_since(&self) -> Option<Time> {
        Some(Time(self.busy_since.load(SeqCst))).filter(|since| since.0 != 0)
    }

    pub(super) fn set_busy_since(&self, since: Option<Time>) -> Option<Time> {
        let old = self.busy_since.swap(since.map_or(0, |since| since.0), SeqCst);
        (old != 0).then_some(Time(old))
    }
}
