//! The running totals behind [`DagStats`].

use super::{DagStats, Failure, ResponseTimes};
use hdrhistogram::Histogram;
use std::time::Duration;

/// What became of a release that was not skipped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ending {
    Completed,
    Failed,
    Cancelled,
    /// Only in a snapshot.
    InFlight,
}

impl DagStats {
    /// Counts a job that is `age` past its release and had `allowed` to finish in.
    pub(crate) fn count(&mut self, ending: Ending, age: Duration, allowed: Duration) {
        *match ending {
            Ending::Completed => &mut self.completed,
            Ending::Failed => &mut self.failed,
            Ending::Cancelled => &mut self.cancelled,
            Ending::InFlight => &mut self.in_flight,
        } += 1;
        let late = age > allowed;
        self.late += u64::from(late);
        self.missed += u64::from(late || ending == Ending::Failed);
        self.max_lateness = self.max_lateness.max(age.saturating_sub(allowed));
    }
}

/// The side that workers write.
#[derive(Debug)]
pub(crate) struct Ledger {
    totals: DagStats,
    /// The responses since a reader last came.
    recent: Responses,
}

impl Ledger {
    pub(crate) fn new() -> Self {
        Self { totals: DagStats::default(), recent: Responses::new() }
    }

    pub(crate) fn release(&mut self, released: u64, skipped: u64) {
        self.totals.released += released;
        self.totals.skipped += skipped;
        self.totals.missed += skipped;
    }

    pub(crate) fn end(&mut self, ending: Ending, age: Duration, allowed: Duration) {
        self.totals.count(ending, age, allowed);
        if ending == Ending::Completed {
            self.recent.record(age);
        }
    }

    /// Returns the failure that this one replaces, to be dropped outside the lock.
    pub(crate) fn note(&mut self, failure: Failure) -> Option<Failure> {
        self.totals.last_failure.replace(failure)
    }

    /// Copies the counts, and trades the recent responses for the reader's `empty` ones, so that
    /// no worker waits while a histogram is copied.
    pub(crate) fn read(&mut self, empty: &mut Responses) -> DagStats {
        std::mem::swap(&mut self.recent, empty);
        self.totals.clone()
    }
}

/// A distribution of response times, in 36 KB.
#[derive(Debug)]
pub(crate) struct Responses {
    nanos: Histogram<u64>,
    max: Duration,
}

const LONGEST_RESOLVED: Duration = Duration::from_secs(3600);

impl Responses {
    pub(crate) fn new() -> Self {
        let nanos = Histogram::new_with_max(LONGEST_RESOLVED.as_nanos() as u64, 2);
        Self { nanos: nanos.expect("the bounds are valid"), max: Duration::ZERO }
    }

    fn record(&mut self, response: Duration) {
        self.nanos.saturating_record(response.min(LONGEST_RESOLVED).as_nanos() as u64);
        self.max = self.max.max(response);
    }

    pub(crate) fn add(&mut self, other: &Self) {
        self.nanos.add(&other.nanos).expect("both have the same bounds");
        self.max = self.max.max(other.max);
    }

    pub(crate) fn summary(&self) -> Option<ResponseTimes> {
        let at = |quantile| match Duration::from_nanos(self.nanos.value_at_quantile(quantile)) {
            resolved if resolved < LONGEST_RESOLVED => resolved.min(self.max),
            _ => self.max,
        };
        let times =
            || ResponseTimes { p50: at(0.5), p99: at(0.99), p999: at(0.999), max: self.max };
        (!self.nanos.is_empty()).then(times)
    }
}
