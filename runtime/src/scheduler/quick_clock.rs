//! A worker's own look at the time, at less than half the cost of asking the OS.
//!
//! It counts the CPU's ticks for a few microseconds after each real reading. That is too short for
//! the two to drift apart, and ticks that jump or run backwards only bring the next reading forward.
//! It learns their rate from those readings. The crates for this calibrate up front instead, which
//! spins for up to 200 ms.

use super::Time;
use std::cell::Cell;

/// For how many ticks a reading is counted on from: about 10 µs.
const REACH: u64 = 1 << 15;

/// A reading that took more ticks was interrupted, so it is not known at which of them it was true.
const MOST_TICKS_TO_READ: u64 = 512;

/// The most nanoseconds by which the count is behind the clock.
const MOST_LAG: u64 = 1000;

/// The least nanoseconds over which the rate is measured.
const BASELINE: u64 = 1_000_000;

/// Rates are in nanoseconds for this many ticks.
const RATE_UNIT: u64 = 1 << 20;

#[derive(Clone, Copy, Default)]
struct Reading {
    time: Time,
    ticks: u64,
}

#[derive(Default)]
pub(super) struct QuickClock {
    /// The last one, if it may be counted on from.
    reading: Cell<Option<Reading>>,
    rate: Cell<u64>,
    /// The last two measurements of the rate agreed, which they do not across a suspend.
    is_steady: Cell<bool>,
    measured_at: Cell<Reading>,
}

impl QuickClock {
    /// The result is on the same side of `deadline` as `real` would be.
    #[inline]
    pub(super) fn now(
        &self,
        deadline: Time,
        ticks: impl Fn() -> u64,
        real: impl FnOnce() -> Time,
    ) -> Time {
        let before = ticks();
        if let Some(reading) = self.reading.get()
            && let passed @ ..REACH = before.wrapping_sub(reading.ticks)
            && let now = reading.time.0 + passed * self.rate.get() / RATE_UNIT
            && now + MOST_LAG < deadline.0
        {
            return Time(now);
        }
        self.note(before, Reading { time: real(), ticks: ticks() })
    }

    fn note(&self, before: u64, reading: Reading) -> Time {
        let is_exact = reading.ticks.wrapping_sub(before) <= MOST_TICKS_TO_READ;
        let Reading { time, ticks } = self.measured_at.get();
        if is_exact && let nanos @ BASELINE.. = reading.time.nanos_since(time) {
            let rate = nanos as f64 / reading.ticks.wrapping_sub(ticks) as f64 * RATE_UNIT as f64;
            let rate = rate as u64;
            let agrees = self.rate.replace(rate).abs_diff(rate) < rate / 512;
            // Slower ticks would stretch the limits above.
            self.is_steady.set(agrees && rate <= RATE_UNIT);
            self.measured_at.set(reading);
        }
        self.reading.set((is_exact && self.is_steady.get()).then_some(reading));
        reading.time
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A machine with 3 ticks to the nanosecond, whose clock takes 20 ns to read.
    #[derive(Default)]
    struct Machine {
        quick: QuickClock,
        nanos: Cell<u64>,
        skew: Cell<u64>,
        interruption: Cell<u64>,
        readings: Cell<u64>,
    }

    impl Machine {
        /// Looks every 50 ns, and checks each result.
        fn run_for(&self, nanos: u64, deadline: Time) {
            let ticks = || (3 * self.nanos.get()).wrapping_add(self.skew.get());
            let real = || {
                self.readings.update(|count| count + 1);
                Time(self.nanos.replace(self.nanos.get() + 20 + self.interruption.take()))
            };
            let end = self.nanos.get() + nanos;
            while self.nanos.get() < end {
                let truth = self.nanos.get();
                let now = self.quick.now(deadline, ticks, real);
                assert!((truth.saturating_sub(30)..=truth).contains(&now.0), "{now:?} at {truth}");
                assert_eq!(now >= deadline, Time(truth) >= deadline);
                self.nanos.update(|nanos| nanos + 50);
            }
        }

        fn warmed_up() -> Self {
            let machine = Self::default();
            machine.run_for(3 * BASELINE, Time::NEVER);
            machine
        }
    }

    #[test]
    fn it_reads_the_clock_about_every_10_microseconds() {
        let machine = Machine::warmed_up();
        machine.readings.set(0);
        machine.run_for(1_000_000, Time::NEVER);
        assert!((85..=100).contains(&machine.readings.get()), "{:?}", machine.readings);
    }

    #[test]
    fn no_deadline_is_seen_late() {
        let machine = Machine::warmed_up();
        for offset in 0..200 {
            machine.run_for(5000, Time(machine.nanos.get() + 3000 + offset));
        }
    }

    #[test]
    fn jumping_ticks_and_interrupted_readings_change_no_result() {
        let machine = Machine::warmed_up();
        for skew in [1 << 40, 0, 100_000, u64::MAX - 1_000_000] {
            machine.skew.set(skew);
            machine.interruption.set(5000);
            machine.run_for(4 * BASELINE, Time::NEVER);
        }
    }
}
