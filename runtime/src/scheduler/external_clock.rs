//! A clock that moves only when told to.

use crate::fault;
use crate::shim::atomic::{AtomicU64, Ordering};
use crate::shim::{Mutex, Parker, real_time};
use slab::Slab;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// A clock that is driven from outside: by a simulator, by a bag that is played, or by a test.
///
/// Releases, sleeps, timeouts, ages, watchdogs and statistics all follow it. It stands still
/// between calls, so it pauses and runs as fast as its source does. Once its runtime begins to shut
/// down, real time is added to it there, so that a stop hook's time limit still expires.
///
/// The runtime's own time never runs backwards. When the source [jumps back](Self::set), every
/// wait keeps what was left of it, and time goes on from there.
///
/// ```
/// use redag::time::ExternalClock;
/// use std::time::Duration;
///
/// let clock = ExternalClock::new();
/// let runtime = redag::Runtime::builder().clock(clock.clone()).build()?;
/// let nap = runtime.spawn(redag::time::sleep_until(clock.now() + Duration::from_secs(90)));
/// for seconds in [1_000, 1_060, 1_000, 1_030] {
///     clock.set(Duration::from_secs(seconds)); // a bag of one minute, in a loop
/// }
/// runtime.block_on(nap)?;
/// assert_eq!(clock.jumps(), 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct ExternalClock(Arc<Inner>);

#[derive(Debug)]
struct Inner {
    start: Instant,
    /// Written under the lock, so a sleeper either sees the new time or is rung.
    elapsed_nanos: AtomicU64,
    /// Written before the time that follows a jump, which orders it.
    jumps: std::sync::atomic::AtomicU64,
    dial: Mutex<Dial>,
}

#[derive(Debug, Default)]
struct Dial {
    reading: Option<Duration>,
    alarms: Slab<(Instant, Parker)>,
}

impl ExternalClock {
    /// A clock stopped at the present moment.
    pub fn new() -> Self {
        Self(Arc::new(Inner {
            start: real_time(),
            elapsed_nanos: AtomicU64::new(0),
            jumps: 0.into(),
            dial: Mutex::default(),
        }))
    }

    /// The time in a runtime that follows this clock.
    pub fn now(&self) -> Instant {
        self.0.start + Duration::from_nanos(self.0.elapsed_nanos.load(Ordering::Acquire))
    }

    /// Moves the clock forward in one step, from any thread or task. It does not wait for the work
    /// that falls due. The clock stops for good 292 years after its start.
    pub fn advance(&self, span: Duration) {
        let mut dial = self.0.dial.lock();
        dial.reading = dial.reading.map(|reading| reading.saturating_add(span));
        self.move_on(&dial, span);
    }

    /// Takes the source's time, counted from any epoch. The first reading only says where it starts.
    ///
    /// A later reading [advances](Self::advance) the clock by the difference. An earlier one is a
    /// jump back, which is logged, counted, and shown to each DAG's next
    /// [job](crate::Job::follows_clock_jump).
    pub fn set(&self, reading: Duration) {
        let mut dial = self.0.dial.lock();
        let previous = dial.reading.replace(reading).unwrap_or(reading);
        if reading >= previous {
            return self.move_on(&dial, reading - previous);
        }
        self.0.jumps.fetch_add(1, Ordering::Relaxed);
        drop(dial);
        let message = format_args!("the clock jumped back from {previous:?} to {reading:?}");
        fault::report(log::Level::Warn, message);
    }

    /// The source's own time, or `None` before the first [`set`](Self::set).
    pub fn reading(&self) -> Option<Duration> {
        self.0.dial.lock().reading
    }

    /// How often the source has jumped back.
    pub fn jumps(&self) -> u64 {
        self.0.jumps.load(Ordering::Relaxed)
    }

    pub(super) fn start(&self) -> Instant {
        self.0.start
    }

    /// Unparks `parker` when the clock reaches `deadline`, for as long as the result is held.
    pub(super) fn alarm(&self, deadline: Instant, parker: &Parker) -> Alarm<'_> {
        Alarm { key: self.0.dial.lock().alarms.insert((deadline, parker.clone())), clock: self }
    }

    pub(super) fn ring_all(&self) {
        self.0.dial.lock().alarms.iter().for_each(|(_, (_, parker))| parker.unpark());
    }

    fn move_on(&self, dial: &Dial, span: Duration) {
        let elapsed = u128::from(self.0.elapsed_nanos.load(Ordering::Relaxed)) + span.as_nanos();
        let elapsed = elapsed.min(i64::MAX as u128) as u64;
        self.0.elapsed_nanos.store(elapsed, Ordering::Release);
        let now = self.0.start + Duration::from_nanos(elapsed);
        for (_, (deadline, parker)) in &dial.alarms {
            if *deadline <= now {
                parker.unpark();
            }
        }
    }
}

impl Default for ExternalClock {
    fn default() -> Self {
        Self::new()
    }
}

pub(super) struct Alarm<'a> {
    clock: &'a ExternalClock,
    key: usize,
}

impl Drop for Alarm<'_> {
    fn drop(&mut self) {
        self.clock.0.dial.lock().alarms.remove(self.key);
    }
}
