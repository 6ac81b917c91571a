//! The releases that wait to begin, whether a calendar or a trigger brought them.

use super::calendar::Calendar;
use super::settings::Settings;
use crate::monitor::{Ending, Ledger, Release};
use crate::scheduler::Time;
use std::collections::VecDeque;
use std::time::Duration;

/// A trigger's item, as far as its DAG needs to know it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Event {
    pub(super) at: Time,
    pub(super) origin: Time,
    /// Events that its channel dropped since the last.
    pub(super) skipped: u64,
    pub(super) depth: usize,
    pub(super) is_lossless: bool,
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
    /// `None` for a DAG with a trigger.
    calendar: Option<Calendar>,
    next_index: u64,
    /// Oldest first.
    pending: VecDeque<Release>,
    backlog: Option<usize>,
    /// The trigger waits for room, and so nothing is dropped here either.
    is_lossless: bool,
    last_event_at: Time,
    last_begun_at: Option<Time>,
    skipped_since_begun: u64,
    paused: bool,
}

impl Releases {
    pub(super) fn new(settings: &Settings, calendar: Option<Calendar>) -> Self {
        Self {
            period: settings.period,
            deadline: settings.deadline,
            calendar,
            next_index: 0,
            pending: VecDeque::with_capacity(2),
            backlog: settings.backlog,
            is_lossless: false,
            last_event_at: Time::AT_ONCE,
            last_begun_at: None,
            skipped_since_begun: 0,
            paused: false,
        }
    }

    /// Counts every periodic release up to `now`. Those beyond the backlog take no time.
    /// Each of the calls that change the calendar must follow this one.
    pub(super) fn catch_up(&mut self, now: Time, ledger: &mut Ledger) {
        let calendar = self.calendar.as_mut().filter(|_| !self.paused);
        let Some((due, newest)) = calendar.and_then(|c| c.pass(now, self.period)) else {
            return;
        };
        let backlog = self.backlog.unwrap_or(1);
        let kept = due.min(backlog as u64);
        self.next_index += due - kept;
        for periods_ago in (0..kept).rev() {
            let at = Time::from_nanos(newest.nanos() - periods_ago * self.period.as_nanos() as u64);
            self.queue(at, at);
        }
        self.count(due, due - kept, backlog, ledger);
    }

    /// Queues a trigger's event, and returns its index, or `None` if it is dropped for a pause.
    pub(super) fn arrive(&mut self, event: Event, ledger: &mut Ledger) -> Option<u64> {
        self.is_lossless |= event.is_lossless;
        self.next_index += event.skipped;
        if self.paused && !self.is_lossless {
            self.next_index += 1;
            ledger.drop_messages(event.skipped + 1);
            return None;
        }
        // Senders can reach a channel in another order than that of their stamps.
        self.last_event_at = self.last_event_at.max(event.at);
        self.queue(self.last_event_at, event.origin);
        let backlog = self.backlog.unwrap_or(event.depth.max(1));
        let backlog = if self.is_lossless { usize::MAX } else { backlog };
        let skipped = self.count(event.skipped + 1, event.skipped, backlog, ledger);
        ledger.drop_messages(skipped);
        Some(self.next_index - 1)
    }

    fn queue(&mut self, at: Time, origin: Time) {
        let allowed = self.deadline.unwrap_or(self.period);
        self.pending.push_back(Release { index: self.next_index, at, origin, allowed });
        self.next_index += 1;
    }

    /// Skips the oldest releases beyond `backlog` too, and returns how many were skipped in all.
    fn count(&mut self, released: u64, skipped: u64, backlog: usize, ledger: &mut Ledger) -> u64 {
        let excess = self.pending.drain(..self.pending.len().saturating_sub(backlog)).count();
        let skipped = skipped + excess as u64;
        self.skipped_since_begun += skipped;
        ledger.release(released, skipped);
        skipped
    }

    pub(super) fn begin(&mut self) -> Option<Begun> {
        let release = self.pending.pop_front_if(|_| !self.paused)?;
        let since = |previous| release.at.since(previous).max(Duration::from_nanos(1));
        Some(Begun {
            release,
            since_previous: self.last_begun_at.replace(release.at).map_or(self.period, since),
            skipped: std::mem::take(&mut self.skipped_since_begun),
        })
    }

    /// When a job can next begin, which may be in the past.
    pub(super) fn next_due(&self) -> Option<Time> {
        let next = || Some(self.calendar.as_ref()?.next_at);
        self.pending.front().map(|oldest| oldest.at).or_else(next).filter(|_| !self.paused)
    }

    pub(super) fn pending(&self) -> &VecDeque<Release> {
        &self.pending
    }

    /// Whether the trigger should leave its next event in its channel.
    pub(super) fn is_full(&self) -> bool {
        self.is_lossless && self.pending.len() >= self.backlog.unwrap_or(1)
    }

    pub(super) fn period(&self) -> Duration {
        self.period
    }

    /// Cancels the releases that wait, unless they are lossless.
    pub(super) fn pause(&mut self, now: Time, ledger: &mut Ledger) {
        self.paused = true;
        if !self.is_lossless {
            if self.calendar.is_none() {
                ledger.drop_messages(self.pending.len() as u64);
            }
            self.pending.drain(..).for_each(|release| ledger.end(Ending::Cancelled, release, now));
        }
    }

    /// A pause that is never resumed.
    pub(super) fn close(&mut self, now: Time, ledger: &mut Ledger) {
        self.is_lossless = false;
        self.pause(now, ledger);
    }

    pub(super) fn resume(&mut self, now: Time) {
        self.pass_paused(now);
        self.paused = false;
    }

    pub(super) fn set_period(&mut self, period: Duration, now: Time) {
        self.pass_paused(now);
        self.period = period;
        self.calendar.iter_mut().for_each(|calendar| calendar.set_period(period, now));
    }

    /// Uses up the numbers of the releases that a pause has covered, without counting them.
    fn pass_paused(&mut self, now: Time) {
        let calendar = self.calendar.as_mut().filter(|_| self.paused);
        let passed = calendar.and_then(|calendar| calendar.pass(now.just_before(), self.period));
        self.next_index += passed.map_or(0, |(count, _)| count);
    }
}
