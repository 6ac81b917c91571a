//! A signal that is given once, and that any number of tasks and threads can await.

use crate::fault::shielded;
use crate::shim::Mutex;
use crate::task::poll_give_way;
use event_listener::{Event, EventListener};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker, ready};

#[derive(Debug)]
pub(crate) struct Latch {
    /// `None` once open. The event's own lock does not inherit priority, so this one is held for
    /// every use, which keeps that one uncontended.
    event: Mutex<Option<Event>>,
    notified: Arc<Mutex<Vec<Waker>>>,
}

/// The event wakes under its lock, where users' wakers must not run. This notes one for later.
struct Relay {
    waker: Mutex<Option<Waker>>,
    notified: Arc<Mutex<Vec<Waker>>>,
}

impl Wake for Relay {
    fn wake(self: Arc<Self>) {
        self.notified.lock().extend(self.waker.lock().take());
    }
}

impl Latch {
    pub(crate) fn new() -> Self {
        Self { event: Mutex::new(Some(Event::new())), notified: Arc::default() }
    }

    pub(crate) fn open(&self) {
        let mut event = self.event.lock();
        event.take().inspect(|event| _ = event.notify(usize::MAX));
        drop(event);
        let notified = std::mem::take(&mut *self.notified.lock());
        notified.into_iter().for_each(|waker| shielded(|| waker.wake()));
    }

    pub(crate) fn is_open(&self) -> bool {
        self.event.lock().is_none()
    }

    pub(crate) fn wait(&self) -> Wait<'_> {
        Wait { latch: self, listener: None, relay: None }
    }
}

pub(crate) struct Wait<'a> {
    latch: &'a Latch,
    listener: Option<EventListener>,
    /// Kept so that the event never drops the last count of a user's waker either.
    relay: Option<Waker>,
}

impl Future for Wait<'_> {
    type Output = ();

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<()> {
        ready!(poll_give_way(cx));
        let Self { latch, listener, relay } = &mut *self;
        let _previous = relay.take();
        let new_relay =
            Relay { waker: Mutex::new(Some(cx.waker().clone())), notified: latch.notified.clone() };
        let relay = relay.insert(Arc::new(new_relay).into());
        let event = latch.event.lock();
        let Some(event) = &*event else {
            *listener = None;
            return Poll::Ready(());
        };
        Pin::new(listener.get_or_insert_with(|| event.listen()))
            .poll(&mut Context::from_waker(relay))
    }
}

impl Drop for Wait<'_> {
    fn drop(&mut self) {
        let _event = self.latch.event.lock();
        self.listener = None;
    }
}
