//! The times of one run, on `CLOCK_MONOTONIC`, which its processes share.

use crate::os::process_cpu_time;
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
        let [before, after] = [self.start, self.end].map(|moment| {
            sleep_until(moment);
            (process_cpu_time(), now())
        });
        100.0 * (after.0 - before.0).div_duration_f64(after.1 - before.1)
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
