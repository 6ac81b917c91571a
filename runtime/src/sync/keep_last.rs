//! The sender of a channel that drops its oldest message when it is full.

use super::channel::{Channel, Inlet};
use super::waiters::wake;
use super::{Receiver, SendError};
use crate::scheduler::Scheduler;
use crate::task::poll_give_way;
use futures::Sink;
use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

#[track_caller]
pub(crate) fn keep_last<T>(
    scheduler: Arc<Scheduler>,
    depth: usize,
) -> (KeepLastSender<T>, Receiver<T>) {
    let inlet = Channel::open(scheduler, depth, false);
    let receiver = Receiver::new(inlet.0.clone());
    (KeepLastSender(inlet), receiver)
}

/// A sender of a [keep-last channel](crate::Handle::keep_last). Clone it for more.
pub struct KeepLastSender<T>(Inlet<T>);

impl<T> KeepLastSender<T> {
    /// Sends `value` without waiting. If the channel is full, its oldest message is dropped here,
    /// and counted.
    ///
    /// # Errors
    ///
    /// If the receiver is gone.
    // Not `send`, which `SinkExt::send` would shadow with a future that does nothing.
    pub fn push(&self, value: T) -> Result<(), SendError<T>> {
        let channel = &self.0.0;
        let message = channel.stamp(value);
        let mut state = channel.state.lock();
        let is_full = state.room() == 0;
        let Some(queue) = &mut state.queue else {
            return Err(SendError(message.value));
        };
        let oldest = if is_full { queue.pop_front() } else { None };
        queue.push_back(message);
        state.dropped += u64::from(oldest.is_some());
        let receiver = state.receiver.call();
        drop(state);
        wake(receiver);
        Ok(())
    }

    /// Counts messages that were lost on their way to this sender as dropped by the channel.
    pub fn note_dropped(&self, count: u64) {
        let dropped = &mut self.0.0.state.lock().dropped;
        *dropped = dropped.saturating_add(count);
    }

    /// How many messages were dropped to make room, or were unread when the receiver went.
    pub fn dropped(&self) -> u64 {
        self.0.0.state.lock().dropped
    }

    /// Whether the receiver is gone.
    pub fn is_closed(&self) -> bool {
        self.0.0.is_closed()
    }
}

impl<T> Sink<T> for KeepLastSender<T> {
    type Error = SendError<()>;

    fn poll_ready(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Result<(), Self::Error>> {
        poll_give_way(cx).map(Ok)
    }

    fn start_send(self: Pin<&mut Self>, value: T) -> Result<(), Self::Error> {
        self.push(value).map_err(|_| SendError(()))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<Result<(), Self::Error>> {
        Poll::Ready(Ok(()))
    }

    /// The channel ends when its last sender is dropped.
    fn poll_close(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Result<(), Self::Error>> {
        self.poll_flush(cx)
    }
}

impl<T> Clone for KeepLastSender<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> fmt::Debug for KeepLastSender<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("KeepLastSender")
            .field("depth", &self.0.0.capacity())
            .finish_non_exhaustive()
    }
}
