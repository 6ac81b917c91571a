//! One stage's statistics.

#[cfg(feature = "serde")]
use super::json::micros;
use crate::scheduler::Reading;
use std::sync::Arc;
use std::time::Duration;

/// Where a stage's time has gone, in the runs that have ended. Times are totals unless they say
/// otherwise.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct StageStats {
    /// Its name, as `dag/stage`.
    pub name: Arc<str>,
    /// Whether it [owns a thread](crate::DagBuilder::thread_stage). Its calls there count as running.
    pub owns_thread: bool,
    /// Its turns.
    pub runs: u64,
    /// Those in which it had no input, and did nothing.
    pub idle_runs: u64,
    /// Computing or blocking, without the time for which the OS had taken its CPU away.
    #[cfg_attr(feature = "serde", serde(rename = "running_us", serialize_with = "micros"))]
    pub running: Duration,
    /// Ready to start or go on, without a worker or with one that had no CPU.
    #[cfg_attr(
        feature = "serde",
        serde(rename = "waiting_for_worker_us", serialize_with = "micros")
    )]
    pub waiting_for_worker: Duration,
    /// With its inputs, and without a permit.
    #[cfg_attr(
        feature = "serde",
        serde(rename = "waiting_for_permit_us", serialize_with = "micros")
    )]
    pub waiting_for_permit: Duration,
    /// In awaits that waited for a timer, a channel, a lock or I/O.
    #[cfg_attr(feature = "serde", serde(rename = "awaiting_us", serialize_with = "micros"))]
    pub awaiting: Duration,
    /// How often it gave way at an await point, or the OS took its CPU.
    pub preemptions: u64,
    /// The most running time in one run.
    #[cfg_attr(feature = "serde", serde(rename = "longest_run_us", serialize_with = "micros"))]
    pub longest_run: Duration,
    /// The longest that it has kept a worker without an await.
    #[cfg_attr(feature = "serde", serde(rename = "longest_stretch_us", serialize_with = "micros"))]
    pub longest_stretch: Duration,
    /// The most await points in one run.
    pub most_awaits: u64,
    /// How many of its awaits have had to wait for something other than a worker.
    pub sleeps: u64,
}

/// One run of a stage, from the moment that it had its inputs.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Run {
    pub(crate) reading: Reading,
    pub(crate) waiting_for_permit: Duration,
    pub(crate) awaiting: Duration,
}

impl StageStats {
    pub(super) fn add(&mut self, Run { reading, waiting_for_permit, awaiting }: &Run) {
        self.runs += 1;
        self.idle_runs += u64::from(reading.is_idle);
        self.running += reading.running;
        self.waiting_for_worker += reading.waiting;
        self.waiting_for_permit += *waiting_for_permit;
        self.awaiting += *awaiting;
        self.preemptions += reading.preemptions;
        self.longest_run = self.longest_run.max(reading.running);
        self.longest_stretch = self.longest_stretch.max(reading.longest_stretch);
        self.most_awaits = self.most_awaits.max(reading.stretches.saturating_sub(1));
        self.sleeps += reading.sleeps;
    }

    pub(super) fn reset(&mut self) {
        *self = Self { name: self.name.clone(), owns_thread: self.owns_thread, ..Self::default() };
    }
}
