//! The sender of a channel that makes it wait when it is full.

use super::channel::{Channel, Inlet, Message};
use super::waiters::{Ticket, wake};
use super::{Receiver, SendError, TrySendError};
use crate::scheduler::{Scheduler, context};
use crate::task::{assert_may_block, block, poll_give_way};
use futures::Sink;
use std::fmt;
use std::future::poll_fn;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker, ready};

#[track_caller]
pub(crate) fn lossless<T>(
    scheduler: Arc<Scheduler>,
    capacity: usize,
) -> (LosslessSender<T>, Receiver<T>) {
    let inlet = Channel::open(scheduler, capacity, true);
    let receiver = Receiver::new(inlet.0.clone());
    (LosslessSender { inlet, parcel: None }, receiver)
}

/// A sender of a [lossless channel](crate::Handle::lossless). Clone it for more.
///
/// Senders that wait for room get it highest priority first, and equals in order. A plain thread
/// counts as [`Priority::PLAIN`](crate::Priority::PLAIN).
///
/// As a [`Sink`] it holds one message for which there is no room yet. If it is dropped before that is
/// flushed, the message is dropped and counted.
pub struct LosslessSender<T> {
    inlet: Inlet<T>,
    /// The place of the message that the sink left waiting.
    parcel: Option<Ticket>,
}

impl<T> LosslessSender<T> {
    /// Waits for room, and sends `value`. If it is cancelled, the value has not been sent.
    ///
    /// # Errors
    ///
    /// If the receiver is gone.
    pub fn send(&self, value: T) -> impl Future<Output = Result<(), SendError<T>>> {
        let mut place = Place { channel: &self.inlet.0, ticket: None };
        let mut message = Some(place.channel.stamp(value));
        poll_fn(move |cx| {
            ready!(poll_give_way(cx));
            match place.offer(message.take().expect("polled after completion"), Some(cx.waker())) {
                Ok(()) => Poll::Ready(Ok(())),
                Err(TrySendError::Closed(unsent)) => Poll::Ready(Err(SendError(unsent.value))),
                Err(TrySendError::Full(unsent)) => {
                    message = Some(unsent);
                    Poll::Pending
                }
            }
        })
    }

    /// Sends `value` if there is room, without waiting or giving way.
    ///
    /// # Errors
    ///
    /// If the channel is full or the receiver is gone.
    pub fn try_send(&self, value: T) -> Result<(), TrySendError<T>> {
        let mut place = Place { channel: &self.inlet.0, ticket: None };
        place.offer(place.channel.stamp(value), None).map_err(|error| match error {
            TrySendError::Full(unsent) => TrySendError::Full(unsent.value),
            TrySendError::Closed(unsent) => TrySendError::Closed(unsent.value),
        })
    }

    /// [`send`](Self::send) for a plain thread.
    ///
    /// # Errors
    ///
    /// If the receiver is gone.
    ///
    /// # Panics
    ///
    /// On a worker, which it would keep from its tasks.
    #[track_caller]
    pub fn blocking_send(&self, value: T) -> Result<(), SendError<T>> {
        assert_may_block("blocking_send");
        self.try_send(value).or_else(|(TrySendError::Full(value) | TrySendError::Closed(value))| {
            block(&self.inlet.0.scheduler, self.send(value))
        })
    }

    /// Sends `value` without waiting, also if the channel is full, for a callback that may neither
    /// wait nor lose it. Messages beyond the capacity queue without bound.
    ///
    /// # Errors
    ///
    /// If the receiver is gone.
    pub fn force_send(&self, value: T) -> Result<(), SendError<T>> {
        self.deposit(value).map(drop)
    }

    /// Returns the message's place if it has to wait for room.
    fn deposit(&self, value: T) -> Result<Option<Ticket>, SendError<T>> {
        let message = self.inlet.0.stamp(value);
        let mut state = self.inlet.0.state.lock();
        if state.queue.is_none() {
            return Err(SendError(message.value));
        }
        let ticket = state.waiting.ticket(context::priority());
        let must_wait = state.waiting.rank(ticket) >= state.room();
        match must_wait {
            true => state.waiting.enter(ticket).parcel = Some(message),
            false => state.push(message),
        }
        let receiver = state.receiver.call();
        drop(state);
        wake(receiver);
        Ok(must_wait.then_some(ticket))
    }

    /// How many messages were unread when the receiver went, or left unflushed in a sink.
    pub fn dropped(&self) -> u64 {
        self.inlet.0.state.lock().dropped
    }

    /// Whether the receiver is gone.
    pub fn is_closed(&self) -> bool {
        self.inlet.0.is_closed()
    }
}

/// One send's place in the queue for room, which it gives up when dropped.
struct Place<'a, T> {
    channel: &'a Channel<T>,
    ticket: Option<Ticket>,
}

impl<T> Place<'_, T> {
    /// With a waker, a message that finds no room joins the queue.
    fn offer(
        &mut self,
        message: Message<T>,
        waker: Option<&Waker>,
    ) -> Result<(), TrySendError<Message<T>>> {
        let mut state = self.channel.state.lock();
        if state.queue.is_none() {
            return Err(TrySendError::Closed(message));
        }
        let ticket = self.ticket.unwrap_or_else(|| state.waiting.ticket(context::priority()));
        let (result, _unneeded) = if state.waiting.rank(ticket) < state.room() {
            let served = self.ticket.take().and_then(|ticket| state.waiting.leave(ticket));
            state.push(message);
            (Ok(()), served.and_then(|served| served.waker))
        } else {
            let replaced = waker.and_then(|waker| {
                self.ticket = Some(ticket);
                state.waiting.enter(ticket).waker.replace(waker.clone())
            });
            (Err(TrySendError::Full(message)), replaced)
        };
        // Also if it is full, since the sender who filled it may have been preempted before this.
        let receiver = state.receiver.call();
        drop(state);
        wake(receiver);
        result
    }
}

impl<T> Drop for Place<'_, T> {
    fn drop(&mut self) {
        let Some(ticket) = self.ticket else { return };
        let mut state = self.channel.state.lock();
        let _left = state.waiting.leave(ticket);
        // That can put a sink's message in the queue.
        let wakers = [state.pass_on_room(), state.receiver.call()];
        drop(state);
        wakers.into_iter().for_each(wake);
    }
}

impl<T> Sink<T> for LosslessSender<T> {
    type Error = SendError<()>;

    fn poll_ready(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Result<(), Self::Error>> {
        ready!(poll_give_way(cx));
        self.poll_flush(cx)
    }

    fn start_send(mut self: Pin<&mut Self>, value: T) -> Result<(), Self::Error> {
        self.parcel = self.deposit(value).map_err(|_| SendError(()))?;
        Ok(())
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Result<(), Self::Error>> {
        let Self { inlet: Inlet(channel), parcel } = &mut *self;
        let Some(ticket) = *parcel else {
            return Poll::Ready(Ok(()));
        };
        let mut state = channel.state.lock();
        if !state.waiting.contains(ticket) {
            *parcel = None;
            return Poll::Ready(state.queue.as_ref().map(drop).ok_or(SendError(())));
        }
        let _replaced = state.waiting.enter(ticket).waker.replace(cx.waker().clone());
        drop(state);
        Poll::Pending
    }

    /// The channel ends when its last sender is dropped.
    fn poll_close(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Result<(), Self::Error>> {
        self.poll_flush(cx)
    }
}

impl<T> Drop for LosslessSender<T> {
    fn drop(&mut self) {
        let Some(ticket) = self.parcel else { return };
        let mut state = self.inlet.0.state.lock();
        let unsent = state.waiting.leave(ticket);
        state.dropped += u64::from(unsent.is_some());
        drop(state);
    }
}

impl<T> Clone for LosslessSender<T> {
    fn clone(&self) -> Self {
        Self { inlet: self.inlet.clone(), parcel: None }
    }
}

impl<T> fmt::Debug for LosslessSender<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let capacity = self.inlet.0.capacity();
        f.debug_struct("LosslessSender").field("capacity", &capacity).finish_non_exhaustive()
    }
}
