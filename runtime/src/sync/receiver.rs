//! The receiving end of a channel.

use super::TryRecvError;
use super::channel::{Channel, Message};
use super::trail::{self, Courtesy, Feed, Trail};
use super::waiters::wake;
use crate::fault;
use crate::task::{assert_may_block, block};
use futures::Stream;
use futures::stream::FusedStream;
use std::fmt;
use std::future::poll_fn;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Instant;

/// The one receiver of a [keep-last](crate::Handle::keep_last) or
/// [lossless](crate::Handle::lossless) channel.
///
/// It is a [`Stream`], so it can [trigger](crate::DagBuilder::trigger) a DAG or be
/// [joined](super::join) with others. Dropping it makes sends fail.
#[must_use = "dropping the receiver closes the channel"]
pub struct Receiver<T> {
    channel: Arc<Channel<T>>,
    courtesy: Courtesy,
    last_origin: Option<Instant>,
    /// The channel's count of drops at the last receive.
    dropped_before: u64,
    /// The last receive took the last message, so the next will probably wait.
    has_drained: bool,
    has_ended: bool,
}

impl<T> Receiver<T> {
    pub(super) fn new(channel: Arc<Channel<T>>) -> Self {
        let (courtesy, last_origin, dropped_before, has_drained, has_ended) = Default::default();
        Self { channel, courtesy, last_origin, dropped_before, has_drained, has_ended }
    }

    /// Waits for the oldest message. `None` means that there is none and all senders are gone.
    ///
    /// Before it takes one, it gives way to higher priorities and to equals that wait. If it is
    /// cancelled, no message has been taken.
    pub async fn recv(&mut self) -> Option<T> {
        poll_fn(|cx| self.poll_recv(cx)).await
    }

    /// Takes the oldest message, without waiting or giving way.
    ///
    /// # Errors
    ///
    /// If there is none.
    pub fn try_recv(&mut self) -> Result<T, TryRecvError> {
        match self.take(None, false) {
            Poll::Ready(value) => value.ok_or(TryRecvError::Closed),
            Poll::Pending => Err(TryRecvError::Empty),
        }
    }

    /// [`recv`](Self::recv) for a plain thread.
    ///
    /// # Panics
    ///
    /// On a worker, which it would keep from its tasks.
    #[track_caller]
    pub fn blocking_recv(&mut self) -> Option<T> {
        assert_may_block("blocking_recv");
        self.try_recv().ok().or_else(|| block(&self.channel.scheduler.clone(), self.recv()))
    }

    /// How many messages have been dropped to make room for newer ones.
    pub fn dropped(&self) -> u64 {
        self.channel.state.lock().dropped
    }

    /// How many messages wait to be received, up to the capacity.
    pub fn len(&self) -> usize {
        self.channel.state.lock().held()
    }

    /// Whether no message waits.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The [origin](super#origin) of the message that was received last.
    pub fn last_origin(&self) -> Option<Instant> {
        self.last_origin
    }

    fn poll_recv(&mut self, cx: &mut Context<'_>) -> Poll<Option<T>> {
        // Asking whether to give way costs a look at the clock, which a receive that waits can save.
        let waits = std::mem::take(&mut self.has_drained)
            && self.channel.lock_unless_empty(cx.waker()).is_none();
        let taken =
            if waits { Poll::Pending } else { self.take(Some(cx), self.courtesy.must_give_way()) };
        self.courtesy.after(taken)
    }

    fn take(&mut self, cx: Option<&mut Context<'_>>, give_way: bool) -> Poll<Option<T>> {
        let state = match &cx {
            Some(cx) => self.channel.lock_unless_empty(cx.waker()),
            None => Some(self.channel.state.lock()),
        };
        let Some(mut state) = state else { return Poll::Pending };
        if let Some(cx) = cx.filter(|_| give_way) {
            drop(state);
            return trail::give_way(cx);
        }
        let Some(Message { value, stamp }) = state.queue.as_mut().and_then(|q| q.pop_front())
        else {
            self.has_ended = state.senders == 0;
            return if self.has_ended { Poll::Ready(None) } else { Poll::Pending };
        };
        let (_served, sender) = (state.receiver.leave(), state.pass_on_room());
        let skipped = state.dropped - std::mem::replace(&mut self.dropped_before, state.dropped);
        self.has_drained = state.held() == 0;
        let (depth, is_lossless) = (state.capacity, self.channel.is_lossless);
        drop(state);
        wake(sender);
        self.last_origin = Some(stamp.origin);
        let source = Some(Feed { id: Arc::as_ptr(&self.channel).addr(), depth, is_lossless });
        Trail { stamp: Some(stamp), skipped, source, ..Trail::default() }.leave();
        Poll::Ready(Some(value))
    }
}

impl<T> Stream for Receiver<T> {
    type Item = T;

    fn poll_next(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<T>> {
        self.get_mut().poll_recv(cx)
    }
}

impl<T> FusedStream for Receiver<T> {
    fn is_terminated(&self) -> bool {
        self.has_ended
    }
}

impl<T> Drop for Receiver<T> {
    fn drop(&mut self) {
        let mut state = self.channel.state.lock();
        let (unread, _own) = (state.queue.take(), state.receiver.leave());
        let mut senders = state.waiting.take_all();
        let parcels = senders.iter().filter(|sender| sender.parcel.is_some()).count();
        state.dropped += (unread.as_ref().map_or(0, |queue| queue.len()) + parcels) as u64;
        drop(state);
        senders.iter_mut().for_each(|sender| wake(sender.waker.take()));
        fault::drop_each(unread.into_iter().flatten());
        fault::drop_each(senders);
    }
}

impl<T> fmt::Debug for Receiver<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Receiver")
            .field("capacity", &self.channel.capacity())
            .finish_non_exhaustive()
    }
}
