//! A time limit on a future.

use super::{Sleep, sleep};
use crate::scheduler::give_way;
use crate::task::poll_give_way;
use pin_project_lite::pin_project;
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

/// Gives up on `future` if it has not finished within `limit`, counted as by [`sleep()`].
///
/// The future is polled before the clock is read, so a late poll still gets a ready output. It is
/// cut short only where it waits, sleeps or calls [`checkpoint`](crate::checkpoint): a future
/// that just computes past its limit still gives its output.
///
/// ```
/// # use std::time::Duration;
/// # let runtime = redag::Runtime::builder().build().unwrap();
/// let reply = std::future::pending::<u8>();
/// assert!(runtime.block_on(redag::time::timeout(Duration::from_millis(1), reply)).is_err());
/// ```
pub fn timeout<F: IntoFuture>(limit: Duration, future: F) -> Timeout<F::IntoFuture> {
    Timeout { future: future.into_future(), sleep: sleep(limit), limit, extra_polls: 3 }
}

pin_project! {
    /// The future of [`timeout()`]. It panics where [`Sleep`] does.
    #[derive(Debug)]
    #[must_use = "a timeout does nothing unless it is awaited"]
    pub struct Timeout<F> {
        #[pin]
        future: F,
        sleep: Sleep,
        limit: Duration,
        extra_polls: u8,
    }
}

impl<F: Future> Future for Timeout<F> {
    type Output = Result<F::Output, Elapsed>;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        ready!(poll_give_way(cx));
        let this = self.project();
        let (polled, gave_way) =
            give_way::with_time_limit(this.sleep.deadline(), || this.future.poll(cx));
        if let Poll::Ready(output) = polled {
            return Poll::Ready(Ok(output));
        }
        ready!(this.sleep.poll_elapsed(cx));
        // A future that only gave way may well be ready, so it gets a few more polls.
        if gave_way && *this.extra_polls > 0 {
            *this.extra_polls -= 1;
            cx.waker().wake_by_ref();
            return Poll::Pending;
        }
        Poll::Ready(Err(Elapsed(*this.limit)))
    }
}

/// The error of a [`timeout()`] whose limit passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("timed out after {0:?}")]
pub struct Elapsed(Duration);

impl From<Elapsed> for std::io::Error {
    fn from(elapsed: Elapsed) -> Self {
        Self::new(std::io::ErrorKind::TimedOut, elapsed)
    }
}
