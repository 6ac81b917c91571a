//! The running totals behind [`DagStats`].

use super::{Alert, DagStats, Failure, Outbox, ResponseTimes, ThreadStageStats};
use crate::scheduler::Time;
use hdrhistogram::Histogram;
use std::sync::Arc;
use std::time::Duration;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Release {
    pub(crate) index: u64,
    pub(crate) at: Time,
    pub(crate) origin: Time,
    /// The relative deadline that held when it came due.
    pub(crate) allowed: Duration,
}

impl Release {
    pub(crate) fn deadline(&self) -> Time {
        self.at.plus(self.allowed)
    }
}

/// What became of a release that was not skipped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ending {
    Completed,
    Failed,
    Cancelled,
    /// Cancelled because its deadline came.
    Expired,
    /// Only in a snapshot.
    InFlight,
}

impl DagStats {
    /// Counts what has become of `release` by `now`, and returns how late that is.
    pub(crate) fn count(&mut self, ending: Ending, release: Release, now: Time) -> Duration {
        *match ending {
            Ending::Completed => &mut self.completed,
            Ending::Failed => &mut self.failed,
            Ending::Cancelled | Ending::Expired => &mut self.cancelled,
            Ending::InFlight => &mut self.in_flight,
        } += 1;
        let lateness = now.since(release.deadline());
        let late = !lateness.is_zero() || ending == Ending::Expired;
        self.late += u64::from(late);
        self.is_overdue |= late && ending == Ending::InFlight;
        self.missed += u64::from(late || ending == Ending::Failed);
        self.max_lateness = self.max_lateness.max(lateness);
        lateness
    }

    /// Counts releases that wait to begin, of which `late` are up to `lateness` past their deadline.
    pub(crate) fn count_waiting(&mut self, waiting: u64, late: u64, lateness: Duration) {
        self.in_flight += waiting;
        self.late += late;
        self.missed += late;
        self.is_overdue |= late > 0;
        self.max_lateness = self.max_lateness.max(lateness);
    }
}

/// The side that workers write.
pub(crate) struct Ledger {
    totals: DagStats,
    /// The responses since a reader last came.
    recent: Responses,
    outbox: Option<Arc<Outbox>>,
}

impl Ledger {
    pub(crate) fn new(id: u64, outbox: Option<Outbox>) -> Self {
        Self {
            totals: DagStats { id, ..DagStats::default() },
            recent: Responses::new(),
            outbox: outbox.map(Arc::new),
        }
    }

    pub(crate) fn release(&mut self, released: u64, skipped: u64) {
        self.totals.released += released;
        self.totals.skipped += skipped;
        self.totals.missed += skipped;
        if skipped > 0 {
            self.alert(|| Alert::Skipped(skipped));
        }
    }

    pub(crate) fn end(&mut self, ending: Ending, release: Release, now: Time) {
        let (job, by) = (release.index, self.totals.count(ending, release, now));
        match ending {
            Ending::Completed => self.recent.record(now.since(release.at)),
            Ending::Expired => return self.alert(|| Alert::Cancelled { job }),
            // Its failure has been told.
            Ending::Failed => return,
            Ending::Cancelled | Ending::InFlight => {}
        }
        if !by.is_zero() {
            self.alert(|| Alert::Late { job, by });
        }
    }

    pub(crate) fn has_hook(&self) -> bool {
        self.outbox.is_some()
    }

    pub(crate) fn overdue(&mut self, job: u64) {
        self.alert(|| Alert::Overdue { job });
    }

    pub(crate) fn stream_ended(&mut self) {
        self.alert(|| Alert::StreamEnded);
    }

    pub(crate) fn drop_messages(&mut self, count: u64) {
        self.totals.dropped += count;
    }

    pub(crate) fn end_silence(&mut self) {
        self.totals.is_silent = false;
    }

    pub(crate) fn silence(&mut self, limit: Duration) {
        self.totals.silences += 1;
        self.totals.is_silent = true;
        self.alert(|| Alert::Silent(limit));
    }

    /// Returns the failure that this one replaces, to be dropped outside the lock.
    pub(crate) fn note(&mut self, failure: &Failure) -> Option<Failure> {
        self.alert(|| Alert::Failed(failure.clone()));
        self.totals.last_failure.replace(failure.clone())
    }

    /// Returns the stage's place, for [`Ledger::thread_stage_ran`].
    pub(crate) fn add_thread_stage(&mut self, name: Arc<str>) -> usize {
        self.totals.thread_stages.push(ThreadStageStats { name, ..Default::default() });
        self.totals.thread_stages.len() - 1
    }

    pub(crate) fn thread_stage_ran(&mut self, place: usize, took: Duration) {
        let stage = &mut self.totals.thread_stages[place];
        stage.runs += 1;
        stage.busy += took;
        stage.longest = stage.longest.max(took);
    }

    /// No more alerts follow.
    pub(crate) fn close(&mut self) {
        self.totals.has_ended = true;
        self.outbox.iter().for_each(Outbox::close);
    }

    fn alert(&self, alert: impl FnOnce() -> Alert) {
        if let Some(outbox) = &self.outbox {
            outbox.post(alert());
        }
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
