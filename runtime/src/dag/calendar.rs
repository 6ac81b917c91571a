//! When a periodic DAG's releases come.

use crate::scheduler::Time;
use std::time::Duration;

#[derive(Debug)]
pub(super) struct Calendar {
    pub(super) next_at: Time,
    /// When the release before that came, or would have but for a pause.
    last_at: Option<Time>,
}

impl Calendar {
    pub(super) fn new(first: Time) -> Self {
        Self { next_at: first, last_at: None }
    }

    /// Moves past `now`, in constant time. Returns how many releases that took, and when the newest
    /// of them came.
    pub(super) fn pass(&mut self, now: Time, period: Duration) -> Option<(u64, Time)> {
        if now < self.next_at {
            return None;
        }
        let (behind, nanos) = (now.since(self.next_at).as_nanos(), period.as_nanos());
        let at = self.next_at.plus(Duration::from_nanos((behind - behind % nanos) as u64));
        (self.next_at, self.last_at) = (at.plus(period), Some(at));
        Some(((behind / nanos) as u64 + 1, at))
    }

    /// The next release comes one new period after the last, or now if that has passed.
    pub(super) fn set_period(&mut self, period: Duration, now: Time) {
        if let Some(last) = self.last_at {
            self.next_at = last.plus(period).max(now);
        }
    }
}
