//! A runtime's time, and how a thread sleeps until a moment of it.

use super::ExternalClock;
use crate::shim::{Parker, real_time};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

/// Nanoseconds since a clock's epoch. Arithmetic saturates at [`Time::NEVER`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Time(pub(super) u64);

impl Time {
    /// A deadline that has always passed.
    pub(crate) const AT_ONCE: Self = Self(0);

    /// A deadline that no clock reaches.
    pub(crate) const NEVER: Self = Self(u64::MAX);

    #[inline]
    pub(crate) fn plus(self, span: Duration) -> Self {
        Self(self.0.saturating_add(span.as_nanos().try_into().unwrap_or(u64::MAX)))
    }

    pub(crate) fn just_before(self) -> Self {
        Self(self.0.saturating_sub(1))
    }

    #[inline]
    pub(crate) fn nanos(self) -> u64 {
        self.0
    }

    #[inline]
    pub(crate) fn from_nanos(nanos: u64) -> Self {
        Self(nanos)
    }

    #[inline]
    pub(crate) fn since(self, earlier: Self) -> Duration {
        Duration::from_nanos(self.nanos_since(earlier))
    }

    #[inline]
    pub(crate) fn nanos_since(self, earlier: Self) -> u64 {
        self.0.saturating_sub(earlier.0)
    }
}

#[derive(Debug)]
pub(crate) struct Clock {
    epoch: Instant,
    external: Option<ExternalClock>,
    /// Since when real time is added to the external clock's.
    running_since: OnceLock<Instant>,
}

impl Clock {
    pub(crate) fn new(external: Option<ExternalClock>) -> Self {
        // An early epoch keeps the phase of a DAG whose start precedes the runtime.
        const DECADE: Duration = Duration::from_secs(10 * 365 * 24 * 3600);
        let now = real_time();
        let now = external.as_ref().map_or(now, |external| external.start().min(now));
        let epoch = now.checked_sub(DECADE).unwrap_or(now);
        Self { epoch, external, running_since: OnceLock::new() }
    }

    pub(crate) fn now(&self) -> Time {
        self.time_of(self.instant())
    }

    pub(crate) fn instant(&self) -> Instant {
        let Some(external) = &self.external else {
            return real_time();
        };
        let run_on = self.running_since.get().map(|&since| real_time() - since);
        external.now() + run_on.unwrap_or_default()
    }

    #[inline]
    pub(crate) fn is_real(&self) -> bool {
        self.external.is_none()
    }

    pub(crate) fn jumps(&self) -> u64 {
        self.external.as_ref().map_or(0, ExternalClock::jumps)
    }

    #[inline]
    pub(crate) fn has_reached(&self, time: Time) -> bool {
        time != Time::NEVER && time <= self.now()
    }

    #[inline]
    pub(crate) fn time_of(&self, instant: Instant) -> Time {
        Time::default().plus(instant.saturating_duration_since(self.epoch))
    }

    #[inline]
    pub(crate) fn instant_of(&self, time: Time) -> Instant {
        self.epoch + Duration::from_nanos(time.0)
    }

    /// Parks the calling thread until `deadline`, or until it is unparked.
    pub(crate) fn park_until(&self, parker: &Parker, deadline: Time) {
        if deadline == Time::NEVER {
            return parker.park(None);
        }
        let alarm = self.external.as_ref().map(|e| e.alarm(self.instant_of(deadline), parker));
        let follows_real_time = alarm.is_none() || self.running_since.get().is_some();
        let left = deadline.since(self.now());
        if !left.is_zero() {
            parker.park(follows_real_time.then_some(left));
        }
    }

    /// Lets an external clock run on in real time, so that time limits expire during shutdown.
    pub(crate) fn run_freely(&self) {
        if let Some(external) = &self.external {
            self.running_since.get_or_init(real_time);
            external.ring_all();
        }
    }
}
