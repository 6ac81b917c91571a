//! The queue for room in a channel, or for a mutex: highest priority first, then by arrival.
//!
//! Nothing is handed to a waiter. With `n` places free the first `n` may help themselves, so one
//! that is cancelled takes nothing with it, and one that is starved holds up only those below it.

use crate::scheduler::{Priority, context};
use std::cmp::Reverse;
use std::collections::VecDeque;
use std::task::Waker;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Ticket(Reverse<Priority>, u64);

pub(super) struct Waiter<P> {
    ticket: Ticket,
    pub(super) waker: Option<Waker>,
    pub(super) parcel: Option<P>,
}

/// Whatever its methods return is to be woken or dropped after the lock around it is released.
pub(super) struct Waiters<P> {
    sorted: VecDeque<Waiter<P>>,
    issued: u64,
}

impl<P> Waiters<P> {
    pub(super) fn new() -> Self {
        Self { sorted: VecDeque::new(), issued: 0 }
    }

    /// A place behind all present waiters of `priority`. It is not taken until [`Self::enter`].
    pub(super) fn ticket(&mut self, priority: Priority) -> Ticket {
        self.issued += 1;
        Ticket(Reverse(priority), self.issued)
    }

    /// How many waiters go before `ticket`.
    pub(super) fn rank(&self, ticket: Ticket) -> usize {
        self.sorted.partition_point(|waiter| waiter.ticket < ticket)
    }

    /// The waiter with `ticket`, who joins the queue if it is not there.
    pub(super) fn enter(&mut self, ticket: Ticket) -> &mut Waiter<P> {
        let rank = self.find(ticket).unwrap_or_else(|rank| {
            self.sorted.insert(rank, Waiter { ticket, waker: None, parcel: None });
            rank
        });
        &mut self.sorted[rank]
    }

    pub(super) fn contains(&self, ticket: Ticket) -> bool {
        self.find(ticket).is_ok()
    }

    pub(super) fn leave(&mut self, ticket: Ticket) -> Option<Waiter<P>> {
        self.remove(self.find(ticket).ok()?)
    }

    pub(super) fn at(&self, rank: usize) -> Option<&Waiter<P>> {
        self.sorted.get(rank)
    }

    pub(super) fn remove(&mut self, rank: usize) -> Option<Waiter<P>> {
        self.sorted.remove(rank)
    }

    pub(super) fn take_all(&mut self) -> VecDeque<Waiter<P>> {
        std::mem::take(&mut self.sorted)
    }

    fn find(&self, ticket: Ticket) -> Result<usize, usize> {
        self.sorted.binary_search_by_key(&ticket, |waiter| waiter.ticket)
    }
}

/// The waker of a reader that waits. Whatever its methods return is to be woken or dropped after the
/// lock around it is released.
#[derive(Default)]
pub(super) struct Listener {
    waker: Option<Waker>,
    /// It stays until the reader has a value, so that each sender wakes it. Otherwise all would rely
    /// on the first, who may have been preempted before doing so. With one lane a task's own waker
    /// gains nothing by that, since it relies on the first call too.
    stays: bool,
}

impl Listener {
    #[inline]
    pub(super) fn listen(&mut self, waker: &Waker) -> Option<Waker> {
        if self.waker.as_ref().is_some_and(|own| own.will_wake(waker)) {
            return None;
        }
        std::mem::replace(self, Self::of(waker)).waker
    }

    #[inline]
    pub(super) fn of(waker: &Waker) -> Self {
        Self { waker: Some(waker.clone()), stays: !context::is_own_waker_in_only_lane(waker) }
    }

    #[inline]
    pub(super) fn call(&mut self) -> Option<Waker> {
        if self.stays { self.waker.clone() } else { self.waker.take() }
    }

    #[inline]
    pub(super) fn leave(&mut self) -> Option<Waker> {
        self.waker.take()
    }
}

/// Calls a waker that may be any executor's, from a place where its panic would do harm.
#[inline]
pub(super) fn wake(waker: Option<Waker>) {
    waker.into_iter().for_each(|waker| crate::fault::shielded(|| waker.wake()));
}
