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
    /// Computing or blocking, without the time for which the OS had taken its CPU away. That time is
    /// known only in a simulation, or on Linux workers under the real clock, and there not in or just
    /// after a call that blocks.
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

/// One run of a stage, from the moment that it had its inputs. Spans are in nanoseconds.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Run {
    pub(crate) reading: Reading,
    pub(crate) waiting_for_permit: u64,
    pub(crate) awaiting: u64,
}

/// A stage's [`StageStats`] as workers write them.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tally {
    runs: u64,
    idle_runs: u64,
    running: u64,
    waiting_for_worker: u64,
    waiting_for_permit: u64,
    awaiting: u64,
    preemptions: u64,
    longest_run: u64,
    longest_stretch: u64,
    most_stretches: u64,
    sleeps: u64,
}

impl Tally {
    pub(super) fn add(&mut self, Run { reading, waiting_for_permit, awaiting }: &Run) {
        self.runs += 1;
        self.idle_runs += u64::from(reading.is_idle);
        self.running = self.running.saturating_add(reading.running);
        self.waiting_for_worker = self.waiting_for_worker.saturating_add(reading.waiting);
        self.waiting_for_permit = self.waiting_for_permit.saturating_add(*waiting_for_permit);
        self.awaiting = self.awaiting.saturating_add(*awaiting);
        self.preemptions += reading.preemptions;
        self.longest_run = self.longest_run.max(reading.running);
        self.longest_stretch = self.longest_stretch.max(reading.longest_stretch);
        self.most_stretches = self.most_stretches.max(reading.stretches);
        self.sleeps += reading.sleeps;
    }

    pub(super) fn fill_in(&self, stats: &mut StageStats) {
        stats.runs = self.runs;
        stats.idle_runs = self.idle_runs;
        stats.running = Duration::from_nanos(self.running);
        stats.waiting_for_worker = Duration::from_nanos(self.waiting_for_worker);
        stats.waiting_for_permit = Duration::from_nanos(self.waiting_for_permit);
        stats.awaiting = Duration::from_nanos(self.awaiting);
        stats.preemptions = self.preemptions;
        stats.longest_run = Duration::from_nanos(self.longest_run);
        stats.longest_stretch = Duration::from_nanos(self.longest_stretch);
        stats.most_awaits = self.most_stretches.saturating_sub(1);
        stats.sleeps = self.sleeps;
    }
}
