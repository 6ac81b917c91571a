//! A DAG's releases up to the start of their jobs, whether a calendar or a trigger brings them.

use super::backlog::{Backlog, Source};
use super::calendar::Calendar;
use super::settings::Settings;
use crate::monitor::{DagStats, Ending, Ledger, Release};
use crate::scheduler::Time;
use std::time::Duration;

/// A trigger's item, as far as its DAG needs to know it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Event {
    pub(super) at: Time,
    pub(super) origin: Time,
    /// Events that channels dropped since the last.
    pub(super) skipped: u64,
    pub(super) source: Source,
    /// How many its source holds for a slow reader.
    pub(super) depth: usize,
}

/// The indices of the release that an event became, and of the one that it pushed out.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Admission {
    pub(super) queued: Option<u64>,
    pub(super) evicted: Option<u64>,
}

/// A release whose job begins now.
pub(super) struct Begun {
    pub(super) release: Release,
    pub(super) since_previous: Duration,
    pub(super) skipped: u64,
    pub(super) wanted_since: Time,
    /// Those of `skipped` that came since the statistics were reset.
    pub(super) counted_skips: u64,
}

#[derive(Debug)]
pub(super) struct Releases {
    period: Duration,
    deadline: Option<Duration>,
    /// `None` for a DAG with a trigger.
    calendar: Option<Calendar>,
    next_index: u64,
    waiting: Backlog,
    most_waiting: Option<usize>,
    /// A lossless source has been seen, whose senders a stop must not let through.
    holds_senders: bool,
    last_event_at: Time,
    last_begun_at: Option<Time>,
    skipped_since_begun: u64,
    /// When the oldest release came since the last job began, even if that has been skipped.
    wanted_since: Option<Time>,
    /// When the last event would have come if none came sooner than a period after the one before.
    paced_event_at: Option<Time>,
    /// Those of `skipped_since_begun` that came before the statistics were reset.
    forgotten_skips: u64,
    is_paused: bool,
    is_closed: bool,
}

impl Releases {
    pub(super) fn new(settings: &Settings, calendar: Option<Calendar>) -> Self {
        Self {
            period: settings.period,
            deadline: settings.deadline,
            calendar,
            next_index: 0,
            waiting: Backlog::default(),
            // Working through old events would have each job expire in turn.
            most_waiting: settings.backlog.or(settings.cancels_at_deadline.then_some(1)),
            holds_senders: false,
            last_event_at: Time::AT_ONCE,
            last_begun_at: None,
            skipped_since_begun: 0,
            wanted_since: None,
            paced_event_at: None,
            forgotten_skips: 0,
            is_paused: false,
            is_closed: false,
        }
    }

    /// Counts every periodic release up to `now`. Those beyond the backlog take no time.
    /// Each of the calls that change the calendar must follow this one.
    pub(super) fn catch_up(&mut self, now: Time, ledger: &mut Ledger) {
        let calendar = self.calendar.as_mut().filter(|_| !self.is_paused);
        let Some((due, newest)) = calendar.and_then(|c| c.pass(now, self.period)) else {
            return;
        };
        let period = self.period.as_nanos() as u64;
        let came = |periods_ago: u64| Time::from_nanos(newest.nanos() - periods_ago * period);
        self.wanted_since.get_or_insert(came(due - 1));
        let kept = due.min(self.most_waiting.unwrap_or(1) as u64);
        let mut skipped = due - kept;
        self.next_index += skipped;
        for periods_ago in (0..kept).rev() {
            let at = came(periods_ago);
            skipped += u64::from(self.queue(at, at, Source::KeepLast(0), 1).is_some());
        }
        self.skipped_since_begun += skipped;
        ledger.release(due, skipped, newest);
    }

    pub(super) fn arrive(&mut self, event: Event, ledger: &mut Ledger) -> Admission {
        self.holds_senders |= event.source == Source::Lossless;
        self.next_index += event.skipped;
        let gap = self.period.saturating_mul(u32::try_from(event.skipped + 1).unwrap_or(u32::MAX));
        let paced = self.paced_event_at.map_or(event.at, |last| last.plus(gap).max(event.at));
        ledger.event_came(self.paced_event_at.insert(paced).since(event.at));
        if self.is_paused && (self.is_closed || event.source != Source::Lossless) {
            self.next_index += 1;
            ledger.drop_messages(event.skipped + 1);
            return Admission::default();
        }
        // Senders can reach a channel in another order than that of their stamps.
        self.last_event_at = self.last_event_at.max(event.at);
        self.wanted_since.get_or_insert(self.last_event_at);
        let evicted = self.queue(self.last_event_at, event.origin, event.source, event.depth);
        let skipped = event.skipped + u64::from(evicted.is_some());
        self.skipped_since_begun += skipped;
        ledger.release(event.skipped + 1, skipped, self.last_event_at);
        ledger.drop_messages(skipped);
        Admission { queued: Some(self.next_index - 1), evicted: evicted.map(|old| old.index) }
    }

    fn queue(&mut self, at: Time, origin: Time, source: Source, depth: usize) -> Option<Release> {
        let release = Release { index: self.next_index, at, origin, allowed: self.allowed() };
        self.next_index += 1;
        self.waiting.push(release, source, self.most_waiting.unwrap_or(depth.max(1)))
    }

    pub(super) fn begin(&mut self) -> Option<Begun> {
        let release = if self.is_paused { None } else { self.waiting.pop() }?;
        let next = self.oldest().map(|next| next.at);
        let wanted_since = std::mem::replace(&mut self.wanted_since, next);
        let since = |previous| release.at.since(previous).max(Duration::from_nanos(1));
        Some(Begun {
            release,
            since_previous: self.last_begun_at.replace(release.at).map_or(self.period, since),
            counted_skips: self
                .skipped_since_begun
                .saturating_sub(std::mem::take(&mut self.forgotten_skips)),
            skipped: std::mem::take(&mut self.skipped_since_begun),
            wanted_since: wanted_since.unwrap_or(release.at),
        })
    }

    /// When a job can next begin, which may be in the past.
    pub(super) fn next_due(&self) -> Option<Time> {
        self.oldest().map(|oldest| oldest.at).filter(|_| !self.is_paused).or(self.next_to_come())
    }

    /// That of the next release that has not come yet.
    pub(super) fn next_deadline(&self) -> Option<Time> {
        self.next_to_come().map(|at| at.plus(self.allowed()))
    }

    fn next_to_come(&self) -> Option<Time> {
        self.calendar.as_ref().filter(|_| !self.is_paused).map(|calendar| calendar.next_at)
    }

    fn allowed(&self) -> Duration {
        self.deadline.unwrap_or(self.period)
    }

    pub(super) fn oldest(&self) -> Option<Release> {
        self.waiting.oldest()
    }

    pub(super) fn wanted_since(&self) -> Option<Time> {
        self.wanted_since
    }

    pub(super) fn skipped_since_begun(&self) -> u64 {
        self.skipped_since_begun
    }

    /// How many wait, and how many of those are late.
    pub(super) fn waiting(&self, now: Time) -> (u64, u64) {
        self.waiting.census(now)
    }

    pub(super) fn forget_history(&mut self) {
        (self.paced_event_at, self.forgotten_skips) = (None, self.skipped_since_begun);
    }

    pub(super) fn add_to(&self, stats: &mut DagStats, now: Time) {
        let (waiting, late) = self.waiting(now);
        let lateness = self.oldest().map(|oldest| now.since(oldest.deadline()));
        stats.count_waiting(waiting, late, lateness.unwrap_or_default());
        stats.period = self.period;
    }

    /// Whether the trigger should leave its next event in its channel.
    pub(super) fn is_full(&self) -> bool {
        self.holds_senders && self.is_closed
            || self.waiting.count(Source::Lossless) >= self.most_waiting.unwrap_or(1)
    }

    pub(super) fn period(&self) -> Duration {
        self.period
    }

    /// Cancels the releases that wait, unless they are lossless.
    pub(super) fn pause(&mut self, now: Time, ledger: &mut Ledger) {
        self.is_paused = true;
        let goes = |source| self.is_closed || source != Source::Lossless;
        self.waiting.cancel(goes, |release| {
            ledger.drop_messages(self.calendar.is_none().into());
            ledger.end(Ending::Cancelled, release, 0, now);
        });
        self.wanted_since = None;
    }

    /// A pause that is never resumed.
    pub(super) fn close(&mut self, now: Time, ledger: &mut Ledger) {
        self.is_closed = true;
        self.pause(now, ledger);
    }

    pub(super) fn resume(&mut self, now: Time) {
        self.pass_paused(now);
        self.is_paused = false;
    }

    pub(super) fn set_period(&mut self, period: Duration, now: Time) {
        self.pass_paused(now);
        self.period = period;
        self.calendar.iter_mut().for_each(|calendar| calendar.set_period(period, now));
    }

    /// Uses up the numbers of the releases that a pause has covered, without counting them.
    fn pass_paused(&mut self, now: Time) {
        let calendar = self.calendar.as_mut().filter(|_| self.is_paused);
        let passed = calendar.and_then(|calendar| calendar.pass(now.just_before(), self.period));
        self.next_index += passed.map_or(0, |(count, _)| count);
    }
}
