//! Await points that exist to let other tasks run.

use crate::scheduler::give_way;
use std::future::poll_fn;
use std::task::{Context, Poll};

/// Gives way if a task of higher priority is ready or due, and otherwise goes straight on.
///
/// Call it every few tens of microseconds in long computations: the longest stretch between two
/// awaits is how long a more urgent task can be kept waiting. Outside a task it does nothing.
///
/// It is also where an abort, a stop or a [`timeout`](crate::time::timeout()) ends the computation.
/// It does not let the other branches of a `select!` or `join!` in: use [`yield_now`] for that.
///
/// ```
/// async fn total_range(scan: &[f32]) -> f32 {
///     let mut total = 0.0;
///     for chunk in scan.chunks(4096) {
///         total += chunk.iter().sum::<f32>();
///         redag::checkpoint().await;
///     }
///     total
/// }
/// ```
pub async fn checkpoint() {
    poll_fn(poll_checkpoint).await;
}

/// Goes to the back of this priority's queue, so that waiting equals run first too.
///
/// It never lets a lower priority run. To give way to higher ones alone, use [`checkpoint`].
pub async fn yield_now() {
    let mut yielded = false;
    poll_fn(|cx| if std::mem::replace(&mut yielded, true) { Poll::Ready(()) } else { requeue(cx) })
        .await;
}

/// Every primitive starts its poll with this, before it takes a value.
#[inline]
pub(crate) fn poll_give_way(cx: &mut Context<'_>) -> Poll<()> {
    if give_way::to_scheduler() { requeue(cx) } else { Poll::Ready(()) }
}

/// Also gives way to a timeout that has run out. Only for awaits with no value that it could lose.
#[inline]
pub(crate) fn poll_checkpoint(cx: &mut Context<'_>) -> Poll<()> {
    if give_way::to_timeout() { requeue(cx) } else { poll_give_way(cx) }
}

/// Ends the poll, and has the task polled again in its turn.
pub(crate) fn requeue<T>(cx: &mut Context<'_>) -> Poll<T> {
    cx.waker().wake_by_ref();
    Poll::Pending
}
