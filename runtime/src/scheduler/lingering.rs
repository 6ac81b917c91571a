//! Keeps an idle worker awake through a burst of wake-ups, each of which would cost a system call.
//!
//! A worker that lingers counts as on its way, so nobody wakes it. It leaves ready work for one look,
//! since a task that wakes another is often about to wait, and its own worker then takes over with a
//! warm cache. That is still sooner than a sleeper would come.

use super::context::Worker;
use super::{Priority, Time};
use std::time::Duration;

/// A burst is this many sleeps in a row, each cut short within [`PATIENCE`].
const BURST: u32 = 4;

/// Each look takes a cache line from the busy workers.
const BETWEEN_LOOKS: Duration = Duration::from_micros(2);

/// The burst is over once nothing has become ready for this long.
const PATIENCE: Duration = Duration::from_micros(10);

/// It picks at least this often, which is how it learns that it is dismissed.
const LONGEST: Duration = Duration::from_millis(1);

#[derive(Default)]
pub(super) struct Burst {
    short_sleeps: u32,
}

impl Burst {
    pub(super) fn is_on(&self) -> bool {
        self.short_sleeps >= BURST
    }

    pub(super) fn was_called_after(&mut self, span: Duration) {
        self.short_sleeps = if span < PATIENCE { self.short_sleeps.saturating_add(1) } else { 0 };
    }

    /// Returns once `worker` should pick again, with the time since when that may have been so.
    pub(super) fn linger(&mut self, worker: &Worker) -> Time {
        let (clock, hints) = (&worker.scheduler.clock, worker.hints());
        let start = clock.now();
        let (mut looked_at, mut active_at) = (start, start);
        let (mut refills, mut was_ready) = (hints.refills(), false);
        loop {
            let now = clock.now();
            if now.since(looked_at) < BETWEEN_LOOKS {
                std::hint::spin_loop();
                continue;
            }
            let outlook = hints.read();
            let is_ready = outlook.top != Priority::NONE;
            let has_refilled = std::mem::replace(&mut refills, hints.refills()) != refills;
            let is_left = is_ready && was_ready && !has_refilled;
            if is_left || outlook.next_deadline <= now || now.since(start) >= LONGEST {
                return if is_ready {
                    looked_at
                } else {
                    outlook.next_deadline.clamp(looked_at, now)
                };
            }
            if has_refilled || is_ready {
                active_at = now;
            } else if now.since(active_at) >= PATIENCE {
                self.short_sleeps = 0;
                return now;
            }
            (looked_at, was_ready) = (now, is_ready);
        }
    }
}
