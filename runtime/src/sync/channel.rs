//! The queue behind both kinds of channel.
//!
//! Every use is under one priority-inheriting lock, so nobody spins on a sender that was preempted
//! halfway. Values are dropped and wakers are called only after it is released.

use super::Stamp;
use super::waiters::{Listener, Waiters, wake};
use crate::scheduler::Scheduler;
use crate::shim::{Mutex, MutexGuard};
use std::collections::VecDeque;
use std::sync::Arc;
use std::task::Waker;

const MOST_CAPACITY: usize = 1 << 20;

pub(super) struct Message<T> {
    pub(super) value: T,
    pub(super) stamp: Stamp,
}

pub(super) struct Channel<T> {
    pub(super) scheduler: Arc<Scheduler>,
    pub(super) is_lossless: bool,
    pub(super) state: Mutex<State<T>>,
}

pub(super) struct State<T> {
    /// `None` once the receiver is gone.
    pub(super) queue: Option<VecDeque<Message<T>>>,
    pub(super) capacity: usize,
    pub(super) receiver: Listener,
    pub(super) senders: usize,
    /// Senders that wait for room. One that is a `Sink` leaves its message here.
    pub(super) waiting: Waiters<Message<T>>,
    pub(super) dropped: u64,
}

impl<T> Channel<T> {
    #[track_caller]
    pub(super) fn open(scheduler: Arc<Scheduler>, capacity: usize, is_lossless: bool) -> Inlet<T> {
        assert!(
            (1..=MOST_CAPACITY).contains(&capacity),
            "a channel cannot hold {capacity} messages; pass 1 to {MOST_CAPACITY}"
        );
        let state = Mutex::new(State {
            queue: Some(VecDeque::with_capacity(capacity)),
            capacity,
            receiver: Listener::default(),
            senders: 1,
            waiting: Waiters::new(),
            dropped: 0,
        });
        Inlet(Arc::new(Self { scheduler, is_lossless, state }))
    }

    pub(super) fn stamp(&self, value: T) -> Message<T> {
        Message { value, stamp: Stamp::now(&self.scheduler.clock) }
    }

    /// If there is nothing to receive yet, leaves `waker` for the next sender instead.
    pub(super) fn lock_unless_empty(&self, waker: &Waker) -> Option<MutexGuard<'_, State<T>>> {
        let mut state = self.state.lock();
        if state.senders == 0 || state.held() > 0 {
            return Some(state);
        }
        let _replaced = state.receiver.listen(waker);
        drop(state);
        None
    }

    pub(super) fn capacity(&self) -> usize {
        self.state.lock().capacity
    }

    pub(super) fn is_closed(&self) -> bool {
        self.state.lock().queue.is_none()
    }
}

impl<T> State<T> {
    pub(super) fn held(&self) -> usize {
        self.queue.as_ref().map_or(0, VecDeque::len)
    }

    pub(super) fn room(&self) -> usize {
        self.queue.as_ref().map_or(0, |queue| self.capacity - queue.len())
    }

    /// The caller has seen that there is room.
    pub(super) fn push(&mut self, message: Message<T>) {
        assert!(self.room() > 0, "there was room");
        self.queue.as_mut().expect("it is open").push_back(message);
    }

    /// To be called when a place has come free, or a sender with the right to one has left. Returns
    /// the waker of the sender who now has that right.
    pub(super) fn pass_on_room(&mut self) -> Option<Waker> {
        let rank = self.room().checked_sub(1)?;
        let next = self.waiting.at(rank)?;
        if next.parcel.is_none() {
            return next.waker.clone();
        }
        let sink = self.waiting.remove(rank)?;
        self.push(sink.parcel?);
        sink.waker
    }
}

/// A sender's share in a channel.
pub(super) struct Inlet<T>(pub(super) Arc<Channel<T>>);

impl<T> Clone for Inlet<T> {
    fn clone(&self) -> Self {
        self.0.state.lock().senders += 1;
        Self(self.0.clone())
    }
}

impl<T> Drop for Inlet<T> {
    fn drop(&mut self) {
        let mut state = self.0.state.lock();
        state.senders -= 1;
        let receiver = if state.senders == 0 { state.receiver.leave() } else { None };
        drop(state);
        wake(receiver);
    }
}
