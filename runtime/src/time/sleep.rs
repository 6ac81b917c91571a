//! Waiting until a moment.

use super::registration::Registration;
use crate::scheduler::context::{self, Role};
use crate::scheduler::{Time, give_way};
use crate::task::{poll_checkpoint, poll_give_way};
use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::{Duration, Instant};

const OUTSIDE: &str = "a redag sleep or timeout was polled outside the runtime: \
                       await it in a redag task or in `block_on`";

/// Waits for `duration`, counted from this call or, if that is outside the runtime, from the first
/// poll. `Duration::MAX` waits for ever.
///
/// For work that repeats, use [`Handle::spawn_periodic`](crate::Handle::spawn_periodic): a loop of
/// sleeps drifts.
///
/// ```
/// # use std::time::{Duration, Instant};
/// # let runtime = redag::Runtime::builder().build().unwrap();
/// let start = Instant::now();
/// runtime.block_on(redag::time::sleep(Duration::from_micros(300)));
/// assert!(start.elapsed() >= Duration::from_micros(300));
/// ```
pub fn sleep(duration: Duration) -> Sleep {
    Sleep { from: super::runtime_now(), duration, registration: None }
}

/// Waits until the runtime's clock reaches `deadline`.
pub fn sleep_until(deadline: Instant) -> Sleep {
    Sleep { from: Some(deadline), duration: Duration::ZERO, registration: None }
}

/// The future of [`sleep()`] and [`sleep_until`]. Dropping it cancels its timer.
///
/// # Panics
///
/// If it is polled outside a redag task and outside [`block_on`](crate::Handle::block_on).
#[must_use = "a sleep does nothing unless it is awaited"]
pub struct Sleep {
    from: Option<Instant>,
    duration: Duration,
    registration: Option<Registration>,
}

impl Sleep {
    pub(super) fn deadline(&mut self) -> Time {
        let deadline = context::with_role(|role| {
            let clock = &role.scheduler().clock;
            let from = *self.from.get_or_insert_with(|| clock.instant());
            clock.time_of(from).plus(self.duration)
        });
        deadline.expect(OUTSIDE)
    }

    /// Polls without giving way first.
    pub(crate) fn poll_elapsed(&mut self, cx: &mut Context<'_>) -> Poll<()> {
        let (deadline, role) = (self.deadline(), context::with_role(Role::clone).expect(OUTSIDE));
        if role.scheduler().clock.has_reached(deadline) && !give_way::is_computing() {
            self.registration = None;
            return Poll::Ready(());
        }
        let priority = context::priority();
        if !self.registration.as_ref().is_some_and(|r| r.serves(&role, priority, cx.waker())) {
            self.registration = Some(Registration::new(&role, priority, deadline, cx.waker()));
        }
        Poll::Pending
    }
}

impl Future for Sleep {
    type Output = ();

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<()> {
        // A loop of sleeps that are all overdue is a computation, and these are its checkpoints.
        let has_waited = self.registration.is_some();
        ready!(if has_waited { poll_give_way(cx) } else { poll_checkpoint(cx) });
        self.poll_elapsed(cx)
    }
}

impl fmt::Debug for Sleep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { from, duration, .. } = self;
        f.debug_struct("Sleep").field("from", from).field("duration", duration).finish()
    }
}
