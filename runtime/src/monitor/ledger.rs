//! The running totals behind [`DagStats`].

use super::counting::{Ending, MOST_CAUSES, Release};
use super::stage_stats::Tally;
use super::{Alert, Blame, DagStats, Delay, Distributions, Failure, Outbox, Run, StageStats};
use crate::scheduler::{Mark, Record, Recorder, Time};
use std::sync::Arc;
use std::time::Duration;

/// The side that workers write. It allocates nothing after it is made.
pub(crate) struct Ledger {
    /// Its stages have only their names.
    totals: DagStats,
    tallies: Vec<Tally>,
    since: Time,
    /// What has been recorded since a reader last came.
    recent: Distributions,
    /// The consecutive misses up to the last job that ended.
    streak: u64,
    /// Late and skipped releases that no cause has been found for yet.
    unexplained: u64,
    outbox: Option<Arc<Outbox>>,
    recorder: Option<Arc<Recorder>>,
}

impl Ledger {
    pub(crate) fn new(
        (id, name): (u64, Arc<str>),
        stages: Vec<StageStats>,
        outbox: Option<Outbox>,
        recorder: Option<Arc<Recorder>>,
    ) -> Self {
        let blames = Vec::with_capacity(MOST_CAUSES);
        Self {
            tallies: vec![Tally::default(); stages.len()],
            totals: DagStats { id, name, stages, blames, ..DagStats::default() },
            since: Time::NEVER,
            recent: Distributions::new(),
            streak: 0,
            unexplained: 0,
            outbox: outbox.map(Arc::new),
            recorder,
        }
    }

    /// Starts again from `now`, with the releases that are in flight. Returns what it has forgotten,
    /// to be dropped outside the lock.
    pub(crate) fn reset(
        &mut self,
        now: Time,
        in_flight: u64,
        empty: &mut Distributions,
    ) -> Option<Failure> {
        let DagStats { id, is_finished, is_silent, .. } = self.totals;
        let DagStats { name, stages, mut blames, last_failure, .. } =
            std::mem::take(&mut self.totals);
        self.tallies.fill(Tally::default());
        blames.clear();
        let released = in_flight;
        self.totals = DagStats {
            id,
            name,
            is_finished,
            is_silent,
            released,
            stages,
            blames,
            ..DagStats::default()
        };
        std::mem::swap(&mut self.recent, empty);
        (self.streak, self.unexplained) = Default::default();
        self.open(now);
        last_failure
    }

    pub(crate) fn open(&mut self, now: Time) {
        self.since = now;
    }

    /// The newest of them came `at`.
    pub(crate) fn release(&mut self, released: u64, skipped: u64, at: Time) {
        self.totals.released += released;
        if skipped > 0 {
            self.totals.skipped += skipped;
            self.totals.missed += skipped;
            self.unexplained += skipped;
            self.alert(|| Alert::Skipped(skipped));
            self.trace(at, Mark::Skipped(skipped));
        }
    }

    pub(crate) fn begin(&mut self, release: Release, now: Time) {
        self.recent.jitter.record(now.since(release.at));
        self.trace(release.at, Mark::Began { job: release.index, deadline: release.deadline() });
    }

    /// `skipped` releases came just before this one.
    pub(crate) fn end(&mut self, ending: Ending, release: Release, skipped: u64, now: Time) {
        let (job, by) = (release.index, now.since(release.deadline()));
        let is_late = self.totals.count(ending, release, now);
        let is_miss = is_late || ending == Ending::Failed;
        self.streak += skipped + u64::from(is_miss);
        self.totals.most_consecutive_misses = self.totals.most_consecutive_misses.max(self.streak);
        if !is_miss {
            self.streak = 0;
        }
        let (deadline, is_miss) = (release.deadline(), is_miss || skipped > 0);
        self.trace(now, Mark::Ended { job, release: release.at, deadline, is_miss });
        if is_late {
            self.recent.lateness.record(by);
            self.unexplained += 1;
        }
        match ending {
            Ending::Completed => self.recent.response.record(now.since(release.at)),
            Ending::Expired => return self.alert(|| Alert::Cancelled { job }),
            // Its failure has been told.
            Ending::Failed => return,
            Ending::Cancelled | Ending::InFlight => {}
        }
        if is_late {
            self.alert(|| Alert::Late { job, by });
        }
    }

    pub(crate) fn stage_ran(&mut self, stage: usize, run: &Run) {
        self.tallies[stage].add(run);
    }

    pub(crate) fn stages(&self) -> &[StageStats] {
        &self.totals.stages
    }

    pub(crate) fn unexplained(&self) -> u64 {
        self.unexplained
    }

    /// Puts the misses that have no cause yet down to `delay`.
    pub(crate) fn explain(&mut self, (delay, worst): (Delay, Duration)) {
        self.totals.blame(Blame { misses: std::mem::take(&mut self.unexplained), delay, worst });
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

    /// An event has come this long before the period allows.
    pub(crate) fn event_came(&mut self, early_by: Duration) {
        self.totals.is_silent = false;
        self.totals.arrival_jitter = self.totals.arrival_jitter.max(early_by);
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

    /// No more alerts follow.
    pub(crate) fn close(&mut self, now: Time) {
        (self.totals.is_finished, self.totals.elapsed) = (true, now.since(self.since));
        self.outbox.iter().for_each(Outbox::close);
    }

    /// Copies the counts. `skipped` releases have come since the last job that ended.
    pub(crate) fn read(&self, skipped: u64, now: Time) -> DagStats {
        let mut stats = self.totals.clone();
        self.tallies.iter().zip(&mut stats.stages).for_each(|(tally, stage)| tally.fill_in(stage));
        stats.most_consecutive_misses =
            stats.most_consecutive_misses.max(skipped.min(stats.skipped));
        if !stats.is_finished {
            stats.elapsed = now.since(self.since);
        }
        stats
    }

    /// Trades the recent distributions for a reader's `empty` ones, so that no worker waits while a
    /// histogram is copied.
    pub(crate) fn swap_recent(&mut self, empty: &mut Distributions) {
        std::mem::swap(&mut self.recent, empty);
    }

    fn alert(&self, alert: impl FnOnce() -> Alert) {
        if let Some(outbox) = &self.outbox {
            outbox.post(alert());
        }
    }

    fn trace(&self, at: Time, mark: Mark) {
        if let Some(recorder) = &self.recorder {
            recorder.add(Record::Dag {
                id: self.totals.id,
                name: self.totals.name.clone(),
                at,
                mark,
            });
        }
    }
}
