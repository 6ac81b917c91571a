//! Waiting with a limit in real time. The runtime's timers follow `/clock`, which may stand still.

use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, Thread};
use std::time::Instant;

struct Unpark(Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}

/// Runs `future` on this thread. Gives `None` once `end` has passed, even if it is ready.
pub(crate) fn block_until<F: Future>(end: Instant, future: F) -> Option<F::Output> {
    let (mut future, waker) = (pin!(future), Waker::from(Arc::new(Unpark(thread::current()))));
    loop {
        let left = end.checked_duration_since(Instant::now())?;
        match future.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(output) => return Some(output),
            Poll::Pending => thread::park_timeout(left),
        }
    }
}
