//! The two times that every message carries.

use crate::scheduler::Clock;
use crate::shim::per_thread;
use std::cell::Cell;
use std::time::Instant;

per_thread!(static GIVEN: Cell<Times> = Cell::new(Times { origin: None, arrival: None }));

/// What is to stand in a stamp instead of the time of sending.
#[derive(Clone, Copy, Default)]
struct Times {
    origin: Option<Instant>,
    arrival: Option<Instant>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Stamp {
    /// When its data entered the system.
    pub(crate) origin: Instant,
    /// When it was sent.
    pub(crate) arrival: Instant,
}

impl Stamp {
    /// That of a message with no earlier history.
    pub(crate) fn entering(at: Instant) -> Self {
        Self { origin: at, arrival: at }
    }

    pub(super) fn now(clock: &Clock) -> Self {
        // A destructor can send while its thread exits.
        let (given, now) = (GIVEN.try_with(Cell::get).unwrap_or_default(), clock.instant());
        let arrival = given.arrival.map_or(now, |given| given.min(now));
        Self { origin: given.origin.unwrap_or(arrival), arrival }
    }
}

/// Gives the messages that `send` sends this [origin](crate::sync#origin), which is a time on the
/// runtime's clock.
///
/// A driver uses it for the time of capture, and a periodic stage for the origin of the
/// [`Sample`](super::Sample) that it worked from.
///
/// ```
/// # use std::time::{Duration, Instant};
/// # let runtime = redag::Runtime::builder().build()?;
/// let (frames, mut camera) = runtime.keep_last(1);
/// let exposed = Instant::now() - Duration::from_millis(30);
/// redag::sync::with_origin(exposed, || frames.push([0_u8; 64]))?;
/// camera.try_recv()?;
/// assert_eq!(camera.last_origin(), Some(exposed));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn with_origin<R>(origin: Instant, send: impl FnOnce() -> R) -> R {
    with_times(|outer| Times { origin: Some(origin), ..outer }, send)
}

/// Has the messages that `send` sends count as sent at `arrival`, a past time on the runtime's clock.
///
/// A driver uses it when it decodes a message between receiving and sending it, so that ages and
/// response times include that.
pub fn with_arrival<R>(arrival: Instant, send: impl FnOnce() -> R) -> R {
    with_times(|outer| Times { arrival: Some(arrival), ..outer }, send)
}

fn with_times<R>(change: impl FnOnce(Times) -> Times, send: impl FnOnce() -> R) -> R {
    struct Restore(Times);
    impl Drop for Restore {
        fn drop(&mut self) {
            GIVEN.with(|given| given.set(self.0));
        }
    }
    let _outer = Restore(GIVEN.with(|given| given.replace(change(given.get()))));
    send()
}
