//! A DAG's calendar: which release is due, which are skipped, and when the next one comes.

use crate::monitor::Ledger;
use crate::scheduler::Time;
use std::time::Duration;

#[derive(Clone, Copy, Debug)]
pub(super) struct Release {
    pub(super) index: u64,
    pub(super) at: Time,
    /// The relative deadline that held when it came due.
    pub(super) allowed: Duration,
}

/// A release whose job begins now.
pub(super) struct Begun {
    pub(super) release: Release,
    pub(super) since_previous: Duration,
    pub(super) skipped: u64,
}

#[derive(Debug)]
pub(super) struct Releases {
    period: Duration,
    deadline: Option<Duration>,
    next_index: u64,
    next_at: Time,
    /// When the release before `next_index` came, or would have but for a pause.
    last_at: Option<Time>,
    /// The newest release that is due and has not begun.
    pending: Option<Release>,
    last_begun_at: Option<Time>,
    skipped_since_begun: u64,
    paused: bool,
}

impl Releases {
    pub(super) fn new(first: Time, period: Duration, deadline: Option<Duration>) -> Self {
        Self {
            period,
            deadline,
            next_index: 0,
            next_at: first,
            last_at: None,
            pending: None,
            last_begun_at: None,
            skipped_since_begun: 0,
            paused: false,
        }
    }

    /// Counts every release up to `now`, in constant time however many there are.
    /// Each of the calls that change the calendar must follow this one.
    pub(super) fn catch_up(&mut self, now: Time, ledger: &mut Ledger) {
        if self.paused {
            return;
        }
        if let Some((due, newest)) = self.pass(now) {
            let skipped = due - 1 + u64::from(self.pending.replace(newest).is_some());
            self.skipped_since_begun += skipped;
            ledger.release(due, skipped);
        }
    }

    /// Moves the calendar past `now`, and returns how many releases that took and the newest.
    fn pass(&mut self, now: Time) -> Option<(u64, Release)> {
        if now < self.next_at {
            return None;
        }
        let (behind, period) = (now.since(self.next_at).as_nanos(), self.period.as_nanos());
        let older = (behind / period) as u64;
        let at = self.next_at.plus(Duration::from_nanos((behind - behind % period) as u64));
        let index = self.next_index + older;
        (self.next_index, self.next_at, self.last_at) = (index + 1, at.plus(self.period), Some(at));
        Some((older + 1, Release { index, at, allowed: self.deadline.unwrap_or(self.period) }))
    }

    pub(super) fn begin(&mut self) -> Option<Begun> {
        let release = self.pending.take()?;
        let previous = self.last_begun_at.replace(release.at);
        Some(Begun {
            release,
            since_previous: previous.map_or(self.period, |previous| release.at.since(previous)),
            skipped: std::mem::take(&mut self.skipped_since_begun),
        })
    }

    /// When a job can next begin, which may be in the past.
    pub(super) fn next_due(&self) -> Option<Time> {
        (!self.paused).then(|| self.pending.map_or(self.next_at, |pending| pending.at))
    }

    pub(super) fn pending(&self) -> Option<Release> {
        self.pending
    }

    pub(super) fn period(&self) -> Duration {
        self.period
    }

    /// Returns the release that was waiting to begin, which now never will.
    pub(super) fn pause(&mut self) -> Option<Release> {
        self.paused = true;
        self.pending.take()
    }

    pub(super) fn resume(&mut self, now: Time) {
        self.pass_paused(now);
        self.paused = false;
    }

    /// The next release comes one new period after the last, or now if that has passed.
    pub(super) fn set_period(&mut self, period: Duration, now: Time) {
        self.pass_paused(now);
        self.period = period;
        if let Some(last) = self.last_at {
            self.next_at = last.plus(period).max(now);
        }
    }

    /// Uses up the numbers of the releases that a pause has covered, without counting them.
    fn pass_paused(&mut self, now: Time) {
        if self.paused {
            self.pass(now.just_before());
        }
    }
}
