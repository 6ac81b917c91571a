//! Finds out for how long the OS has kept a worker from a CPU.
//!
//! Asking the OS costs far more than a look at the clock, so it is done only now and then.

use super::Time;
use crate::os::{self, Usage};
use std::cell::Cell;
use std::time::Duration;

/// How often it asks. It is also how far before a stretch the loss that is put down to it may begin.
const SAMPLING: Duration = Duration::from_micros(250);

#[derive(Default)]
pub(super) struct Sampler {
    last: Cell<Option<(Time, Usage)>>,
    due: Cell<Time>,
}

pub(super) struct Loss {
    pub(super) since: Time,
    pub(super) length: Duration,
    pub(super) preemptions: u64,
}

impl Sampler {
    #[inline]
    pub(super) fn is_due(&self, now: Time) -> bool {
        now >= self.due.get()
    }

    /// Counts from `now`, whatever came before.
    pub(super) fn restart(&self, now: Time) -> Option<Usage> {
        let usage = os::thread_usage()?;
        self.last.set(Some((now, usage)));
        self.due.set(now.plus(SAMPLING));
        Some(usage)
    }

    /// What was lost since the last sample, if there is one. A task that blocks gives the CPU up itself,
    /// and that time is its own.
    pub(super) fn take_loss(&self, now: Time) -> Option<Loss> {
        let (since, before) = self.last.get()?;
        let usage = self.restart(now)?;
        let length = match usage.sleeps == before.sleeps {
            true => now.since(since).saturating_sub(usage.cpu - before.cpu),
            false => Duration::ZERO,
        };
        Some(Loss { since, length, preemptions: usage.preemptions - before.preemptions })
    }
}
