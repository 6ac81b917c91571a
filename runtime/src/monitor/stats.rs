//! One DAG's statistics at one moment.

#[cfg(feature = "serde")]
use super::json::{micros, text};
use super::{Blame, Failure, StageStats};
use crate::scheduler::Priority;
use std::sync::Arc;
use std::time::Duration;

/// What has become of a DAG's releases since it started, or was last [reset](crate::DagHandle::reset_stats).
///
/// In every snapshot, `released = completed + skipped + failed + cancelled + in_flight`.
/// Releases that would have come during a pause are not counted at all.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct DagStats {
    /// The DAG's name.
    pub name: Arc<str>,
    /// Tells it from the runtime's other DAGs, which may have the same name.
    pub id: u64,
    /// Whether it has ended, and run its stop hooks.
    pub is_finished: bool,
    /// Whether a job or a release that waits is past its deadline now.
    pub is_overdue: bool,
    /// Whether its [watchdog](crate::DagBuilder::watchdog) has found a silence that still lasts.
    pub is_silent: bool,
    /// Its current period.
    #[cfg_attr(feature = "serde", serde(rename = "period_us", serialize_with = "micros"))]
    pub period: Duration,
    /// Its current priority.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub priority: Priority,
    /// Releases that have come due, or events that have arrived.
    pub released: u64,
    /// Jobs that ran to their end, on time or late, including those in which a stage had nothing
    /// to pass on.
    pub completed: u64,
    /// Releases that never ran, because a newer one came due first.
    pub skipped: u64,
    /// Jobs in which a stage panicked or returned an error.
    pub failed: u64,
    /// Jobs cut short by a stop or at their deadline, and releases that were waiting to start at a stop or a pause.
    pub cancelled: u64,
    /// Jobs that are running, and releases that wait to start.
    pub in_flight: u64,
    /// Jobs that passed their deadline unfinished, whatever became of them.
    pub late: u64,
    /// Releases that were late, skipped or failed, each counted once. One that is cancelled before
    /// its deadline is no miss.
    pub missed: u64,
    /// The furthest that any job has got past its deadline, or zero if none was late.
    #[cfg_attr(feature = "serde", serde(rename = "max_lateness_us", serialize_with = "micros"))]
    pub max_lateness: Duration,
    /// Messages for its trigger that no job got: events that were skipped, or that a stop or a pause
    /// kept from starting, and what a [join](crate::sync::join) left unused.
    pub dropped: u64,
    /// How often its [watchdog](crate::DagBuilder::watchdog) has found the trigger silent.
    pub silences: u64,
    /// The most by which an event has come earlier than its trigger's period allows. It grows without
    /// end if events come faster than that.
    #[cfg_attr(feature = "serde", serde(rename = "arrival_jitter_us", serialize_with = "micros"))]
    pub arrival_jitter: Duration,
    /// The longest run of releases that were all missed.
    pub most_consecutive_misses: u64,
    /// The time that these statistics cover.
    #[cfg_attr(feature = "serde", serde(rename = "elapsed_us", serialize_with = "micros"))]
    pub elapsed: Duration,
    /// How many CPUs its stages have kept busy over that time.
    pub utilisation: f64,
    /// Its stages, in the order in which they were added.
    pub stages: Vec<StageStats>,
    /// What its late and skipped releases are put down to, the commonest cause first.
    pub blames: Vec<Blame>,
    /// From each job's release to the start of its first stage. Rounded up by less than 7%.
    pub release_jitter: Option<Percentiles>,
    /// How far past their deadline the late jobs ended. Rounded up by less than 7%.
    pub lateness: Option<Percentiles>,
    /// From a completed job's nominal release, or its event's arrival, to the end of its last stage.
    /// Rounded up by less than 1%.
    pub response: Option<Percentiles>,
    /// The most recent panic or error.
    #[cfg_attr(feature = "serde", serde(serialize_with = "text"))]
    pub last_failure: Option<Failure>,
}

impl DagStats {
    /// The share of releases that were missed, from 0 to 1.
    pub fn miss_rate(&self) -> f64 {
        self.missed as f64 / self.released.max(1) as f64
    }
}

/// A distribution of times. The maximum is exact, and a time of more than an hour counts in the
/// percentiles as the maximum.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Percentiles {
    /// The median.
    #[cfg_attr(feature = "serde", serde(rename = "p50_us", serialize_with = "micros"))]
    pub p50: Duration,
    /// The 99th percentile.
    #[cfg_attr(feature = "serde", serde(rename = "p99_us", serialize_with = "micros"))]
    pub p99: Duration,
    /// The 99.9th percentile.
    #[cfg_attr(feature = "serde", serde(rename = "p999_us", serialize_with = "micros"))]
    pub p999: Duration,
    /// The longest.
    #[cfg_attr(feature = "serde", serde(rename = "max_us", serialize_with = "micros"))]
    pub max: Duration,
}
