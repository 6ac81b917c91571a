//! Sleeps and time limits, on the runtime's clock.
//!
//! Timers have the resolution of the operating system's, with no rounding to a tick. One that is
//! due counts as ready work at its task's priority.

mod registration;
mod sleep;
mod timeout;

pub use crate::scheduler::ExternalClock;
pub use sleep::{Sleep, sleep, sleep_until};
pub use timeout::{Elapsed, Timeout, timeout};

use crate::scheduler::context;
use std::time::Instant;

/// The time on the current runtime's clock. That is [`Instant::now`], unless the caller is inside
/// a runtime that has an [`ExternalClock`] or is [simulated](crate::sim).
pub fn now() -> Instant {
    runtime_now().unwrap_or_else(crate::shim::real_time)
}

fn runtime_now() -> Option<Instant> {
    context::with_role(|role| role.scheduler().clock.instant())
}
