//! The two times that every message carries.

use crate::scheduler::Clock;
use crate::shim::per_thread;
use std::cell::Cell;
use std::time::Instant;

per_thread!(static ORIGIN: Cell<Option<Instant>> = Cell::new(None));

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
        let arrival = clock.instant();
        // A destructor can send while its thread exits.
        let origin = ORIGIN.try_with(Cell::get).ok().flatten().unwrap_or(arrival);
        Self { origin, arrival }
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
/// redag::sync::with_origin(exposed, || frames.send([0_u8; 64]))?;
/// camera.try_recv()?;
/// assert_eq!(camera.last_origin(), Some(exposed));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn with_origin<R>(origin: Instant, send: impl FnOnce() -> R) -> R {
    struct Restore(Option<Instant>);
    impl Drop for Restore {
        fn drop(&mut self) {
            ORIGIN.with(|origin| origin.set(self.0));
        }
    }
    let _outer = Restore(ORIGIN.with(|outer| outer.replace(Some(origin))));
    send()
}
