//! A clock that moves only when told to.

use crate::shim::atomic::{AtomicU64, Ordering};
use crate::shim::{Mutex, Parker, real_time};
use slab::Slab;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// A clock that stands still until it is advanced, for testing timing without waiting.
///
/// Releases, sleeps, timeouts and statistics all follow it. Once its runtime begins to shut down,
/// real time is added to it there, so that a stop hook's time limit still expires.
///
/// ```
/// use redag::time::ManualClock;
/// use std::time::Duration;
///
/// let clock = ManualClock::new();
/// let runtime = redag::Runtime::builder().clock(clock.clone()).build()?;
/// let an_hour_on = clock.now() + Duration::from_secs(3600);
/// let nap = runtime.spawn(redag::time::sleep_until(an_hour_on));
/// clock.advance(Duration::from_secs(3600));
/// runtime.block_on(nap)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct ManualClock(Arc<Inner>);

#[derive(Debug)]
struct Inner {
    start: Instant,
    /// Written under the `alarms` lock, so a sleeper either sees the new time or is rung.
    elapsed_nanos: AtomicU64,
    alarms: Mutex<Slab<(Instant, Parker)>>,
}

impl ManualClock {
    /// A clock stopped at the present moment.
    pub fn new() -> Self {
        Self(Arc::new(Inner {
            start: real_time(),
            elapsed_nanos: AtomicU64::new(0),
            alarms: Mutex::new(Slab::new()),
        }))
    }

    /// The time that this clock shows.
    pub fn now(&self) -> Instant {
        self.0.start + Duration::from_nanos(self.0.elapsed_nanos.load(Ordering::Acquire))
    }

    /// Moves the clock forward in one jump, from any thread or task. It does not wait for the work
    /// that falls due. The clock stops for good 292 years after its start.
    pub fn advance(&self, span: Duration) {
        let alarms = self.0.alarms.lock();
        let elapsed = u128::from(self.0.elapsed_nanos.load(Ordering::Relaxed)) + span.as_nanos();
        let elapsed = elapsed.min(i64::MAX as u128) as u64;
        self.0.elapsed_nanos.store(elapsed, Ordering::Release);
        drop(alarms);
        let now = self.0.start + Duration::from_nanos(elapsed);
        self.ring(|deadline| deadline <= now);
    }

    pub(super) fn start(&self) -> Instant {
        self.0.start
    }

    /// Unparks `parker` when the clock reaches `deadline`, for as long as the result is held.
    pub(super) fn alarm(&self, deadline: Instant, parker: &Parker) -> Alarm<'_> {
        Alarm { key: self.0.alarms.lock().insert((deadline, parker.clone())), clock: self }
    }

    pub(super) fn ring(&self, is_due: impl Fn(Instant) -> bool) {
        for (_, (deadline, parker)) in self.0.alarms.lock().iter() {
            if is_due(*deadline) {
                parker.unpark();
            }
        }
    }
}

impl Default for ManualClock {
    fn default() -> Self {
        Self::new()
    }
}

pub(super) struct Alarm<'a> {
    clock: &'a ManualClock,
    key: usize,
}

impl Drop for Alarm<'_> {
    fn drop(&mut self) {
        self.clock.0.alarms.lock().remove(self.key);
    }
}
