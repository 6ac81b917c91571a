//! The times of one run, on `CLOCK_MONOTONIC`, which its processes share.

use crate::os::cores_used_between;
use rustix::time::{ClockId, clock_gettime};
use serde::{Deserialize, Serialize};
use std::time::{Duration, Instant};

/// For every process to hear of the schedule and start its load.
const NOTICE: Duration = Duration::from_millis(100);
const WARM_UP: Duration = Duration::from_millis(400);

/// For the window's last messages to arrive.
const DRAIN: Duration = Duration::from_millis(200);

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Schedule {
    pub warm_up: Duration,
    /// The measured window is from `start` to `end`.
    pub start: Duration,
    pub end: Duration,
    pub cut_off: Duration,
}

impl Schedule {
    pub fn from_now(window: Duration) -> Self {
        let warm_up = now() + NOTICE;
        let start = warm_up + WARM_UP;
        Self { warm_up, start, end: start + window, cut_off: start + window + DRAIN }
    }

    /// Sleeps through the window, and gives this process's CPU use in it, in percent of a core.
    pub fn watch_cpu(self) -> f64 {
        100.0 * cores_used_between(instant(self.start), instant(self.end))
    }
}

pub fn now() -> Duration {
    clock_gettime(ClockId::Monotonic).try_into().unwrap_or_default()
}

pub fn sleep_until(moment: Duration) {
    std::thread::sleep(moment.saturating_sub(now()));
}

pub fn instant(moment: Duration) -> Instant {
    let (instant, now) = (Instant::now(), now());
    instant + moment.saturating_sub(now) - now.saturating_sub(moment)
}
