//! Pending timers, served by priority once they are due.
//!
//! A level whose earliest timer is due counts as ready work, and its timers fire one at a time,
//! when that level's turn comes. A crowd of slow sleepers therefore costs a fast task nothing.

use super::lanes::Span;
use super::{Priority, Time};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeBounds;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::task::Waker;

/// Sorts a level's timers by deadline, and equal deadlines by arrival.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct TimerKey {
    pub(crate) priority: Priority,
    deadline: Time,
    serial: u64,
}

/// Each level with a timer is in exactly one of `upcoming` and `due`.
#[derive(Debug, Default)]
pub(crate) struct Timers {
    wakers: BTreeMap<TimerKey, Waker>,
    /// Levels whose earliest deadline is after `now`, by that deadline.
    upcoming: BTreeSet<(Time, Priority)>,
    due: BTreeSet<Priority>,
    /// The latest time passed to [`Timers::advance`].
    now: Time,
}

impl Timers {
    pub(crate) fn add(&mut self, priority: Priority, deadline: Time, waker: Waker) -> TimerKey {
        // Unique across all sets, because timers move between lanes.
        static SERIAL: AtomicU64 = AtomicU64::new(0);
        let key = TimerKey { priority, deadline, serial: SERIAL.fetch_add(1, Relaxed) };
        self.insert(key, waker);
        key
    }

    pub(super) fn insert(&mut self, key: TimerKey, waker: Waker) {
        let before = self.earliest(key.priority).map(|first| first.deadline);
        self.wakers.insert(key, waker);
        if before.is_none_or(|before| key.deadline < before) {
            self.refile(key.priority, before, Some(key.deadline));
        }
    }

    pub(crate) fn remove(&mut self, key: TimerKey) -> Option<Waker> {
        let waker = self.wakers.remove(&key)?;
        let after = self.earliest(key.priority).map(|first| first.deadline);
        if after.is_none_or(|after| key.deadline < after) {
            self.refile(key.priority, Some(key.deadline), after);
        }
        Some(waker)
    }

    pub(crate) fn advance(&mut self, now: Time) {
        self.now = self.now.max(now);
        while let Some(&(deadline, priority)) = self.upcoming.first()
            && deadline <= self.now
        {
            self.upcoming.pop_first();
            self.due.insert(priority);
        }
    }

    /// Takes the earliest timer of the highest level that is due.
    pub(crate) fn pop_due(&mut self) -> Option<(Time, Waker)> {
        let key = self.earliest(*self.due.last()?)?;
        Some((key.deadline, self.remove(key)?))
    }

    /// The earliest deadline that is still to come.
    pub(crate) fn next_deadline(&self) -> Time {
        self.upcoming.first().map_or(Time::NEVER, |&(deadline, _)| deadline)
    }

    /// Each level's next deadline, earliest first.
    pub(super) fn upcoming(&self) -> impl Iterator<Item = Time> {
        self.upcoming.iter().map(|&(deadline, _)| deadline)
    }

    pub(super) fn top_due(&self) -> Priority {
        self.due.last().copied().unwrap_or(Priority::NONE)
    }

    pub(super) fn levels_due(&self) -> usize {
        self.due.len()
    }

    pub(super) fn now(&self) -> Time {
        self.now
    }

    /// Takes a timer whose priority is outside `span`, if there is one.
    pub(super) fn pop_outside(&mut self, span: Span) -> Option<(TimerKey, Waker)> {
        let ends = [self.wakers.first_key_value()?, self.wakers.last_key_value()?];
        let key = ends.map(|(&key, _)| key).into_iter().find(|k| !span.contains(&k.priority))?;
        Some((key, self.remove(key)?))
    }

    fn earliest(&self, priority: Priority) -> Option<TimerKey> {
        let from = TimerKey { priority, deadline: Time::AT_ONCE, serial: 0 };
        let (&first, _) = self.wakers.range(from..).next()?;
        (first.priority == priority).then_some(first)
    }

    /// Records that a level's earliest deadline has changed.
    fn refile(&mut self, priority: Priority, before: Option<Time>, after: Option<Time>) {
        match before {
            Some(deadline) if deadline <= self.now => self.due.remove(&priority),
            Some(deadline) => self.upcoming.remove(&(deadline, priority)),
            None => false,
        };
        match after {
            Some(deadline) if deadline <= self.now => self.due.insert(priority),
            Some(deadline) => self.upcoming.insert((deadline, priority)),
            None => false,
        };
    }
}
