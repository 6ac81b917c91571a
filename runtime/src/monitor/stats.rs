//! One DAG's statistics at one moment.

use super::Failure;
use std::sync::Arc;
use std::time::Duration;

/// What has become of a DAG's releases since it started.
///
/// In every snapshot, `released = completed + skipped + failed + cancelled + in_flight`.
/// Releases that would have come during a pause are not counted at all.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct DagStats {
    /// The DAG's name.
    pub name: Arc<str>,
    /// Tells it from the runtime's other DAGs, which may have the same name.
    pub id: u64,
    /// Whether it has ended, and run its stop hooks.
    pub has_ended: bool,
    /// Whether a job or a release that waits is past its deadline now.
    pub is_overdue: bool,
    /// Whether its [watchdog](crate::DagBuilder::watchdog) has found a silence that still lasts.
    pub is_silent: bool,
    /// Its current period.
    pub period: Duration,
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
    pub max_lateness: Duration,
    /// Messages for its trigger that no job got: events that were skipped, or that a stop or a pause
    /// kept from starting, and what a [join](crate::sync::join) left unused.
    pub dropped: u64,
    /// How often its [watchdog](crate::DagBuilder::watchdog) has found the trigger silent.
    pub silences: u64,
    /// Its [stages that own a thread](crate::DagBuilder::thread_stage), once their state is built.
    pub thread_stages: Vec<ThreadStageStats>,
    /// The response times of completed jobs, or `None` before the first.
    pub response: Option<ResponseTimes>,
    /// The most recent panic or error.
    pub last_failure: Option<Failure>,
}

impl DagStats {
    /// The share of releases that were missed, from 0 to 1.
    pub fn miss_rate(&self) -> f64 {
        self.missed as f64 / self.released.max(1) as f64
    }
}

/// Time from a job's nominal release, or its event's arrival, to the end of its last stage.
///
/// The maximum is exact. Percentiles are rounded up, by less than 1%, and a response of more than
/// an hour counts in them as the maximum.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ResponseTimes {
    /// The median.
    pub p50: Duration,
    /// The 99th percentile.
    pub p99: Duration,
    /// The 99.9th percentile.
    pub p999: Duration,
    /// The longest.
    pub max: Duration,
}

/// The work of a stage's own thread, in real time.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ThreadStageStats {
    /// The stage's name, as `dag/stage`.
    pub name: Arc<str>,
    /// The calls that have returned.
    pub runs: u64,
    /// The time that they took in all.
    pub busy: Duration,
    /// The longest of them.
    pub longest: Duration,
}
